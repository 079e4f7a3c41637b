"""The companion's memory. An entry's id is the position of its `memory.written`."""

from typing import Literal

from eventstore.events.base import Event
from eventstore.events.sessions import Taint

# The index, the companion's own guide to its archives, is an entry too: the newest one counts.
Kind = Literal["user", "relationship", "self", "event", "rule", "index"]
Author = Literal["agent", "human", "import"]


class MemoryWritten(Event, frozen=True):
    """Caused by the tool call or message that wrote it. Slots: `text`, `path` unless core, `source`."""

    type = "memory.written"
    kind: Kind
    core: bool
    author: Author
    taint: Taint = "clean"
    held: bool = False  # No model sees it until a human accepts it.
    turn: int | None = None
    noted: int | None = None  # When an imported entry was first written down.
    fingerprint: str | None = None  # Keyed. It keeps a later import from bringing back what was forgotten.


class MemoryMoved(Event, frozen=True):
    """Slot: `path`, unless core."""

    type = "memory.moved"
    entry: int
    kind: Kind
    core: bool
    taint: Taint
    held: bool


class MemoryRevised(Event, frozen=True):
    """A human reworded an entry. Slot: `text`."""

    type = "memory.revised"
    entry: int


class MemoryAccepted(Event, frozen=True):
    """A human vouched for an entry, which is clean from here on."""

    type = "memory.accepted"
    entry: int


class MemoryForgotten(Event, frozen=True):
    """A `text.erased` in the same batch takes the words."""

    type = "memory.forgotten"
    entry: int
