"""Finds where the log repeats a memory, and which of those places forgetting may erase unasked.

A model erases only the entry and its own plain copies. A human's message answers "who allowed that?", and
a note may say other things too, so both are left for a human to confirm. Other tools' calls are never
touched, or a model could wipe the record of what it did by remembering the words and then forgetting them.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from eventstore.events.companion import StateNoted, WishAdded
from eventstore.events.gate import GateDecided
from eventstore.events.grants import GrantBound, GrantProposed
from eventstore.events.memories import MemoryRevised, MemoryWritten
from eventstore.events.sessions import MessageSeen
from eventstore.log import Log
from eventstore.records import Record
from projections.erasable import Slot, words_of
from projections.memory.store import MemoryStore
from projections.memory.wording import Wording

OWN_TOOLS = ("remember", "recall", "memory_organize", "update_state", "wish")
RECENT_CALLS = 1000  # How far back calls are searched, in the log and in each session that wrote the entry.
NEIGHBOURS = 50  # How many of the most similar entries are checked for saying the same.


class Copies(NamedTuple):
    erased: tuple[Slot, ...]
    spared: tuple[int, ...]  # The positions of events that mention the entry, and keep their words.


class _Call(NamedTuple):
    """A call of one of the companion's own tools."""

    record: Record
    content: Wording
    search: Wording


