"""The functions that compute each read route's answer.

They run in a worker process, so they take only the log and plain data.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from itertools import islice, tee
from typing import Any, Literal

import msgspec
from msgspec import Struct

from eventstore.events.base import HOUR
from eventstore.events.sessions import Taint
from eventstore.log import Log
from projections.folding import fold
from projections.language import _
from projections.memory.listing import Listing, listing
from projections.memory.store import MemoryStore
from projections.moments import (
    BadMoment,
    Moment,
    moment_at,
    parse_moment,
    position_before,
    position_of,
    session_meant,
)
from projections.queries.authority import authority_of
from projections.views.checkpoints.listing import ChangesPage, Selection, changes_page
from projections.views.events import EventView, event_views
from projections.views.finding import Wanted, family_events
from projections.views.grants.ledger import Ledger, ledger
from projections.views.outcomes.night import Night, night
from projections.views.outcomes.pages import TurnPage, turn_page
from projections.views.outcomes.whole import WholeTurn, whole_turn
from projections.views.replay.timeline import Timeline, timeline
from projections.views.replay.why import Why, why
from projections.views.service.status import status
from projections.views.service.status_shape import Status
from projections.views.triggers.why_not import WhyNot, why_not

MAX_SEARCHED = 1000

_live_memory_store = cache(MemoryStore)


class Asked(Struct):
    """The moment that a request asks about (`at`), with the service's current position, time and zone."""

    at: int | datetime | None
    position: int
    now: int
    zone: str
    problems: list[str]  # The service's current problems that the log does not record.

    def moment(self, log: Log) -> Moment:
        return Moment(fold(log, self.position), self.now) if self.at is None else moment_at(log, self.at)

    def end(self, log: Log) -> int:
        return self.now if self.at is None else self.moment(log).now

    def until(self, log: Log) -> int:
        return self.position if self.at is None else position_of(log, self.at)


class Page(Struct):
    position: int
    items: list[Any]
    next: int | None  # The `cursor` for the page that follows, at this same position.


class WhyAt(Why, kw_only=True):
    position: int


class SessionTaint(Struct):
    session: str
    taint: Taint
    lead: Literal["human", "wake", "ungranted"]
    origin: int  # The position of the prompt or notice that the session's authority comes from.
    grants: tuple[str, ...]


class TaintPage(Page):
    items: list[SessionTaint]


class EventPage(Page):
    items: list[EventView]


def read_at(text: str | None, now: int, zone: str) -> int | datetime | None:
    at = None if text is None else parse_moment(text, now, zone)
    # Schedules and spans are counted from a moment, so it must leave room at both ends of the calendar.
    if isinstance(at, datetime) and not 1900 <= at.year < 9000:
        raise BadMoment(_("at: give a time between the years 1900 and 9000."))
    return at


def encoded(log: Log, answer: Callable[..., object], *arguments: Any) -> bytes:
    return msgspec.json.encode(answer(log, *arguments))


def status_of(log: Log, asked: Asked, session: str | None) -> Status:
    shown = status(log, *asked.moment(log), _resolve_session(log, session))
    shown.time_zone = asked.zone
    if asked.at is None:
        shown.health.service = "running"
        shown.health.problems[:0] = asked.problems
    return shown


def list_of(log: Log, asked: Asked, name: str, session: str | None, cursor: int, limit: int) -> Page:
    shown = status(log, *asked.moment(log), _resolve_session(log, session))
    return Page(shown.position, *_slice(getattr(shown, name), cursor, limit))


def taint_of(log: Log, asked: Asked, session: str | None, cursor: int, limit: int) -> TaintPage:
    state, session = asked.moment(log).state, _resolve_session(log, session)
    shown = {s.id: authority_of(state, s) for s in state.sessions.values() if session in (None, s.id, s.root)}
    items = [SessionTaint(id, each.taint, each.kind, each.origin, each.grants) for id, each in shown.items()]
    return TaintPage(state.position, *_slice(items, cursor, limit))


def events_of(
    log: Log, asked: Asked, wanted: Wanted, newest_first: bool, cursor: int, limit: int
) -> EventPage:
    position, session = asked.until(log), _resolve_session(log, wanted.session)
    after, until = cursor, position
    if newest_first and cursor:
        after, until = 0, min(cursor - 1, position)
    # No index covers more than one filter, so the search is bounded and a page may end early.
    records = family_events(log, session, after, until, None if session else wanted.tags, newest_first)
    to_search, searched = tee(islice(records, MAX_SEARCHED if session or wanted.narrows else limit + 1))
    found = list(wanted.among(log, to_search, asked.zone, limit + 1))
    if len(found) > limit:
        return EventPage(position, found[:limit], found[limit - 1].position)
    return EventPage(position, found, list(searched)[-1].position if next(records, None) else None)


def stream_of(log: Log, asked: Asked, after: int, limit: int) -> list[tuple[int, bytes]]:
    views = event_views(log, log.read(after, asked.position, limit=limit), asked.zone)
    return [(view.position, msgspec.json.encode(view)) for view in views]


def ledger_of(log: Log, asked: Asked) -> Ledger:
    return ledger(log, *asked.moment(log))


def turns_of(log: Log, asked: Asked, session: str | None, cursor: int, limit: int) -> TurnPage:
    return turn_page(log, asked.until(log), cursor, _resolve_session(log, session), limit)


def turn_of(log: Log, asked: Asked, position: int, cursor: int, limit: int) -> WholeTurn:
    return whole_turn(log, position, asked.until(log), asked.zone, cursor, limit)


def night_of(log: Log, asked: Asked, hours: int) -> Night:
    end = asked.end(log)
    return night(log, asked.until(log), end - hours * HOUR, end)


def changes_of(
    log: Log, asked: Asked, session: str | None, since: str | None, turn: int | None, cursor: int, limit: int
) -> ChangesPage:
    after = None if since is None else position_before(log, parse_moment(since, asked.now, asked.zone))
    return changes_page(
        log, Selection(_resolve_session(log, session), after, turn), asked.until(log), cursor, limit
    )


def timeline_of(log: Log, asked: Asked, hours: int) -> Timeline:
    end = asked.end(log)
    return timeline(log, asked.until(log), end - hours * HOUR, end, asked.zone)


def why_of(log: Log, asked: Asked, event: int) -> WhyAt:
    until = asked.until(log)
    return WhyAt(**msgspec.structs.asdict(why(log, event, asked.zone, until)), position=until)


def why_not_of(log: Log, asked: Asked, session: str) -> WhyNot:
    return why_not(log, *asked.moment(log), session, asked.zone)


def memory_of(
    log: Log,
    asked: Asked,
    query: str,
    path: str | None,
    held: bool,
    before: int | None,
    limit: int,
    offset: int,
) -> Listing:
    store = _live_memory_store(log) if asked.at is None else MemoryStore(log)
    return listing(store.catch_up(asked.until(log)), query, path, held, before, limit, offset)


def _resolve_session(log: Log, session: str | None) -> str | None:
    """Resolve part of a session's id. An unknown id is refused: an empty answer would hide the typo."""
    return session and session_meant(log, session)


def _slice(items: list[Any], cursor: int, limit: int) -> tuple[list[Any], int | None]:
    end = cursor + limit
    return items[cursor:end], end if end < len(items) else None
