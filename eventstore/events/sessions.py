"""Sessions, the messages that reach them, and their turns."""

from typing import Literal

from msgspec import Struct, field

from eventstore.events.base import Event

Taint = Literal["clean", "exposed", "led"]
Sender = Literal["human", "guest", "parent", "agent", "job", "goal", "scheduler", "host"]
Channel = Literal["prompt", "steer", "command", "question", "cli", "panel", "api", "config"]
Rejection = Literal["notice_withdrawn", "follow_on_exhausted", "grant_ended", "paused"]


class Authority(Struct, frozen=True):
    """On whose authority a turn runs. Children and background jobs carry a copy."""

    kind: Literal["human", "wake", "ungranted"] = field(name="lead")
    origin: int  # The position of the prompt or notice that the authority comes from.
    taint: Taint = "clean"
    message_id: str | None = None  # The human's prompt, which a grant can be bound to.
    grants: tuple[str, ...] = ()  # Those that paid for the wake.


class Dormant(Struct, frozen=True):
    """All that matters about an idle session. It waits in the log, not in memory."""

    host: str
    created: int
    parent: str | None
    preset: str | None
    opened: int
    next_seq: int
    default_authority: Authority = field(name="lead")
    authority: Authority = field(name="limits")
    prompt_authority: Authority | None = field(name="prompted")
    born_led: bool
    paused: bool
    jobs: dict[str, Authority]
    told: dict[str, str]


class SessionOpened(Event, frozen=True):
    """A host showed a session for the first time, or took it over from another. Slot: `cwd`."""

    type = "session.opened"
    host: str
    created: int
    next_seq: int
    parent: str | None = None
    preset: str | None = None


class SessionParked(Event, frozen=True):
    type = "session.parked"
    dormant: Dormant


class SessionResumed(Event, frozen=True):
    type = "session.resumed"
    dormant: Dormant


class SessionGone(Event, frozen=True):
    type = "session.gone"
    how: Literal["removed", "archived"]


class SessionTold(Event, frozen=True):
    """The session heard that `topic` now stands at `value`, and need not hear it again."""

    type = "session.told"
    topic: str
    value: str


class MessageSeen(Event, frozen=True):
    """Someone spoke. Only `sender="human"` can carry a grant. Slot: `text`."""

    type = "message.seen"
    message_id: str
    sender: Sender
    channel: Channel
    seq: int | None = None  # Its place in the host's own log.
    # The turn's authority from here on, if the message changed it.
    authority: Authority | None = field(default=None, name="limits")
    # Whether the session's later turns start with that authority too.
    becomes_default: bool = field(default=False, name="leads")


class TurnStarted(Event, frozen=True):
    type = "turn.started"
    turn: int
    seq: int


class TurnFollowedOn(Event, frozen=True):
    """The host opened a turn after a wake, and it used up one of that wake's follow-on turns."""

    type = "turn.followed_on"
    origin: int


class TurnRejected(Event, frozen=True):
    type = "turn.rejected"
    reason: Rejection


class TurnExposed(Event, frozen=True):
    """Untrusted text entered the turn."""

    type = "turn.exposed"


class TurnEnded(Event, frozen=True):
    """`outcome` is the host's: completed, aborted, blocked, error or interrupted. Slot: `error`."""

    type = "turn.ended"
    turn: int
    seq: int
    outcome: str


class ModelReplied(Event, frozen=True):
    type = "model.replied"
    seq: int
    input_tokens: int  # Without those read from the cache.
    cached_tokens: int
    output_tokens: int


class JobStarted(Event, frozen=True):
    """Work that reports back later under this turn's limits: a background job, or a message to an agent."""

    type = "job.started"
    job: str  # The job's id, or the receiving session's.
    seq: int | None = None