class CopyFinder:
    """Serves one request to forget `entries`. `call` is the tool call that asked, or None if a human did."""

    def __init__(self, store: MemoryStore, entries: Collection[int], call: int | None) -> None:
        self._store, self._log, self._entries = store, store.log, set(entries)
        self._asking = _records(self._log, [call])
        old_indexes = [index.id for index in store.indexes() if not index.held][:-1]
        notes = [*self._log.read(types=[StateNoted.type, WishAdded.type]), *self._history(old_indexes)]
        by_position = {note.position: note for note in notes}
        self._notes = [
            (by_position[position], Wording.of(text))
            for (position, slot), text in words_of(self._log, notes)
            if slot == "text"
        ]
        self._recent: dict[str | None, list[_Call]] = {}  # By session. None stands for the whole log.

    def copies(self, entry: int) -> Copies:
        history = self._history([entry])
        wordings = [Wording.of(text) for text in {each.text for each in self._store.versions(entry)} if text]
        # A human's own wording of the entry leaves memory, but only a human erases it from the log.
        spared = [record for record in history if self._asking and _typed_by_human(record)]
        erased = [record for record in history if record not in spared]
        calls = [*self._asking, *self._causes(history)]

        similar = self._similar(entry)
        duplicated = any(other.covers(wordings[0]) for other in similar) and len(wordings) == 1
        if not duplicated:  # If another entry says the same, the fact stays, and so does what repeats it.
            retelling, mentioning = self._repeats(wordings, similar, calls)
            erased += retelling
            spared += mentioning

        for message, words in self._messages([*calls, *erased, *spared]):
            if any(map(words.mentions, wordings)):
                plain = not duplicated and any(map(words.only_says, wordings))
                by_human = not self._asking
                (erased if by_human and plain and not self._led_to_work(message) else spared).append(message)
        slots = {slot for slot, _text in words_of(self._log, [*erased, *calls]) if _holds_words(slot)}
        left = {record.position for record in spared} - {position for position, _slot in slots}
        return Copies(tuple(sorted(slots)), tuple(sorted(left)))

    def _similar(self, entry: int) -> list[Wording]:
        found = self._store.search(self._store.versions(entry)[-1].text, NEIGHBOURS)
        return [Wording.of(memory.text) for memory in found if memory.id not in self._entries]

    def _repeats(
        self, wordings: list[Wording], similar: list[Wording], calls: list[Record]
    ) -> tuple[list[Record], list[Record]]:
        """The notes, wishes and calls that say only what the entry says, and those that also say more."""
        plain: list[Record] = []
        mixed: list[Record] = []
        for note, words in self._notes:
            if any(map(words.retells, wordings)):
                only = any(map(words.only_says, wordings))
                (plain if only else mixed).extend([note, *self._causes([note])])
        shared = {term for other in similar for term in other.terms}
        peculiar = {term for wording in wordings for term in wording.terms} - shared
        for call in self._calls_around([*calls, *plain, *mixed]):
            if peculiar & call.search.terms or any(map(call.search.covers, wordings)):
                plain.append(call.record)
            elif any(map(call.content.retells, wordings)) and not self._wrote_other_entry(call.record):
                (plain if any(map(call.content.only_says, wordings)) else mixed).append(call.record)
        return plain, mixed

    def _calls_around(self, records: list[Record]) -> Iterator[_Call]:
        """Our own tools' calls in the same turns as the calls among `records`, and the recent ones."""
        for turn in {record.cause for record in records if _is_own_call(record) and record.cause}:
            yield from self._calls(self._log.read(cause=turn, types=[GateDecided.type], limit=RECENT_CALLS))
        for session in {None, *(record.session for record in records)}:
            if session not in self._recent:
                self._recent[session] = self._calls(
                    self._log.read(
                        session=session, types=[GateDecided.type], limit=RECENT_CALLS, newest_first=True
                    )
                )
            yield from self._recent[session]

    def _calls(self, records: Iterable[Record]) -> list[_Call]:
        own = {record.position: record for record in records if _is_own_call(record)}
        return [
            _Call(own[position], *_content_and_search(text))
            for (position, slot), text in words_of(self._log, own.values())
            if slot == "arguments"
        ]

    def _wrote_other_entry(self, call: Record) -> bool:
        written = self._log.read(cause=call.position, types=[MemoryWritten.type, MemoryRevised.type])
        entries = {
            each.event.entry if isinstance(each.event, MemoryRevised) else each.position for each in written
        }
        return any(map(self._store.get, entries - self._entries))

    def _history(self, entries: Iterable[int]) -> list[Record]:
        return _records(
            self._log, (each.changed for entry in entries for each in self._store.versions(entry))
        )

    def _causes(self, records: Iterable[Record]) -> list[Record]:
        return list(filter(_is_own_call, _records(self._log, (record.cause for record in records))))

    def _messages(self, records: Iterable[Record]) -> list[tuple[Record, Wording]]:
        """The messages behind the calls among `records`, except any that is the evidence for a grant."""
        grants = [GrantBound.type, GrantProposed.type]
        return [
            (record, Wording.of(text))
            for record in _records(self._log, {call.cause for call in records if _is_own_call(call)})
            if isinstance(record.event, MessageSeen)
            and not any(self._log.read(cause=record.position, types=grants, limit=1))
            and (text := self._log.text(record.position).get("text"))
        ]

    def _led_to_work(self, message: Record) -> bool:
        return not all(map(_is_own_call, self._log.read(cause=message.position, types=[GateDecided.type])))


def _records(log: Log, positions: Iterable[int | None]) -> list[Record]:
    return [record for position in positions if position and (record := log.get(position))]


def _is_own_call(record: Record) -> bool:
    return isinstance(record.event, GateDecided) and record.event.tool in OWN_TOOLS


def _typed_by_human(record: Record) -> bool:
    return isinstance(record.event, MemoryWritten | MemoryRevised) and record.event.author == "human"


def _holds_words(slot: Slot) -> bool:
    """Whether a slot can hold an entry's words. A call's other slots say how it was judged."""
    return slot[1] in ("text", "keywords", "path", "source", "arguments")


def _content_and_search(arguments: str) -> tuple[Wording, Wording]:
    # Masking can leave the arguments unparsable, and a model can send JSON that is not an object.
    with suppress(ValueError, AttributeError):
        field = json.loads(arguments).get
        search = f"{field('query', '')} {field('match', '')}"
        return Wording.of(str(field("content", ""))), Wording.of(search)
    return Wording.of(arguments), Wording.of("")
