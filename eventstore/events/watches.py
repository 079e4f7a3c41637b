"""Watching the world: Technocore rooms, files and webhooks."""

from typing import Literal

from msgspec import Struct

# lost: the server no longer has them. not_fetched: beyond our backfill bounds.
# unreachable: the server would not export them. restarted: unread when the room began again.
GapReason = Literal["lost", "not_fetched", "unreachable", "restarted"]
# A recreated room goes on numbering its messages; a restarted one begins again at 1.
Change = Literal["recreated", "restarted"]


class Gap(Struct, frozen=True):
    """Messages `first` to `last`, which will never be announced."""

    first: int
    last: int
    reason: GapReason
    generation: int


class Hole(Struct, frozen=True):
    """Messages that a read skipped, still to be sought in an export. `anchor` is the one before them."""

    first: int
    last: int
    anchor: str


class Cursor(Struct, frozen=True, omit_defaults=True):
    """A subscription's place in a room. Each seq up to `head` was announced, or is in a gap or a hole."""

    generation: int = 0  # The server's label for the room, or 0 if it has none.
    restarts: int = 0  # Seqs can be compared only between cursors that agree on this.
    head: int = 0
    anchor: str = ""  # A digest of message `head`, which shows whether it is still the same room.
    handled: int = 0  # Reading goes on above this.
    holes: tuple[Hole, ...] = ()
