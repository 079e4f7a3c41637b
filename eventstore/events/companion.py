"""Events for what the companion keeps besides its memory: a note to itself, and wishes."""

from eventstore.events.base import Event
from eventstore.events.sessions import Taint

# The ids of the companion's presets, as `session.opened` records them.
COMPANION, WORKER, RETRIEVER = PRESETS = ("companion", "companion-worker", "companion-retriever")


class StateNoted(Event, frozen=True):
    """The companion wrote a note about its own state, which replaces the last one. Slot: `text`.

    `noted` and `fingerprint` are as in `memory.written`.
    """

    type = "state.noted"
    taint: Taint = "clean"
    noted: int | None = None
    fingerprint: str | None = None


class WishAdded(Event, frozen=True):
    """The companion noted something that it means to say or do. Slot: `text`."""

    type = "wish.added"
    wish: str
    taint: Taint = "clean"
    noted: int | None = None
    fingerprint: str | None = None


class WishDone(Event, frozen=True):
    type = "wish.done"
    wish: str


class VisitImported(Event, frozen=True):
    """An import brought in when the human last spoke to the earlier companion."""

    type = "visit.imported"
    time: int
