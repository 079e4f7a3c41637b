"""The memory store, which holds every entry and stays current by reading the log's memory events."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from threading import Lock
from typing import Self, TypeVar

from eventstore.events.memories import (
    MemoryAccepted,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    MemoryWritten,
)
from eventstore.events.texts import TextErased
from eventstore.log import PAGE, Log
from eventstore.records import Record
from projections.memory.entries import CORE, Memory, evolve
from projections.memory.search import SearchIndex

T = TypeVar("T")

CACHED_LISTS = 32
TYPES = [
    event.type
    for event in (MemoryWritten, MemoryMoved, MemoryRevised, MemoryAccepted, MemoryForgotten, TextErased)
]


class MemoryStore:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.position = 0
        self._lock = Lock()
        self._versions: dict[int, list[Memory]] = {}  # Each entry's versions, oldest first, by id.
        self._changes: dict[int, int] = {}  # By position of a move, revision or acceptance: its entry.
        self._ever_core: set[int] = set()
        self._index: SearchIndex | None = None  # Built by the first search.
        self._archives: dict[int, Counter[str]] = {}  # By position, since each turn asks again.

    async def ask(self, question: Callable[[Self], T]) -> T:
        """Catch up with the log and call `question` on the store, in a thread and one call at a time."""

        def answer() -> T:
            with self._lock:
                return question(self.catch_up())

        return await asyncio.to_thread(answer)

    def catch_up(self, until: int | None = None) -> Self:
        head = self.log.head(until).position
        if head > self.position:
            self._apply(self.log.read(self.position, head, types=TYPES))
            self.position = head
        return self

    def get(self, entry: int) -> Memory | None:
        versions = self._versions.get(entry)
        return versions[-1] if versions and versions[-1].text else None

    def versions(self, entry: int) -> list[Memory]:
        return list(self._versions.get(entry, ()))

    def entries(self) -> list[Memory]:
        """All current entries, oldest first, including those held back but not superseded indexes."""
        return _current(versions[-1] for versions in self._versions.values())

    def core(self, position: int) -> list[Memory]:
        """Core memory as it stood at a position, less what was forgotten or erased since."""
        then = self._as_of(position, sorted(self._ever_core))
        return _current(memory for memory in then if memory.path == CORE and not memory.held)

    def archives(self, position: int | None = None) -> Counter[str]:
        """The number of usable entries in each archive, now or as of a position.

        An archive that only tainted turns wrote to is counted under "", since a stranger may have named it.
        """
        if position in self._archives:
            return self._archives[position]
        then = self._as_of(self.position if position is None else position, self._versions)
        usable = [memory for memory in then if memory.text and memory.path != CORE and not memory.held]
        named = {memory.path for memory in usable if memory.taint == "clean"}
        sizes = Counter(memory.path if memory.path in named else "" for memory in usable)
        if position is not None:
            self._archives = dict([*self._archives.items(), (position, sizes)][-CACHED_LISTS:])
        return sizes

    def indexes(self) -> list[Memory]:
        """All entries of the kind `index`, oldest first, including superseded ones."""
        found = filter(None, map(self.get, sorted(self._ever_core)))
        return [memory for memory in found if memory.kind == "index"]

    def search(
        self, query: str, limit: int, wanted: Callable[[Memory], bool] = lambda memory: not memory.held
    ) -> list[Memory]:
        found = self._indexed().search(query, limit, lambda entry: wanted(self._versions[entry][-1]))
        return [self._versions[entry][-1] for entry in found]

    def answers(self, memory: Memory, query: str) -> bool:
        """Whether an entry that a search found matches most of the query."""
        return self._indexed().answers(memory.id, query)

    def _indexed(self) -> SearchIndex:
        if self._index is None:
            self._index = SearchIndex()
            for memory in sorted(self.entries(), key=lambda memory: memory.changed):
                if text := _searchable(memory):
                    self._index.add(memory.id, text)
        return self._index

    def _as_of(self, position: int, entries: Iterable[int]) -> Iterator[Memory]:
        for entry in entries:
            history = reversed(self._versions.get(entry, ()))
            yield from islice((memory for memory in history if memory.changed <= position), 1)

    def _apply(self, records: Iterator[Record]) -> None:
        while page := list(islice(records, PAGE)):
            words = self.log.texts(record.position for record in page)
            for record in page:
                match event := record.event:
                    case TextErased():
                        self._archives.clear()
                        for entry in {
                            self._changes.get(position, position) for position, _slot in event.slots
                        }:
                            self._reread(entry)
                    case MemoryForgotten():
                        self._put(event.entry, [])
                    case MemoryWritten():
                        self._put(record.position, [evolve(None, record, words[record.position])])
                    case MemoryMoved() | MemoryRevised() | MemoryAccepted():
                        # Another machine may have changed an entry just as this one forgot it.
                        if versions := self._versions.get(event.entry):
                            self._changes[record.position] = event.entry
                            newest = evolve(versions[-1], record, words[record.position])
                            self._put(event.entry, [*versions, newest])
                self.position = record.position

    def _reread(self, entry: int) -> None:
        versions: list[Memory] = []
        for record in filter(None, (self.log.get(memory.changed) for memory in self.versions(entry))):
            versions.append(
                evolve(versions[-1] if versions else None, record, self.log.text(record.position))
            )
        self._put(entry, versions)

    def _put(self, entry: int, versions: list[Memory]) -> None:
        if self._index and (text := _searchable(self.get(entry))):
            self._index.remove(entry, text)
        if not versions:
            self._versions.pop(entry, None)
            return
        self._versions[entry] = versions
        if versions[-1].path == CORE:
            self._ever_core.add(entry)
        if self._index and (text := _searchable(versions[-1])):
            self._index.add(entry, text)


def _searchable(memory: Memory | None) -> str:
    if memory is None or not memory.text or memory.kind == "index":
        return ""
    return f"{'' if memory.path == CORE else memory.path} {memory.text} {memory.keywords}"


def _current(memories: Iterable[Memory]) -> list[Memory]:
    present = [memory for memory in memories if memory.text]
    indexes = [memory.id for memory in present if memory.kind == "index" and not memory.held]
    superseded = set(indexes[:-1])
    return [memory for memory in present if memory.id not in superseded]
