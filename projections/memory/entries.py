"""An entry of memory, and how events change it."""

import re
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.memories import Author, Kind, MemoryAccepted, MemoryMoved, MemoryRevised, MemoryWritten
from eventstore.events.sessions import Taint
from eventstore.records import Record
from projections.queries.schedules import to_datetime

CORE = "core"
UNFILED = "unfiled"  # Where an entry goes if the name of its archive was erased.

CHINESE_KINDS: dict[str, Kind] = {"用户": "user", "关系": "relationship", "我": "self", "事情": "event"}
_KIND = "|".join(CHINESE_KINDS)
# Only these words count as a prefix, since a text may hold a bar of its own. Writers often double it.
_PREFIX = re.compile(rf"({_KIND})\s*[｜|]\s*(?:(?:{_KIND})\s*[｜|]\s*)*(?=\S)")


class Memory(Struct, frozen=True, gc=False):
    id: int
    text: str
    path: str  # CORE, or an archive.
    kind: Kind
    time: datetime
    author: Author
    taint: Taint
    held: bool
    session: str | None
    turn: int | None
    source: str | None  # For an imported entry, the file and line that it came from.
    changed: int  # The position of the latest event about the entry.
    keywords: str = ""  # Other words that recall finds the entry by.
    amended: datetime | None = None
    replaces: int | None = None  # The entry that this held one amends, once a human accepts it.


def split_kind(text: str) -> tuple[Kind | None, str]:
    """Take off the prefix by which dsh-aiyayi marks an entry's kind."""
    prefix = _PREFIX.match(text)
    return (CHINESE_KINDS[prefix[1]], text[prefix.end() :]) if prefix else (None, text)


def evolve(memory: Memory | None, record: Record, words: Mapping[str, str | None]) -> Memory:
    """The entry as it stands after one event about it. An entry whose text was erased has empty text."""
    event = record.event
    if isinstance(event, MemoryWritten):
        return Memory(
            id=record.position,
            text=words["text"] or "",
            path=CORE if event.core else words["path"] or UNFILED,
            kind=event.kind,
            time=to_datetime(record.time if event.noted is None else event.noted),
            author=event.author,
            taint=event.taint,
            held=event.held,
            session=record.session,
            turn=event.turn,
            source=words.get("source"),
            changed=record.position,
            keywords=words.get("keywords") or "",
            replaces=event.replaces,
        )
    assert memory is not None
    match event:
        case MemoryMoved():
            path = CORE if event.core else words["path"] or UNFILED
            memory = replace(memory, path=path, kind=event.kind, taint=event.taint, held=event.held)
        case MemoryRevised():
            memory = replace(
                memory,
                text=words["text"] or "",
                keywords=words.get("keywords", memory.keywords) or "",
                taint=event.taint if memory.taint == "clean" else memory.taint,
                amended=to_datetime(record.time),
            )
        case MemoryAccepted():
            memory = replace(memory, taint="clean", held=False)
    return replace(memory, changed=record.position)
