"""An entry of memory, and how events change it."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.memories import Author, Kind, MemoryAccepted, MemoryMoved, MemoryRevised, MemoryWritten
from eventstore.events.sessions import Taint
from eventstore.records import Record

CORE = "core"
UNFILED = "unfiled"  # Where an entry goes if the name of its archive was erased.


class Memory(Struct, frozen=True, gc=False):
    id: int
    text: str
    path: str  # CORE, or an archive.
    kind: Kind
    time: int
    author: Author
    taint: Taint
    held: bool
    session: str | None
    turn: int | None
    source: str | None  # The file and line that it was imported from.
    changed: int  # The position of its latest event.


def evolve(memory: Memory | None, record: Record, words: Mapping[str, str | None]) -> Memory:
    """The entry after an event about it. Its text is empty if that was erased."""
    event = record.event
    if isinstance(event, MemoryWritten):
        return Memory(
            id=record.position,
            text=words["text"] or "",
            path=CORE if event.core else words["path"] or UNFILED,
            kind=event.kind,
            time=record.time if event.noted is None else event.noted,
            author=event.author,
            taint=event.taint,
            held=event.held,
            session=record.session,
            turn=event.turn,
            source=words.get("source"),
            changed=record.position,
        )
    assert memory is not None
    match event:
        case MemoryMoved():
            path = CORE if event.core else words["path"] or UNFILED
            memory = replace(memory, path=path, kind=event.kind, taint=event.taint, held=event.held)
        case MemoryRevised():
            memory = replace(memory, text=words["text"] or "")
        case MemoryAccepted():
            memory = replace(memory, taint="clean", held=False)
    return replace(memory, changed=record.position)
