"""Grants: bounded permission to wake one session."""

from typing import Literal

from msgspec import Struct, field

from eventstore.events.base import Event
from eventstore.events.triggers import TriggerArmed

Basis = Literal["reminder", "confirmed", "direct", "approval"]


class QuietHours(Struct, frozen=True):
    start_minute: int
    end_minute: int
    zone: str


class Terms(Struct, frozen=True, kw_only=True):
    expires: int
    wakes: int | None = None
    wakes_per_day: int | None = None  # In any 24 hours.
    min_interval: int = field(default=0, name="gap")  # The least time between two wakes.
    # Whether the interval grows once half of a day's wakes are spent, so that the rest last the day.
    interval_stretches: bool = field(default=False, name="gap_stretches")
    follow_on_turns: int = 0
    quiet: QuietHours | None = None
    tools: tuple[str, ...] = ()  # What a woken turn may use without asking: names of tool sets, or globs.
    led_tools: tuple[str, ...] = ()  # Like `tools`, for a turn that untrusted text opened.
    replies: int = 0  # How many unsigned posts are allowed in the room whose name hashes to `reply_room`.
    reply_room: str | None = None
    standing: bool = False  # The session may arm triggers under the grant at any time.
    # Limits. Where one is None, the setting of that name under `[unattended]` applies.
    usd: float | None = None  # In all.
    steps: int | None = None  # For each wake, like the next two.
    minutes: int | None = None
    subagents: int | None = None
    branches: tuple[str, ...] = ()  # Globs. If there are any, a push to another branch needs approval.


class GrantProposed(Event, frozen=True):
    """The model asked for terms. Slots: `reason`, and those of the trigger that it `arms`."""

    type = "grant.proposed"
    grant: str
    terms: Terms
    arms: TriggerArmed | None = None


class GrantBound(Event, frozen=True):
    """A grant came into force. Its cause is always the `message.seen` of `message_id`, a human's message."""

    type = "grant.bound"
    grant: str
    message_id: str
    terms: Terms
    basis: Basis
    proposal: int | None = None  # The position of the `grant.proposed`.
    replaces: str | None = None
    # For an approval: the grants whose tools its one wake may use.
    tools_from: tuple[str, ...] = field(default=(), name="lenders")


class GrantExtended(Event, frozen=True):
    """A reminder grant was extended, because the same human message also asked for a later reminder."""

    type = "grant.extended"
    grant: str
    expires: int


class GrantRevoked(Event, frozen=True):
    """A grant was ended early, or a proposal was turned down."""

    type = "grant.revoked"
    grant: str
    successor: str | None = None  # The grant that replaces this one, if it was renewed or moved.


class GrantExpired(Event, frozen=True):
    type = "grant.expired"
    grant: str
