"""Claude Code, as the service sees it."""

from commands.hosts.adapter import HostAdapter
from commands.hosts.claude.dialect import Claude
from commands.hosts.claude.protected import protected
from commands.hosts.claude.tools import KIND, TOOLS

CLAUDE = HostAdapter(kind=KIND, tools=TOOLS, protected=protected, dialect=Claude())
