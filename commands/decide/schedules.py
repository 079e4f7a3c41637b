"""Parsing the schedules that people and models write, and working out how many wakes one needs.

A schedule that could never fire is rejected.
"""

import re
from bisect import bisect_left
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import NamedTuple, NoReturn
from zoneinfo import ZoneInfo

from cronsim import CronSimError

from commands.decide.base import Rejected
from commands.decide.rule_parts import check_parts
from eventstore.events.base import DAY
from eventstore.events.triggers import At, Cron, Rrule, Schedule
from projections.language import _
from projections.queries.recurrence import SEARCHED_YEARS, parts_of
from projections.queries.schedules import (
    WALL_FORMAT,
    due_times_after,
    next_due_time,
    rule_moments,
    to_datetime,
    to_instant,
)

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
# For each field of cron: its lowest and highest value, and the names of its values from the lowest on.
_CRON_FIELDS = (
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0, 7, "sun mon tue wed thu fri sat"),
)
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
    unwrapped = (
        ",".join(_unwrapped(item, *bounds) for item in field.split(","))
        for field, bounds in zip(fields, _CRON_FIELDS, strict=True)
    )
    schedule = Cron(" ".join(unwrapped), zone)
    try:
        return schedule if next_due_time(schedule, now) else _never("cron")
    except CronSimError as error:
        raise Rejected(
            _("cron: {text!r} can never fire, or is not valid ({error}). Correct that field.").format(
                text=text, error=error
            )
        ) from None


def _unwrapped(item: str, least: int, most: int, names: str) -> str:
    """Split a range that wraps round, like `sat-sun` or `22-2`, in two. Anything else stays as it is."""
    values = {str(value): value for value in range(least, most + 1)}
    values |= {name: value for value, name in enumerate(names.split(), least)}
    first, _dash, last = (values.get(re.sub("^0(?=.)", "", end)) for end in item.lower().partition("-"))
    if first is None or last is None or first <= last:
        return item
    return f"{first}-{most},{least}-{last}"


def rule_schedule(text: str, zone: str, now: int) -> Rrule:
    written = _RULE.fullmatch(text.strip())
    parts = parts_of(written["rule"].upper()) if written else {}
    if not written or "FREQ" not in parts:
        raise Rejected(_("rrule: write one rule, like FREQ=DAILY;BYHOUR=9, after an optional DTSTART line."))
    start = (written["start"] or "").upper()
    zone = "UTC" if start.endswith("Z") else written["zone"] or zone
    local = zone_named(zone)
    try:
        first = datetime.fromisoformat(start).replace(tzinfo=local) if start else to_datetime(now, zone)
        if len(parts) <= written["rule"].count(";"):
            raise ValueError(_("a part is given twice; list its values with commas"))
        check_parts(parts)
        if "COUNT" in parts and first.year < to_datetime(now).year - SEARCHED_YEARS:
            raise ValueError(_("with COUNT, DTSTART must be in the last {n} years").format(n=SEARCHED_YEARS))
        if not start:
            # The seconds and minutes would otherwise be those of the current time.
            parts.setdefault("BYSECOND", "0")
            if "BYHOUR" in parts and parts["FREQ"] != "MINUTELY":
                parts.setdefault("BYMINUTE", "0")
        if until := parts.get("UNTIL"):
            end = datetime.fromisoformat(until if "T" in until else f"{until}T235959")
            parts["UNTIL"] = (
                end.replace(tzinfo=end.tzinfo or local).astimezone(UTC).strftime(WALL_FORMAT) + "Z"
            )
        if not start:
            first = _first_match(parts, zone, now)
        rule = ";".join(f"{name}={value}" for name, value in parts.items())
        schedule = Rrule(rule, zone, _wall(first))
        return schedule if next_due_time(schedule, now) else _never("rrule")
    except (ValueError, OverflowError, IndexError, TypeError) as error:
        raise Rejected(
            _("rrule: {text!r} is not a valid rule ({error}). Correct that part.").format(
                text=text, error=error
            )
        ) from None


def _first_match(parts: dict[str, str], zone: str, now: int) -> datetime:
    """Where a rule without DTSTART starts.

    INTERVAL counts from now, unless it then steps over every match, as `INTERVAL=2;BYHOUR=9,11` does at ten.
    """
    picks_moments = any(name.startswith("BY") and name != "BYSECOND" for name in parts)
    for left_out in [("COUNT",), ("COUNT", "INTERVAL")] if picks_moments else [("COUNT",)]:
        rule = ";".join(f"{name}={value}" for name, value in parts.items() if name not in left_out)
        if first := next(rule_moments(Rrule(rule, zone, _wall(to_datetime(now, zone))), now), None):
            return first
    return _never("rrule")


def budget_for(schedule: Schedule, now: int, expires: int) -> Budget:
    """The budget that gives a wake to every due time before `expires`."""
    inside = takewhile(lambda due: due < expires, due_times_after(schedule, now))
    times = list(islice(inside, MAX_BUDGETED_TIMES))
    busiest_day = max((bisect_left(times, due + DAY) - index for index, due in enumerate(times)), default=0)
    if busiest_day == len(times):
        return Budget(len(times), None)
    # The daily cap has one wake to spare, so that a late wake does not hold up the next day's.
    return Budget(len(times) if len(times) < MAX_BUDGETED_TIMES else None, busiest_day + 1)


def _wall(moment: datetime) -> str:
    return moment.strftime(WALL_FORMAT).zfill(len("YYYYMMDDTHHMMSS"))  # strftime does not pad an early year.


def _never(field: str) -> NoReturn:
    problem = _("{field}: this would never fire, or not for {n} years. Check its dates.")
    raise Rejected(problem.format(field=field, n=SEARCHED_YEARS))
