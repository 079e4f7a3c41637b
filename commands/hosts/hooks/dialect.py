"""All that differs between the hosts that have hooks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from commands.gate.shell import Protected
from commands.hosts.hooks.payloads import Hook
from eventstore.events.outcomes import CallEnded, JobEnded
from eventstore.events.sessions import ModelReplied, TurnOutcome

# How a host was started. Nobody can be asked in a `headless` one, and it exits when its task is done.
Profile = Literal["terminal", "app", "headless"]

GOAL = "goal"  # The job under which a goal that the model set keeps its turn's authority.


class Opening(NamedTuple):
    """The host's own note of who opened a turn."""

    turn: str
    # A `client`, such as an editor, sends its user's prompts, and can also open a turn without one.
    by: Literal["user", "client", "schedule", "report", "goal", "unverified"]
    schedule: str = ""
    text: str = ""


class Steering(NamedTuple):
    """The human wrote into a running turn."""

    id: str
    text: str


class Reply(NamedTuple):
    """The model's answer to one request. Several rows may tell of one answer, and the last is right."""

    id: str
    usage: ModelReplied
    text: str = ""
    complete: bool = True
    calls_tools: bool = False


class Result(NamedTuple):
    ended: CallEnded
    output: str
    ran: bool = True
    declined: bool = False  # The human said no in the host's dialog.


class Ending(NamedTuple):
    outcome: TurnOutcome
    turn: str = ""  # Empty if the row does not say.
    error: str = ""


class Unhooked(NamedTuple):
    """A tool ran without raising a hook, as one does that the model's provider runs."""

    tool: str


Row = Opening | Steering | Reply | Result | Ending | Unhooked


class Report(NamedTuple):
    """A prompt in which the host tells of a background job or a subagent."""

    source: str
    ended: JobEnded | None
    event: str  # The line that a monitor printed, if any.


class Activity(NamedTuple):
    status: Literal["idle", "busy", "asking"]
    since: int  # Epoch milliseconds.


class Dialect(ABC):
    """`home` is always the host's own folder, and `root` the id of a session that is no subagent."""

    kind: str  # Also the name of its program.
    home_variable: str
    tested_version: str
    our_prefix: str  # What its hooks put before the names of our tools.
    events: Sequence[str]  # The hooks to install.
    opening_mark: bytes  # Found in each row that tells who opened a turn, and in few others.
    asks: bool  # A hook can have the human asked about a call, and can close that dialog again.
    ends_turns: bool  # A hook can end the turn.
    only_humans_steer: bool  # No other prompt can join a running turn.
    waking_profiles: Sequence[Profile]  # Those in which an open session can be woken.

    @abstractmethod
    def default_home(self) -> Path: ...

    @abstractmethod
    def protected(self, home: Path, project: Path) -> Protected: ...

    @abstractmethod
    def describe(
        self, hook: Hook, environment: Mapping[str, str], command: Sequence[str]
    ) -> tuple[Profile, str]:
        """A running host's profile and version, given its hook's environment and its own command line."""

    def spelled_out(self, hook: Hook, home: Callable[[], Path]) -> Hook:
        """The hook, with whatever its call would run and its arguments do not show."""
        return hook

    # Reading what happened.

    @abstractmethod
    def read_row(self, line: bytes) -> tuple[str, list[Row]]:
        """The timestamp of a transcript's line, and what it tells us. Raises msgspec's DecodeError."""

    @abstractmethod
    def read_result(self, hook: Hook) -> Result | None:
        """How a call ended. None if only the transcript can tell."""

    def read_report(self, prompt: str) -> Report | None:
        return None

    @abstractmethod
    def schedule_made(self, hook: Hook, in_loop: Callable[[], bool]) -> str | None:
        """The id of a schedule that this event made, if its turns are to keep this turn's authority."""

    def transcript_of(self, hook: Hook) -> Path | None:
        return Path(hook.transcript_path) if hook.transcript_path else None

    @abstractmethod
    def transcript_glob(self, root: str, session: str) -> str:
        """Where under the host's home a session's transcript is."""

    @abstractmethod
    def open_in(self, home: Path, root: str) -> list[int]:
        """The processes that have a session open. 0 stands for one whose id is not known."""

    def activity(self, home: Path, pid: int) -> Activity | None:
        return None

    @abstractmethod
    def call_id_in(self, meta: Mapping[str, Any]) -> str | None:
        """The id that the hook had for an MCP call, given the call's `_meta`."""

    # Running its program. Each of these gives the arguments.

    def queue(self, root: str, line: str) -> list[str] | None:
        """Open a turn in an open session. None for a host that listens to our monitor instead."""
        return None

    @abstractmethod
    def resume(self, root: str, line: str) -> list[str]:
        """Run one turn of a closed session."""

    @abstractmethod
    def probe(self, line: str, model_url: str) -> list[str]:
        """Submit a prompt in a session that is not kept, with the model at the given address."""

    @abstractmethod
    def install(self, marketplace: Path) -> list[list[str]]: ...

    @abstractmethod
    def uninstall(self) -> list[list[str]]: ...

    @abstractmethod
    def plugin_files(self, server: dict[str, Any], monitor: str) -> dict[str, Any]:
        """The plugin's files apart from its hooks, given our MCP server's entry and our monitor's command."""

    async def interrupt(self, home: Path, session: str, turn: str) -> None:
        """End a running turn from outside, if the host has a way."""
        return
