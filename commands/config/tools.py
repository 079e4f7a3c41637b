"""The `[tools.NAME]` tables. Hosts describe their own tools in the same form."""

from typing import Literal

from msgspec import Struct

from eventstore.events.gate import ToolKind


class ToolProfile(Struct, frozen=True):
    """What kind of tool something is, and which of its arguments say what a call will do."""

    kind: ToolKind
    # For shell and code tools: the arguments that hold the text to run and the folder to run it in.
    command: str = "command"  # Empty for a tool that takes none.
    directory: str = "cwd"
    # The language of that text. Unset, it is bash for a shell tool and JavaScript for a code tool.
    language: Literal["bash", "pwsh", "cmd", "keystrokes", "javascript"] | None = None
    # For a shell whose folder and variables last from call to call: always, or only in these presets.
    keeps_state: bool = False
    keeps_state_in: tuple[str, ...] = ()
    # For terminals: the arguments that name the terminal, and that hold back the Enter key if false.
    terminal: str = ""
    enter: str = ""
    opens_terminal: bool = False
    unseen_input: bool = False  # The agent can type into a running command, and the gate is not told.
    only_tool_in: tuple[str, ...] = ()  # Presets in which every other tool is called through this one.
    # For read, write and fetch tools: globs over the arguments that may hold a path, and the default path.
    paths: tuple[str, ...] = ("file_path", "path")
    default_path: str = ""
    patch: str = ""  # For a write tool that takes a patch, which names the files: the argument that holds it.
    only_reads_if: dict[str, str] = {}  # Arguments, and globs over values, with which a tool only reads.
    url: str = "url"  # For fetch tools.
    # The arguments that name the agent written to, and the job whose output is read.
    recipient: str = ""
    job: str = ""
    starts_agent: bool = False  # For delegate tools: each call starts a subagent.
    # Arguments that do not change what a call does. A pass covers the call whatever their values are.
    incidental: tuple[str, ...] = ()
