"""The events of watches on Technocore rooms, files and webhooks."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.base import Event
from eventstore.events.checks import CheckFired
from eventstore.events.triggers import Listing

# Why messages are in a gap. lost: the server no longer has them. not_fetched: beyond our backfill limits.
# unreachable: the server would not export them. restarted: unread when the room began again.
GapReason = Literal["lost", "not_fetched", "unreachable", "restarted"]
# A recreated room goes on numbering its messages; a restarted one begins again at 1.
Change = Literal["recreated", "restarted"]
Refusal = Literal["unsigned", "too_large", "too_many", "gone"]


class Gap(Struct, frozen=True):
    """Messages `first` to `last`, which will never be announced."""

    first: int
    last: int
    reason: GapReason
    generation: int


class Hole(Struct, frozen=True):
    """Messages that a read skipped, still to be fetched from an export.

    `anchor` digests the message before them.
    """

    first: int
    last: int
    anchor: str


class Cursor(Struct, frozen=True, omit_defaults=True):
    """A subscription's place in a room. Each seq up to `head` was announced, or is in a gap or a hole."""

    generation: int = 0  # The server's label for the room, or 0 if it has none.
    restarts: int = 0  # Seqs can be compared only between cursors that agree on this.
    head: int = 0
    anchor: str = ""  # A digest of message `head`, which shows whether it is still the same room.
    handled: int = 0  # The last seq that was read. The next page starts after it.
    holes: tuple[Hole, ...] = ()

    def read_through(self, restarts: int, seq: int) -> "Cursor":
        return replace(self, handled=max(self.handled, seq)) if restarts == self.restarts else self


class RoomAdvanced(Event, frozen=True, omit_defaults=True):
    """A subscription's cursor moved.

    If there is news, this directly follows a `trigger.fired`. Slot: `preview`.
    """

    type = "room.advanced"
    trigger: str
    cursor: Cursor
    spans: tuple[tuple[int, int], ...] = ()  # The first and last seq of each run of new messages.
    gaps: tuple[Gap, ...] = ()
    change: Change | None = None
    signed_senders: int = 0
    unsigned_senders: int = 0


class RoomRead(Event, frozen=True):
    """A page was shown, up to seq `through`. Slot: `page`, if it was shown to the model."""

    type = "room.read"
    trigger: str
    restarts: int
    through: int
    by: Literal["agent", "human"]


class RoomPaused(Event, frozen=True):
    type = "room.paused"
    trigger: str


class RoomResumed(Event, frozen=True):
    type = "room.resumed"
    trigger: str


class FilesChanged(Event, frozen=True):
    """Watched files changed.

    This directly follows a `trigger.fired`. Slot: `content`, a line for each change.
    """

    type = "files.changed"
    trigger: str
    listing: Listing


class WebhookReceived(Event, frozen=True):
    """A webhook was called. This directly follows a `trigger.fired`.

    Slots: `content`, the request's body, and `name`, what its sender calls the event.
    """

    type = "webhook.received"
    trigger: str
    delivery: str | None  # A digest of the id that the sender gave the delivery.
    size: int
    cut: bool = False  # Only the start of the body was kept.


class WebhookRefused(Event, frozen=True):
    """A delivery was refused. Of a run of refusals for one reason, only some are recorded."""

    type = "webhook.refused"
    trigger: str
    reason: Refusal


class WebhookSecured(Event, frozen=True):
    """A human gave a webhook a secret, which is kept under `tokens/`. From now on it needs a signature."""

    type = "webhook.secured"
    trigger: str


# What a basic watch saw. Each of these has a `content` slot, which notices quote and `watch_read` shows.
BasicWatchEvent = FilesChanged | WebhookReceived | CheckFired
