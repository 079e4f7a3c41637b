"""The wall times of an RRULE (RFC 5545), found a day at a time.

dateutil says which days of one year match. It is given no more than that: over a whole rule it walks from
DTSTART minute by minute, searches until the year 9999, finds nothing for `BYDAY=MO,1FR`, and counts a weekly
BYSETPOS from DTSTART instead of from the start of the week.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import MAXYEAR, date, datetime, timedelta
from functools import lru_cache
from itertools import groupby

from dateutil.rrule import rrulestr

SEARCHED_YEARS = 50  # 29 February falls on a given weekday at least once in 40 years.
LAST_YEAR = 9000  # Dates end with 9999, and a due time needs room for its zone and its grant's expiry.
WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")

_DAY_PARTS = ("BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYEASTER")
_UNIT_SECONDS = {"HOURLY": 3600, "MINUTELY": 60}
_DAY_SECONDS = 86_400

Day = tuple[date, Sequence[int]]  # A date, and the seconds after its midnight at which the rule matches.


def parts_of(rule: str) -> dict[str, str]:
    return dict(part.split("=") for part in rule.replace("BYWEEKDAY", "BYDAY").split(";"))


def wall_times(parts: dict[str, str], start: datetime, since: datetime) -> Iterator[datetime]:
    """The times from `since` on that match a rule with DTSTART `start`. All are naive. UNTIL is ignored."""
    left = int(parts["COUNT"]) if "COUNT" in parts else None
    since = max(start, since)
    walk_from = since if left is None else start
    for day, seconds in _Rule(parts, start).days(walk_from.date(), since.year + SEARCHED_YEARS):
        first, end = _index_of(start, day, seconds), len(seconds)
        if left is not None:
            end = min(end, first + left)
            left -= end - first
        for index in range(_index_of(since, day, seconds), end):
            yield datetime.fromordinal(day.toordinal()) + timedelta(seconds=seconds[index])
        if left == 0:
            return


def _index_of(moment: datetime, day: date, seconds: Sequence[int]) -> int:
    """How many of a day's times are before `moment`."""
    return bisect_left(seconds, _seconds_of(moment) - day.toordinal() * _DAY_SECONDS)


def _seconds_of(moment: datetime) -> int:
    return moment.toordinal() * _DAY_SECONDS + moment.hour * 3600 + moment.minute * 60 + moment.second


class _Rule:
    def __init__(self, parts: dict[str, str], start: datetime) -> None:
        self._parts, self._start = parts, start
        self._frequency, self._interval = parts["FREQ"], int(parts.get("INTERVAL", 1))
        self._week_start = WEEKDAYS.index(parts.get("WKST", "MO"))

    def days(self, first: date, last_year: int) -> Iterator[Day]:
        """The matching days, from the period that holds `first`. A period is one step of FREQ."""
        rules = self._day_rules()
        years = range(max(1, first.year - 1), min(last_year, LAST_YEAR) + 1)
        dates = (day for year in years for day in _days_of_year(rules, year))
        if self._frequency in _UNIT_SECONDS:
            return self._within_days(day for day in dates if day >= first)
        return self._by_period(dates, self._period(first))

    def _within_days(self, dates: Iterator[date]) -> Iterator[Day]:
        unit = _UNIT_SECONDS[self._frequency]
        by_remainder = defaultdict(list)
        for second in self._times():
            by_remainder[second // unit % self._interval].append(second)
        origin = _seconds_of(self._start) // unit
        for day in dates:
            if times := by_remainder.get((origin - day.toordinal() * _DAY_SECONDS // unit) % self._interval):
                yield day, times

    def _by_period(self, dates: Iterator[date], first_period: int) -> Iterator[Day]:
        times, origin = self._times(), self._period(self._start.date())
        positions = sorted(self._numbers("BYSETPOS", ()), key=abs)
        for period, group in groupby(dates, self._period):
            if period < first_period or (period - origin) % self._interval:
                continue
            if not positions:
                yield from ((day, times) for day in group)
                continue
            days = list(group)
            size = len(days) * len(times)
            fitting = positions[: bisect_left(positions, size + 1, key=abs)]
            for index in sorted({each - 1 if each > 0 else size + each for each in fitting}):
                yield days[index // len(times)], [times[index % len(times)]]

    def _period(self, day: date) -> int:
        match self._frequency:
            case "YEARLY":
                return day.year
            case "MONTHLY":
                return day.year * 12 + day.month
            case "WEEKLY":
                return (day.toordinal() - 1 - self._week_start) // 7  # Day 1 was a Monday.
        return day.toordinal()

    def _times(self) -> list[int]:
        """The times of day. A field that the rule leaves out is DTSTART's, unless FREQ steps through it."""
        start, frequency = self._start, self._frequency
        hours = self._numbers("BYHOUR", range(24) if frequency in _UNIT_SECONDS else [start.hour])
        minutes = self._numbers("BYMINUTE", range(60) if frequency == "MINUTELY" else [start.minute])
        seconds = self._numbers("BYSECOND", [start.second])
        return [
            hour * 3600 + minute * 60 + second for hour in hours for minute in minutes for second in seconds
        ]

    def _numbers(self, name: str, default: Sequence[int]) -> Sequence[int]:
        return sorted(set(map(int, self._parts[name].split(",")))) if name in self._parts else default

    def _day_rules(self) -> tuple[str, ...]:
        """Yearly rules that together match this rule's days, whatever its INTERVAL."""
        start, frequency = self._start, self._frequency
        parts = {name: self._parts[name] for name in (*_DAY_PARTS, "BYMONTH", "WKST") if name in self._parts}
        if parts.keys().isdisjoint(_DAY_PARTS):
            if frequency == "YEARLY":
                parts.setdefault("BYMONTH", str(start.month))
            if frequency in ("YEARLY", "MONTHLY"):
                parts["BYMONTHDAY"] = str(start.day)
            elif frequency == "WEEKLY":
                parts["BYDAY"] = WEEKDAYS[start.weekday()]
        if frequency == "MONTHLY":  # With BYMONTH, `1FR` counts within each month.
            parts.setdefault("BYMONTH", ",".join(map(str, range(1, 13))))
        weekdays = parts.pop("BYDAY", ",".join(WEEKDAYS)).split(",")
        if frequency not in ("YEARLY", "MONTHLY"):
            weekdays = [day[-2:] for day in weekdays]
        plain = [day for day in weekdays if day in WEEKDAYS]
        numbered = [day for day in weekdays if day not in WEEKDAYS]
        rest = "".join(f";{name}={value}" for name, value in parts.items())
        return tuple(f"BYDAY={','.join(days)}{rest}" for days in (plain, numbered) if days)


@lru_cache(maxsize=64)
def _days_of_year(rules: tuple[str, ...], year: int) -> tuple[date, ...]:
    new_year = datetime.fromordinal(date(year, 1, 1).toordinal())
    # With this interval there is no second year for dateutil to search.
    found = (rrulestr(f"FREQ=YEARLY;INTERVAL={MAXYEAR};{rule}", dtstart=new_year) for rule in rules)
    return tuple(sorted({moment.date() for moments in found for moment in moments}))
