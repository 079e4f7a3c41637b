"""Checking that a log is as it was written."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain as concatenate
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from eventstore import chain
from eventstore.chain import Head
from eventstore.codec import decode_digests
from eventstore.errors import LogError, UnknownEvent
from eventstore.log import Log
from eventstore.schema import texts
from eventstore.sqlite import SQLiteReader
from eventstore.sqlite_repair import DISPOSABLE
from eventstore.stored import Stored, scan

Kind = Literal[
    "altered", "removed", "reordered", "words_altered", "words_missing", "cut", "file", "disposable"
]

_MESSAGES: dict[Kind, str] = {
    "altered": "Event {position} was altered: it does not match its link.",
    "removed": "Event {position} was removed.",
    "reordered": "Event {position} was moved: the events are out of order.",
    "words_altered": "The words of event {position} were altered.",
    "words_missing": "Words of event {position} are missing, and no event records their erasure.",
    "cut": "No event has the given head hash: the log was cut before event {position}, or rewritten.",
    "file": "All {position} events can be read, but the file is damaged. "
    "Write a sound one with `wakeledger salvage FILE`.",
    "disposable": "All {position} events are as they were written, but a table that only saves time is "
    "damaged. The service rebuilds it when it starts, or when it meets the damage.",
}
_LAST_WITH_WORDS = select(func.max(texts.c.position))


class Fault(LogError):
    def __init__(self, kind: Kind, position: int) -> None:
        super().__init__(_MESSAGES[kind].format(position=position))
        self.kind = kind
        self.position = position


class Report(NamedTuple):
    head: Head  # The last event that was found in order and unaltered.
    fault: Fault | UnknownEvent | None


def verify(
    log: Log, head: bytes | None = None, watched: Callable[[Iterator[Stored]], Iterator[Stored]] = iter
) -> Report:
    """Find the first fault. `head` is a link that was kept elsewhere: some event must still have it.

    The events pass through `watched`, which may show progress.
    """
    ((last_with_words,),) = log.database.query(_LAST_WITH_WORDS)
    reached, anchored = chain.EMPTY, head in (None, chain.GENESIS)
    newer = None
    try:
        for row, _ in checked(watched(scan(log))):
            reached = Head(row[0], row[-1])
            anchored = anchored or reached.link == head
    except Fault as fault:
        return Report(reached, fault)
    except UnknownEvent as error:
        newer = error
    if not anchored:
        return Report(reached, Fault("cut", reached.position + 1))
    if (last_with_words or 0) > reached.position:
        return Report(reached, Fault("removed", reached.position + 1))
    if isinstance(log.database, SQLiteReader) and (damaged := set(log.database.damaged_parts())):
        return Report(
            reached, Fault("disposable" if damaged <= set(DISPOSABLE) else "file", reached.position)
        )
    return Report(reached, newer)


def checked(stored: Iterator[Stored]) -> Iterator[Stored]:
    """Yield the events of a whole log, and raise the first fault.

    Missing words show only at the end of the log. A newer release's event is raised there too, so that it
    cannot hide a fault after it.
    """
    link, newer = chain.GENESIS, None
    absent: defaultdict[str, set[int]] = defaultdict(set)  # By slot: where words lack an erasure so far.
    for position, event in enumerate(stored, 1):
        row = event.row
        if row[0] != position or row[-1] != chain.link(link, row[:-1]):
            raise _diagnose(event, stored, position, link)
        link = row[-1]
        if newer is None and event.event() is None:
            newer = UnknownEvent(position, row[2])
        digests = decode_digests(row[-2])
        for _, slot, salt, words in event.texts:
            well_formed = isinstance(salt, bytes) and len(salt) == chain.SALT_BYTES and isinstance(words, str)
            if not well_formed or digests.pop(slot, None) != chain.digest(salt, words):
                raise Fault("words_altered", position)
        for slot in digests:
            absent[slot].add(position)
        for erased, slot in event.erases():
            absent[slot].discard(erased)
        yield event
    if newer:  # It may have erased words, so missing ones prove nothing.
        raise newer
    if unexplained := min(concatenate(*absent.values()), default=None):
        raise Fault("words_missing", unexplained)


def _diagnose(found: Stored, rest: Iterator[Stored], position: int, previous: bytes) -> Fault:
    """Name the damage at a position. It is a move if the event that belongs there turns up later."""
    if any(row[-1] == chain.link(previous, (position, *row[1:-1])) for row, _ in rest):
        return Fault("reordered", position)
    return Fault("removed" if found.row[0] > position else "altered", position)
