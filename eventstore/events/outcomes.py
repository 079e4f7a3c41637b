"""How calls and background jobs ended, and what the agent says of its turn."""

from typing import Literal

from eventstore.events.base import Event
from eventstore.events.gate import ToolKind

CallStatus = Literal[
    "ok",
    "failed",  # A command ran, and exited with a code other than 0 or was killed.
    "error",  # The tool could not do what was asked.
    "denied",  # The gate or a human stopped the call.
]
JobStatus = Literal[
    "ok",
    "failed",
    "killed",  # An agent stopped the job, or the subagent that owned it finished.
    "lost",  # The host stopped while the job ran.
]
Claim = Literal["done", "failed", "needs_you", "nothing_to_do"]


class CallEnded(Event, frozen=True, omit_defaults=True):
    """A tool call ended. Its cause is the call's `gate.decided`.

    Slot: `output`, with the end of what a call that failed or met an error gave back.
    """

    type = "call.ended"
    seq: int | None
    call_id: str
    status: CallStatus
    exit_code: int | None = None
    job: str | None = None  # The background job in which the work goes on.
    result: str = ""  # A keyed digest of what the model was given back.
    # The rest is copied from the ruling, and missing if the gate never saw the call.
    tool: str = ""
    kind: ToolKind | None = None
    fingerprint: str = ""  # The same for calls with the same tool, arguments and directory.
    micros: int | None = None  # From when the call was let through.
    reads_job: bool = False  # The call looks at how a background job is getting on.


class JobEnded(Event, frozen=True):
    """A background job ended. Its cause is the `gate.decided` of the call that started it."""

    type = "job.ended"
    seq: int | None
    job: str
    status: JobStatus
    exit_code: int | None = None


class TurnReported(Event, frozen=True):
    """The agent gave its own verdict on its turn. Nothing checks it. Slot: `note`."""

    type = "turn.reported"
    claim: Claim
    noted: bool = False  # Whether it has the slot. Folds cannot see slots.


class TurnsSeen(Event, frozen=True):
    """A human has seen how the session's turns ended, and which of its jobs were lost."""

    type = "turns.seen"
