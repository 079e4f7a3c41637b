"""A moment in a log's history, as people name it: a position, a time, or "2h ago"."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from eventstore.events.base import DAY, HOUR, MINUTE, SECOND
from eventstore.events.sessions import SessionOpened
from eventstore.log import Log
from eventstore.records import Record
from projections.folding import fold
from projections.folds.state import State
from projections.language import _
from projections.queries.schedules import to_datetime, to_instant
from projections.views.phrases import printable

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_SPAN = re.compile(
    r"(\d{1,9}(?:\.\d+)?)\s*(s|m|h|d|w|secs?|mins?|hrs?|(?:second|minute|hour|day|week)s?)", re.IGNORECASE
)
_CLOCK = re.compile(r"(\d\d?):(\d\d)")


class BadMoment(ValueError):
    pass


class Moment(NamedTuple):
    state: State
    now: int  # The time asked for, or else that of the state's last event.


def parse_span(text: str) -> int | None:
    """A span such as "90m" or "2 days", in microseconds. None if the text is not a span."""
    written = _SPAN.fullmatch(text.strip())
    return round(float(written[1]) * _UNITS[written[2][0].lower()]) if written else None


def parse_moment(text: str, now: int, zone: str) -> int | datetime:
    """Read a position or a time.

    A time without an offset is on the zone's clock, and "03:00" means the most recent 03:00.
    """
    text = text.strip()
    try:
        if text.isdecimal():
            return int(text)
        if text.endswith("ago") and (span := parse_span(text.removesuffix("ago"))) is not None:
            return to_datetime(now - span)
        if clock := _CLOCK.fullmatch(text):
            local = to_datetime(now, zone)
            today = local.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
            return today - timedelta(days=today > local)
        moment = datetime.fromisoformat(text)
        return to_datetime(to_instant(moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone))))
    except (ValueError, OverflowError):
        raise BadMoment(
            _('{text!r} is not a moment. Give a position, an ISO time, or "2h ago".').format(text=text)
        ) from None


def position_of(log: Log, at: int | datetime | None) -> int:
    if isinstance(at, datetime):
        if at.utcoffset() is None:
            raise BadMoment(_("The time needs a zone."))
        return log.position_at(to_instant(at))
    head = log.head().position
    if at is not None and not 0 <= at <= head:
        raise BadMoment(_("There is no position {at}: the log ends at {head}.").format(at=at, head=head))
    return head if at is None else at


def position_before(log: Log, at: int | datetime | None) -> int:
    """The position just before the first event of a stretch that starts at `at`."""
    if isinstance(at, datetime):
        return log.position_at(to_instant(at) - 1)
    return max(0, position_of(log, at or 0) - 1)


def moment_at(log: Log, at: int | datetime | None) -> Moment:
    state = fold(log, position_of(log, at))
    return Moment(state, to_instant(at) if isinstance(at, datetime) else state.time)


def in_family(state: State, record: Record, session: str) -> bool:
    """Whether a record belongs to this session or to one of its subagents."""
    own = state.sessions.get(record.session or "")
    return session == record.session or (own is not None and session == own.root)


def session_meant(log: Log, text: str) -> str:
    """The session with this id, or the only one whose id has `text` in it."""
    text = printable(text)
    if any(log.read(session=text, limit=1)):
        return text
    opened = (record.session or "" for record in log.read(types=[SessionOpened.type]))
    found = sorted({id for id in opened if text in id})
    if len(found) > 1:
        problem = _("{text!r} could mean {n} sessions, such as {some}. Give more of the id.")
        raise BadMoment(problem.format(text=text, n=len(found), some=", ".join(found[:3])))
    if not found:
        raise BadMoment(_("There is no session {id} in this log.").format(id=text))
    return found[0]
