"""Finds every copy of a memory's text in the log, so that forgetting can erase them all.

Only the companion's own bookkeeping is searched. If any event that quotes an entry could be erased,
a model could wipe the record of what it did by remembering the words and then forgetting them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from eventstore.events.companion import StateNoted, WishAdded
from eventstore.events.gate import GateDecided
from eventstore.events.grants import GrantBound, GrantProposed
from eventstore.events.sessions import MessageSeen
from eventstore.log import Log
from eventstore.records import Record
from projections.erasable import Slot, words_of
from projections.memory.store import MemoryStore
from projections.memory.terms import FILLERS, is_character, terms

OWN_TOOLS = ("remember", "recall", "memory_organize", "update_state", "wish")
LEAST_BYTES = 4  # A shorter text could occur inside another by chance.


class _Words(NamedTuple):
    """A text prepared for comparison, both letter by letter and by its search terms.

    The terms are needed because a model rewords what it is told.
    """

    plain: str
    terms: set[str]

    def within(self, other: "_Words") -> bool:
        return len(self.plain.encode(errors="replace")) >= LEAST_BYTES and self.plain in other.plain

    def retells(self, entry: "_Words") -> bool:
        """Whether this text contains the entry, or more than half of the entry's terms."""
        return entry.within(self) or 2 * len(self.terms & entry.terms) > len(entry.terms)

    def mentions(self, entry: "_Words") -> bool:
        """Whether either text contains the other, or the two share any term."""
        return entry.within(self) or self.within(entry) or not self.terms.isdisjoint(entry.terms)


def copies(store: MemoryStore, entries: Iterable[int], call: int | None) -> dict[int, tuple[Slot, ...]]:
    """Map each entry to the slots that hold its text or repeat it.

    `call` is the position of the tool call that asked to forget, or None if a human asked.
    """
    log = store.log
    old_indexes = [index.id for index in store.indexes() if not index.held][:-1]
    notes = [*log.read(types=[StateNoted.type, WishAdded.type]), *_history(store, old_indexes)]
    written = {slot: _words(text) for slot, text in words_of(log, notes)}
    searched_for = {}
    calls = {each.position: each for each in log.read(types=[GateDecided.type]) if _is_own_call(each)}
    for slot, text in words_of(log, calls.values()):
        if slot[1] == "arguments":
            written[slot], searched_for[slot] = _content_and_search(text)

    found = {}
    for entry in entries:
        own = _history(store, [entry])
        wordings = list(map(_words, {version.text for version in store.versions(entry)}))
        retold = {slot for slot, words in written.items() if any(map(words.retells, wordings))}
        searches = {slot for slot, words in searched_for.items() if any(map(words.mentions, wordings))}
        positions = {call, *(record.cause for record in own), *(position for position, _slot in retold)}
        causes = [calls[position] for position in positions if position in calls]
        prompts = words_of(log, _prompts(log, causes))
        slots = {
            *(slot for slot, _text in words_of(log, own)),
            *((cause.position, "arguments") for cause in causes),
            *(slot for slot, text in prompts if any(map(_words(text).mentions, wordings))),
        }
        found[entry] = tuple(sorted(slots | retold | searches))
    return found


def _records(log: Log, positions: Iterable[int | None]) -> list[Record]:
    return [record for position in positions if position and (record := log.get(position))]


def _history(store: MemoryStore, entries: Iterable[int]) -> list[Record]:
    return _records(store.log, (version.changed for entry in entries for version in store.versions(entry)))


def _prompts(log: Log, calls: Iterable[Record]) -> list[Record]:
    """The messages that caused these calls, except any that also caused a grant and so are evidence."""
    grants = [GrantBound.type, GrantProposed.type]
    return [
        record
        for record in _records(log, (call.cause for call in calls))
        if isinstance(record.event, MessageSeen) and not any(log.read(cause=record.position, types=grants))
    ]


def _is_own_call(record: Record) -> bool:
    return isinstance(record.event, GateDecided) and record.event.tool in OWN_TOOLS


def _content_and_search(arguments: str) -> tuple[_Words, _Words]:
    # Masking can leave the arguments unparsable, and a model can send JSON that is not an object.
    with suppress(ValueError, AttributeError):
        field = json.loads(arguments).get
        return _words(str(field("content", ""))), _words(f"{field('query', '')} {field('match', '')}")
    return _words(arguments), _words("")


def _words(text: str) -> _Words:
    meaningful = {term for term in terms(text) - FILLERS if not is_character(term)}
    return _Words(" ".join(text.casefold().split()), meaningful)
