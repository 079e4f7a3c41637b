"""Codex, as the service sees it."""

from commands.hosts.adapter import HostAdapter
from commands.hosts.codex.dialect import Codex
from commands.hosts.codex.protected import protected
from commands.hosts.codex.tools import KIND, TOOLS

CODEX = HostAdapter(kind=KIND, tools=TOOLS, protected=protected, dialect=Codex())
