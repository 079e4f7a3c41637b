"""Choosing events: those of a session with its subagents, the calls that were stopped, and by their words."""

import heapq
from collections.abc import Collection, Iterator
from operator import attrgetter

from eventstore.events.gate import GateDecided
from eventstore.events.sessions import SessionOpened
from eventstore.log import Log
from eventstore.records import Record
from projections.views.events import EventView
from projections.views.phrases import argument_fields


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


def was_stopped(record: Record) -> bool:
    return isinstance(record.event, GateDecided) and record.event.outcome != "allow"


def mentions(event: EventView, wanted: str) -> bool:
    """Whether the event's sentence or any of its words hold this text, in upper or lower case."""
    texts = [event.summary, *filter(None, event.text.values())]
    # Arguments are stored as JSON, where quotes and line breaks are not as the user remembers them.
    texts += map(str, (argument_fields(event.text.get("arguments") or "") or {}).values())
    return any(wanted.casefold() in text.casefold() for text in texts)
