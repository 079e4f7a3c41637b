"""Events that change the companion's memory. An entry's id is the position of its `memory.written`."""

from typing import Literal

from eventstore.events.base import Event
from eventstore.events.sessions import Taint

# The index is the companion's own guide to its archives. It is an entry too, and the newest one counts.
Kind = Literal["user", "relationship", "self", "event", "rule", "index"]
Author = Literal["agent", "human", "import"]


class MemoryWritten(Event, frozen=True):
    """An entry was added. The event's cause is the tool call or message that wrote the entry.

    Slots: `text`, `keywords`, `source`, and `path` unless the entry is in core memory.
    """

    type = "memory.written"
    kind: Kind
    core: bool
    author: Author
    taint: Taint = "clean"
    held: bool = False  # No model sees a held entry until a human accepts it.
    turn: int | None = None
    noted: int | None = None  # When an imported entry was first written down.
    fingerprint: str | None = None  # A keyed digest, so that a later import restores nothing forgotten.
    replaces: int | None = None  # The entry that this held one amends, once a human accepts it.


class MemoryMoved(Event, frozen=True):
    """An entry moved between core memory and the archives, or within them. Slot: `path`, unless core."""

    type = "memory.moved"
    entry: int
    kind: Kind
    core: bool
    taint: Taint
    held: bool


class MemoryRevised(Event, frozen=True):
    """An entry was amended. Its earlier wording stays. Slots: `text`, and `keywords` if new."""

    type = "memory.revised"
    entry: int
    author: Author = "human"
    taint: Taint = "clean"  # The taint of the turn that amended the entry.


class MemoryAccepted(Event, frozen=True):
    """A human vouched for an entry, which is clean from here on."""

    type = "memory.accepted"
    entry: int


class MemoryForgotten(Event, frozen=True):
    """An entry was forgotten. A `text.erased` in the same batch removes its words."""

    type = "memory.forgotten"
    entry: int
    spared: tuple[int, ...] = ()  # Events that mention the entry, and that only a human may erase.
