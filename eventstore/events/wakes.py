"""Wakes, the notices that carry them into a session, and pausing."""

from typing import Literal

from msgspec import Struct, field

from eventstore.events.base import Event
from eventstore.events.sessions import Authority, Taint

Reason = Literal[
    "no_grant",
    "grant_expired",
    "grant_revoked",
    "budget_exhausted",
    "target_gone",
    "too_late",
    "paused",
    "quiet_hours",
    "rate_limited",
    "failing",
    "usd_spent",
    "day_spent",
]
Withdrawal = Literal[Reason, "trigger_changed", "turn_ended", "undeliverable"]
# These reasons suspend the trigger, because they do not go away with time.
FINAL_REASONS: frozenset[Reason] = frozenset(
    {"no_grant", "grant_expired", "grant_revoked", "budget_exhausted", "target_gone"}
)


class Activity(Struct, frozen=True):
    """The fires of one trigger, merged: every `trigger.fired` of it from `first` to `last`."""

    trigger: str
    first: int
    last: int
    count: int
    due: int = field(name="slot")  # When the latest of the fires was due.


class WakeAdmitted(Event, frozen=True):
    """A session may be woken with `notice`. Each of `grants` is charged one wake."""

    type = "wake.admitted"
    notice: str
    activity: tuple[Activity, ...]
    grants: tuple[str, ...]
    taint: Taint


class WakeRefused(Event, frozen=True):
    type = "wake.refused"
    trigger: str
    grant: str
    reasons: tuple[Reason, ...]
    remedy: Literal["renew", "move", "reschedule", "resume", "wait"]
    retry_at: int | None = None


class NoticeAttached(Event, frozen=True):
    """Fires that woke nobody were attached to a human's turn. No grant is charged."""

    type = "notice.attached"
    notice: str
    activity: tuple[Activity, ...]
    taint: Taint


class NoticeRepeated(Event, frozen=True):
    """A crash cut the turn of notice `of` short, so one free follow-up says so."""

    type = "notice.repeated"
    notice: str
    of: str


class NoticeDelivered(Event, frozen=True):
    """A notice reached the host's own log. `authority` is set if it opened the turn. Slot: `text`."""

    type = "notice.delivered"
    notice: str
    seq: int | None
    authority: Authority | None = field(default=None, name="limits")
    follow_on_turns: int = 0


class NoticeWithdrawn(Event, frozen=True):
    """A notice was taken back before delivery. Its wake is refunded, and its fires wait again."""

    type = "notice.withdrawn"
    notice: str
    reason: Withdrawal


class WakeRefunded(Event, frozen=True):
    """A woken turn failed before it had called a tool. The wake is refunded, and its fires wait again."""

    type = "wake.refunded"
    notice: str
    grants: tuple[str, ...]
    charged_at: int


class NoticeAcknowledged(Event, frozen=True):
    type = "notice.acknowledged"
    notice: str
    by: Literal["agent", "human"]


class WakesPaused(Event, frozen=True):
    """Wakes were paused for the record's session, or for all sessions if the record names none."""

    type = "wakes.paused"


class WakesResumed(Event, frozen=True):
    type = "wakes.resumed"
