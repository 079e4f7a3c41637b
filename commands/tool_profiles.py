"""Looking up what a tool does. Outside a host's own folder, code goes by a tool's kind and never its name."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from commands.config.tools import ToolProfile
from eventstore.events.gate import ToolKind

ToolTable = Mapping[str, ToolProfile]

# Those of our own tools that bring in text from outside.
_OURS: ToolTable = dict.fromkeys(("fetch_page", "browse", "read_document"), ToolProfile("fetch"))


class ToolProfiles(NamedTuple):
    """The tools that are known in the sessions of one kind of host."""

    host: ToolTable
    configured: ToolTable  # By glob. The config can add tools, but cannot redefine a known one.

    def of(self, tool: str) -> ToolProfile | None:
        if profile := self.host.get(tool) or _OURS.get(tool):
            return profile
        for glob, profile in self.configured.items():
            if fnmatchcase(tool, glob):
                return profile
        # A plugin's `Bash` is surely a shell like the host's `bash`, and must not pass unscreened.
        return next((each for name, each in self.host.items() if name.lower() == tool.lower()), None)

    def kinds(self) -> dict[str, ToolKind]:
        return {name: profile.kind for name, profile in {**self.configured, **_OURS, **self.host}.items()}
