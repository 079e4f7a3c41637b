"""The hosts that this release serves. This part of the assembly stands apart, since replays need only it."""

from commands.hosts.adapter import HostAdapter
from commands.hosts.claude.adapter import CLAUDE
from commands.hosts.codex.adapter import CODEX
from commands.hosts.dsh.adapter import DSH
from commands.tool_profiles import ToolTable

ADAPTERS: dict[str, HostAdapter] = {adapter.kind: adapter for adapter in (DSH, CLAUDE, CODEX)}
TOOLS_BY_HOST: dict[str, ToolTable] = {kind: adapter.tools for kind, adapter in ADAPTERS.items()}
