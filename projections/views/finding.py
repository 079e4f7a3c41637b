"""Choosing events: those of a session with its subagents, the calls that were stopped, and by their words."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from eventstore.events.gate import GateDecided
from eventstore.events.sessions import SessionOpened
from eventstore.log import Log
from eventstore.records import Record
from projections.views.events import EventView, event_views
from projections.views.phrases import argument_fields


class Wanted(NamedTuple):
    session: str | None = None
    types: Collection[str] | None = None
    grep: str | None = None
    stopped: bool = False  # Only calls that were denied or put to the user.

    @property
    def tags(self) -> Collection[str] | None:
        """The types that are worth reading."""
        return [GateDecided.type] if self.stopped else self.types

    @property
    def narrows(self) -> bool:
        """Whether some events of those types may not be wanted."""
        return bool(self.grep or self.stopped)

    def among(
        self, log: Log, records: Iterable[Record], zone: str, most: int | None = None
    ) -> Iterator[EventView]:
        typed = (each for each in records if not self.types or each.event.type in self.types)
        kept = filter(_was_stopped, typed) if self.stopped else typed
        if not self.grep:  # Wording an event is the costly part, so none is worded in vain.
            return event_views(log, islice(kept, most), zone)
        return islice((each for each in event_views(log, kept, zone) if _mentions(each, self.grep)), most)


def family(log: Log, session: str, until: int | None = None) -> set[str]:
    """The session, its subagents, and theirs."""
    members = {session}
    first = next(log.read(session=session, limit=1), None)
    for record in log.read(first.position, until, types=[SessionOpened.type]) if first else ():
        if isinstance(record.event, SessionOpened) and record.event.parent in members:
            members.add(record.session or "")
    return members


def family_events(
    log: Log,
    session: str | None,
    after: int,
    until: int,
    types: Collection[str] | None = None,
    newest_first: bool = False,
) -> Iterator[Record]:
    """The events in (after, until] of a session and its subagents or, with no session, of all."""
    members: Collection[str | None] = family(log, session, until) if session else [None]
    each = [log.read(after, until, session=id, types=types, newest_first=newest_first) for id in members]
    return heapq.merge(*each, key=attrgetter("position"), reverse=newest_first)


def _was_stopped(record: Record) -> bool:
    return isinstance(record.event, GateDecided) and record.event.outcome != "allow"


def _mentions(event: EventView, wanted: str) -> bool:
    """Whether the event's sentence or any of its words hold this text, in upper or lower case."""
    texts = [event.summary, *filter(None, event.text.values())]
    # Arguments are stored as JSON, where quotes and line breaks are not as the user remembers them.
    texts += map(str, (argument_fields(event.text.get("arguments") or "") or {}).values())
    return any(wanted.casefold() in text.casefold() for text in texts)
