"""When a schedule fires.

Rules are evaluated on the zone's wall clock. A time that daylight saving repeats fires once, and one
that it skips fires just after the clock change. Cron with `*` in its hour or minute follows real time.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim
from dateutil.rrule import rrulestr

from eventstore.events.triggers import At, Cron, Every, Rrule, Schedule, Spec

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WALL_FORMAT = "%Y%m%dT%H%M%S"
MAX_COUNTED_TIMES = 10_000
LAST_YEAR = 9000  # Dates end with 9999, and a due time needs room for its zone and its grant's expiry.

_MICROSECOND = timedelta(microseconds=1)
_FIXED_STEPS = {
    "SECONDLY": timedelta(seconds=1),
    "MINUTELY": timedelta(minutes=1),
    "HOURLY": timedelta(hours=1),
    "DAILY": timedelta(days=1),
    "WEEKLY": timedelta(weeks=1),
}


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


def _rule_times(schedule: Rrule, after: int) -> Iterator[int]:
    start = datetime.strptime(schedule.start, WALL_FORMAT).replace(tzinfo=ZoneInfo(schedule.zone))
    # dateutil walks from DTSTART, which for an old rule takes seconds. Whole intervals can be skipped.
    parts = dict(re.findall(r"(\w+)=([^;]*)", schedule.rule))
    if "COUNT" not in parts and (step := _FIXED_STEPS.get(parts["FREQ"])):
        interval = step * int(parts.get("INTERVAL", 1))
        behind = to_datetime(after, schedule.zone) - start - timedelta(hours=2)
        start += max(0, behind // interval - 1) * interval
    moments = rrulestr(schedule.rule, dtstart=start)
    return map(to_instant, takewhile(lambda moment: moment.year <= LAST_YEAR, moments))
