"""Sessions, the messages that reach them, and their turns."""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

from eventstore.events.base import Event

Taint = Literal["clean", "exposed", "led"]
Sender = Literal[
    "human", "guest", "unverified", "parent", "agent", "job", "loop", "goal", "scheduler", "host"
]
Channel = Literal["prompt", "steer", "command", "question", "cli", "panel", "api", "config", "phone"]
Rejection = Literal["notice_withdrawn", "follow_on_exhausted", "grant_ended", "paused", "limit_reached"]
# Each host's adapter puts the end of a turn in these words.
TurnOutcome = Literal[
    "completed",  # The model finished.
    "aborted",  # Someone cancelled the turn.
    "blocked",  # A step was refused before the model was asked.
    "error",  # The model's provider, or the host, failed.
    "interrupted",  # The host died during the turn.
    "max-tokens",  # The model's reply reached its length limit.
]
if TYPE_CHECKING:
    StoredOutcome = TurnOutcome
else:
    StoredOutcome = str  # Format 1 stored whatever word the host used, so any word must be readable.

FORMAT_1_HOST = "dsh"  # Events of format 1 name no kind of host, since there was only this one.


class Authority(Struct, frozen=True):
    """On whose behalf a turn runs. Its subagents and background jobs carry a copy."""

    kind: Literal["human", "wake", "ungranted"] = field(name="lead")
    origin: int  # The position of the prompt or notice that the authority comes from.
    taint: Taint = "clean"
    message_id: str | None = None  # The human's prompt, which a grant can be bound to.
    grants: tuple[str, ...] = ()  # The grants that paid for the wake.


class Dormant(Struct, frozen=True):
    """What must be remembered about a parked session. The fields mean the same as in a live `Session`."""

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
    host_kind: str = FORMAT_1_HOST


class SessionOpened(Event, frozen=True):
    """A host reported a session for the first time, or took it over from another host. Slot: `cwd`.

    If a host numbers the events of a session, that number is their `seq`, and we use it to drop repeats.
    The events of any other host have no `seq`.
    """

    type = "session.opened"
    host: str  # The id of one installation of a host.
    created: int
    next_seq: int = 0
    parent: str | None = None
    preset: str | None = None
    host_kind: str = FORMAT_1_HOST


class SessionParked(Event, frozen=True):
    """An idle session left live state. This event holds all that is needed to bring it back."""

    type = "session.parked"
    dormant: Dormant


class SessionResumed(Event, frozen=True):
    type = "session.resumed"
    dormant: Dormant
    owner: str | None = None  # The node that the session stays with, if not the one that recorded this.


class SessionGone(Event, frozen=True):
    type = "session.gone"
    how: Literal["removed", "archived"]


class SessionTold(Event, frozen=True):
    """A session was told that `topic` now has this `value`, so it need not be told again."""

    type = "session.told"
    topic: str
    value: str


class MessageSeen(Event, frozen=True):
    """Someone spoke. A grant can be bound only to a message whose sender is `human`. Slot: `text`."""

    type = "message.seen"
    message_id: str
    sender: Sender
    channel: Channel
    seq: int | None = None
    # The turn's authority from here on, if the message changed it.
    authority: Authority | None = field(default=None, name="limits")
    # Whether the session's later turns start with that authority too.
    becomes_default: bool = field(default=False, name="leads")


class TurnStarted(Event, frozen=True):
    type = "turn.started"
    turn: int
    seq: int | None = None
    host_id: str | None = None  # What the host calls the turn, if we gave it its number.


class TurnFollowedOn(Event, frozen=True):
    """The host opened a further turn after a wake, which uses up one of that wake's follow-on turns."""

    type = "turn.followed_on"
    origin: int  # The position of the notice that woke the session.


class TurnRejected(Event, frozen=True):
    """We refused a turn's next step, which ends the turn."""

    type = "turn.rejected"
    reason: Rejection


class TurnExposed(Event, frozen=True):
    """Untrusted text entered the turn."""

    type = "turn.exposed"


class TurnEnded(Event, frozen=True):
    """A turn ended.

    Slots: `error`, with the host's description of a failure; `reply`, if the host gives the last one here.
    """

    type = "turn.ended"
    turn: int
    seq: int | None
    outcome: StoredOutcome
    unattended: bool | None = None  # None throughout format 1, and when the host did not report the end.
    halted: Rejection | None = None  # Why we had the turn cancelled, if a pause or its grant's end is why.


class ModelReplied(Event, frozen=True):
    """The model answered one request. Slot: `reply`, with what it wrote apart from its tool calls."""

    type = "model.replied"
    seq: int | None
    input_tokens: int  # Without those read from the cache or written to it.
    cached_tokens: int
    output_tokens: int
    cache_write_tokens: int = 0
    provider: str | None = None
    model: str | None = None
    usd: float | None = None  # At the prices of the time. None if the price or the usage is unknown.
    unattended: bool | None = None  # None throughout format 1.
    spoke: bool = False  # Whether it has the slot. Folds cannot see slots.
    cache_write_1h_tokens: int = 0  # Those of `cache_write_tokens` that are kept for an hour, and cost more.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.cached_tokens + self.cache_write_tokens + self.output_tokens


class JobStarted(Event, frozen=True):
    """A turn started a background job or wrote to another agent. That work keeps the turn's authority."""

    type = "job.started"
    job: str  # The job's id, or the receiving session's.
    seq: int | None = None
