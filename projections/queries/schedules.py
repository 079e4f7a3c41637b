"""When a schedule fires.

Rules are evaluated on the zone's wall clock. A time that daylight saving repeats fires once, and one
that it skips fires just after the clock change. Cron with `*` in its hour or minute follows real time.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim

from eventstore.events.triggers import At, Cron, Every, Rrule, Schedule, Spec
from projections.queries.recurrence import parts_of, wall_times

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WALL_FORMAT = "%Y%m%dT%H%M%S"
MAX_COUNTED_TIMES = 10_000

_MICROSECOND = timedelta(microseconds=1)


def to_instant(moment: datetime) -> int:
    return (moment - EPOCH) // _MICROSECOND


def to_datetime(instant: int, zone: str = "UTC") -> datetime:
    return (EPOCH + instant * _MICROSECOND).astimezone(ZoneInfo(zone))


def schedule_of(spec: Spec) -> Schedule | None:
    """An alarm's schedule. None for any other trigger."""
    return spec if isinstance(spec, Schedule) else None


def one_time(spec: Spec) -> int | None:
    """When a one-time alarm is due. None for any other trigger."""
    return spec.time if isinstance(spec, At) else None


def due_times_after(schedule: Schedule, after: int) -> Iterator[int]:
    """Every due time later than `after`, in order."""
    match schedule:
        case At(time):
            times = iter([time])
        case Every(period, start):
            times = count(start + max(1, (after - start) // period + 1) * period, period)
        case Cron(expression, zone):
            times = map(to_instant, CronSim(expression, to_datetime(after, zone)))
        case Rrule():
            times = _rule_times(schedule, after)
    for due in times:
        # Around a clock change, wall times can map to instants that repeat or go back.
        if due > after:
            yield (after := due)


def next_due_time(schedule: Schedule, after: int) -> int | None:
    return next(due_times_after(schedule, after), None)


class Missed(NamedTuple):
    times: int
    latest: int


def missed(schedule: Schedule, due: int, now: int) -> Missed:
    """Count the due times from `due` up to `now`, and find the latest."""
    if isinstance(schedule, Every):
        later = (now - due) // schedule.period
        return Missed(1 + later, due + later * schedule.period)
    passed = takewhile(lambda due: due <= now, due_times_after(schedule, due))
    times = [due, *islice(passed, MAX_COUNTED_TIMES - 1)]
    return Missed(len(times), times[-1] if len(times) < MAX_COUNTED_TIMES else now)


def rule_moments(schedule: Rrule, after: int) -> Iterator[datetime]:
    """A rule's times later than `after`, as the zone's clock shows them. UNTIL is ignored."""
    # A wall time that a clock change skips comes late, so the search begins a little early.
    since = to_datetime(after, schedule.zone).replace(tzinfo=None) - timedelta(hours=2)
    zone = ZoneInfo(schedule.zone)
    for wall in wall_times(parts_of(schedule.rule), datetime.fromisoformat(schedule.start), since):
        if to_instant(moment := wall.replace(tzinfo=zone)) > after:
            yield moment


def _rule_times(schedule: Rrule, after: int) -> Iterator[int]:
    times = map(to_instant, rule_moments(schedule, after))
    if until := parts_of(schedule.rule).get("UNTIL"):
        last = to_instant(datetime.fromisoformat(until))
        return takewhile(lambda due: due <= last, times)
    return times
