"""The `[tools.NAME]` tables. Hosts describe their own tools in the same form."""

from typing import Literal

from msgspec import Struct

from eventstore.events.gate import ToolKind


class ToolProfile(Struct, frozen=True):
    """What kind of tool something is, and which of its arguments say what a call will do."""

    kind: ToolKind
    # For shell and code tools: the arguments that hold the text to run and the folder to run it in.
    command: str = "command"
    directory: str = "cwd"
    # The language of that text. Unset, it is bash for a shell tool and JavaScript for a code tool.
    language: Literal["bash", "pwsh", "cmd", "keystrokes", "javascript"] | None = None
    # For read, write and fetch tools: the arguments that may hold a path, and the path if none does.
    paths: tuple[str, ...] = ("file_path", "path")
    default_path: str = ""
    only_reads_if: dict[str, str] = {}  # Arguments and values with which a write tool only reads.
    url: str = "url"  # For fetch tools.
    # For delegate tools: the arguments that name the agent written to, and the job whose output is read.
    recipient: str = ""
    job: str = ""
    starts_agent: bool = False  # For delegate tools: each call starts a subagent.
    # Arguments that do not change what a call does. A pass covers the call whatever their values are.
    incidental: tuple[str, ...] = ()
