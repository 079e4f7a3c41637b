"""Parsing the schedules that people and models write, and working out how many wakes one needs.

A schedule that could never fire is rejected.
"""

import calendar
import re
from bisect import bisect_left
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import NamedTuple, NoReturn
from zoneinfo import ZoneInfo

from cronsim import CronSimError
from dateutil.rrule import rrulestr

from commands.decide.base import Rejected
from eventstore.events.base import DAY
from eventstore.events.triggers import At, Cron, Rrule, Schedule
from projections.language import _
from projections.queries.schedules import WALL_FORMAT, due_times_after, next_due_time, to_datetime, to_instant

MAX_RULE_COUNT = 10_000
MAX_BUDGETED_TIMES = 2_000  # More than a day's worth at one a minute.

_CRON_NAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_RULE = re.compile(
    r"(?:DTSTART(?:;VALUE=DATE(?:-TIME)?)?(?:;TZID=(?P<zone>[^:;]+))?[:=](?P<start>[0-9TZ]+)[\s;]+)?"
    r"(?:RRULE:)?(?P<rule>[A-Z]+=[-+,A-Z0-9]+(?:;[A-Z]+=[-+,A-Z0-9]+)*);?",
    re.IGNORECASE,
)


class Budget(NamedTuple):
    wakes: int | None
    wakes_per_day: int | None


def zone_named(name: str, field: str = "time_zone") -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Rejected(
            _("{field}: {name!r} is not a time zone. Use an IANA name such as Asia/Shanghai.").format(
                field=field, name=name
            )
        ) from None


def instant_written(text: str, zone: str, field: str) -> int:
    """Parse an ISO time. A time without an offset is read on the zone's clock."""
    local = zone_named(zone)
    try:
        moment = datetime.fromisoformat(text.strip())
        return to_instant(moment.replace(tzinfo=moment.tzinfo or local).astimezone(UTC))
    except (ValueError, OverflowError):
        raise Rejected(
            _("{field}: {text!r} is not a time. Write it like 2027-01-31T17:00, or with an offset.").format(
                field=field, text=text
            )
        ) from None


def at_schedule(text: str, zone: str, now: int) -> At:
    time = instant_written(text, zone, "at")
    if not now < time < now + 3660 * DAY:
        raise Rejected(
            _("at: give a time in the next ten years. It is {now} now.").format(
                now=to_datetime(now, zone).isoformat(timespec="seconds")
            )
        )
    return At(time)


def cron_schedule(text: str, zone: str, now: int) -> Cron:
    zone_named(zone)
    fields = _CRON_NAMES.get(text.strip().lower(), text).split()
    if len(fields) != 5:
        raise Rejected(_("cron: write five fields: minute, hour, day of month, month, day of week."))
    schedule = Cron(" ".join(fields), zone)
    try:
        return schedule if next_due_time(schedule, now) else _never("cron")
    except CronSimError as error:
        raise Rejected(
            _("cron: {text!r} can never fire ({error}). Correct that field.").format(text=text, error=error)
        ) from None


def rule_schedule(text: str, zone: str, now: int) -> Rrule:
    written = _RULE.fullmatch(text.strip())
    parts = dict(part.split("=") for part in written["rule"].upper().split(";")) if written else {}
    if not written or "FREQ" not in parts:
        raise Rejected(_("rrule: write one rule, like FREQ=DAILY;BYHOUR=9, after an optional DTSTART line."))
    start = (written["start"] or "").upper()
    zone = "UTC" if start.endswith("Z") else written["zone"] or zone
    local = zone_named(zone)
    try:
        first = datetime.fromisoformat(start).replace(tzinfo=local) if start else to_datetime(now, zone)
        _check_parts(parts)
        if not start:
            # dateutil would otherwise copy the seconds and minutes from the current time.
            parts.setdefault("BYSECOND", "0")
            if "BYHOUR" in parts and parts["FREQ"] != "MINUTELY":
                parts.setdefault("BYMINUTE", "0")
        if until := parts.get("UNTIL"):
            end = datetime.fromisoformat(until if "T" in until else f"{until}T235959")
            parts["UNTIL"] = (
                end.replace(tzinfo=end.tzinfo or local).astimezone(UTC).strftime(WALL_FORMAT) + "Z"
            )
        endless = ";".join(
            f"{name}={value}" for name, value in parts.items() if name not in ("COUNT", "UNTIL")
        )
        if not _ever_matches(endless, first):
            _never("rrule")
        if not start:
            first = rrulestr(endless, dtstart=first).after(first) or first
        rule = ";".join(f"{name}={value}" for name, value in parts.items())
        schedule = Rrule(rule, zone, first.strftime(WALL_FORMAT))
        return schedule if next_due_time(schedule, now) else _never("rrule")
    except (ValueError, OverflowError, IndexError, TypeError) as error:
        raise Rejected(
            _("rrule: {text!r} is not a valid rule ({error}). Correct that part.").format(
                text=text, error=error
            )
        ) from None


def budget_for(schedule: Schedule, now: int, expires: int) -> Budget:
    """The budget that gives a wake to every due time before `expires`."""
    inside = takewhile(lambda due: due < expires, due_times_after(schedule, now))
    times = list(islice(inside, MAX_BUDGETED_TIMES))
    busiest_day = max((bisect_left(times, due + DAY) - index for index, due in enumerate(times)), default=0)
    if busiest_day == len(times):
        return Budget(len(times), None)
    # The daily cap has one wake to spare, so that a late wake does not hold up the next day's.
    return Budget(len(times) if len(times) < MAX_BUDGETED_TIMES else None, busiest_day + 1)


def _never(field: str) -> NoReturn:
    raise Rejected(_("{field}: this would never fire. Check its dates.").format(field=field))


def _check_parts(parts: dict[str, str]) -> None:
    if parts["FREQ"] == "SECONDLY":
        raise ValueError(_("the finest FREQ is MINUTELY"))
    if "BYSETPOS" in parts and parts["FREQ"] in ("MINUTELY", "HOURLY"):
        raise ValueError(_("BYSETPOS needs a FREQ of DAILY or longer"))
    if not all(1 <= int(parts.get(name, 1)) <= MAX_RULE_COUNT for name in ("COUNT", "INTERVAL")):
        raise ValueError(_("COUNT and INTERVAL run from 1 to {most}").format(most=MAX_RULE_COUNT))


def _ever_matches(rule: str, start: datetime) -> bool:
    """Whether a rule matches any date.

    dateutil searches until the year 9999 before it gives up. To keep that short, the search starts shortly
    before then, in a year with the same calendar as `start`.
    """

    def shape(year: int) -> tuple[int, bool]:
        return calendar.weekday(year, 1, 1), calendar.isleap(year)

    year = next(year for year in range(9970, 9940, -1) if shape(year) == shape(start.year))
    return any(rrulestr(rule, dtstart=start.replace(year=year, tzinfo=None)))
