"""What the companion keeps besides its memory: a note to itself, and wishes."""

from eventstore.events.base import Event
from eventstore.events.sessions import Taint

# The ids of its presets, as `session.opened` records them.
COMPANION, WORKER, RETRIEVER = PRESETS = ("companion", "companion-worker", "companion-retriever")


class StateNoted(Event, frozen=True):
    """Replaces the note before. Slot: `text`. `noted` and `fingerprint` are as in `memory.written`."""

    type = "state.noted"
    taint: Taint = "clean"
    noted: int | None = None
    fingerprint: str | None = None


class WishAdded(Event, frozen=True):
    """Something that it means to say or do. Slot: `text`."""

    type = "wish.added"
    wish: str
    taint: Taint = "clean"
    noted: int | None = None
    fingerprint: str | None = None


class WishDone(Event, frozen=True):
    type = "wish.done"
    wish: str


class VisitImported(Event, frozen=True):
    """When the human last spoke to the companion that this one replaces."""

    type = "visit.imported"
    time: int
