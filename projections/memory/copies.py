"""Where a memory's words stand in the log, so that forgetting can erase them.

Only the companion's own bookkeeping is searched. If any event that quotes an entry could be erased,
a model could wipe the record of what it did by remembering the words and then forgetting them.
"""

import json
from collections.abc import Iterable
from contextlib import suppress

from eventstore.events.companion import StateNoted, WishAdded
from eventstore.events.gate import GateDecided
from eventstore.events.grants import GrantBound, GrantProposed
from eventstore.events.sessions import MessageSeen
from eventstore.log import Log
from eventstore.records import Record
from projections.erasable import Slot, words_of
from projections.memory.shelf import Shelf
from projections.memory.terms import FILLERS, terms

OWN_TOOLS = ("remember", "recall", "memory_organize", "update_state", "wish")
LEAST_BYTES = 4  # Anything shorter turns up by chance.


def copies(shelf: Shelf, entries: Iterable[int], call: int | None) -> dict[int, tuple[Slot, ...]]:
    """For each entry: its own slots, and those that repeat it. `call` is the tool call that forgets."""
    log = shelf.log
    calls = filter(_is_own_call, log.read(types=[GateDecided.type]))
    arguments = {slot: _fields(words) for slot, words in words_of(log, calls) if slot[1] == "arguments"}
    old_indexes = [index.id for index in shelf.indexes() if not index.held][:-1]
    jottings = [*log.read(types=[StateNoted.type, WishAdded.type]), *_history(shelf, old_indexes)]
    notes = [(slot, _plain(words)) for slot, words in words_of(log, jottings)]
    match = arguments.get((call or 0, "arguments"), {}).get("match", "")

    found = {}
    for entry in entries:
        own = _history(shelf, [entry])
        causes = list(filter(_is_own_call, _records(log, [call, *(record.cause for record in own)])))
        slots = {slot for slot, _words in words_of(log, own)} | {
            (each.position, "arguments") for each in causes
        }
        prompts = list(words_of(log, _prompts(log, causes)))
        for text in filter(None, {_plain(version.text) for version in shelf.versions(entry)}):
            slots.update(slot for slot, fields in arguments.items() if _carries(fields, text))
            slots.update(slot for slot, words in notes if _within(text, words))
            slots.update(
                slot for slot, words in prompts if _retells(words, text) or _within(match, _plain(words))
            )
        found[entry] = tuple(sorted(slots))
    return found


def _records(log: Log, positions: Iterable[int | None]) -> list[Record]:
    return [record for position in positions if position and (record := log.get(position))]


def _history(shelf: Shelf, entries: Iterable[int]) -> list[Record]:
    return _records(shelf.log, (version.changed for entry in entries for version in shelf.versions(entry)))


def _prompts(log: Log, calls: Iterable[Record]) -> list[Record]:
    """The messages that led to these calls. One that also led to a grant is evidence, and stays."""
    grants = [GrantBound.type, GrantProposed.type]
    return [
        record
        for record in _records(log, (call.cause for call in calls))
        if isinstance(record.event, MessageSeen) and not any(log.read(cause=record.position, types=grants))
    ]


def _is_own_call(record: Record) -> bool:
    return isinstance(record.event, GateDecided) and record.event.tool in OWN_TOOLS


def _fields(arguments: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError):  # Masking can leave them unparsable, and a model anything.
        return {name: _plain(str(value)) for name, value in json.loads(arguments).items()}
    return {"content": _plain(arguments)}


def _carries(fields: dict[str, str], text: str) -> bool:
    """Whether a call held the text, or looked for it by some of its words."""
    sought = [*fields.get("query", "").split(), fields.get("match", "")]
    return _within(text, fields.get("content", "")) or any(_within(piece, text) for piece in sought)


def _retells(prompt: str, text: str) -> bool:
    """A model rewords what it is told, so half of the terms are enough."""
    wanted = terms(text) - FILLERS
    return 0 < len(wanted) <= 2 * len(wanted & terms(prompt))


def _within(part: str, whole: str) -> bool:
    return len(part.encode(errors="replace")) >= LEAST_BYTES and part in whole


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
