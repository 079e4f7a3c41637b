"""Schedules, through `alarm preview`: mostly the days on which clocks change."""

from datetime import datetime, timedelta
from itertools import pairwise

import pytest
from click.testing import CliRunner

from commands.cli import main

LOS_ANGELES, NEW_YORK = "America/Los_Angeles", "America/New_York"


def run(kind, rule, zone, after, count):
    return CliRunner().invoke(
        main, ["alarm", "preview", kind, rule, "--tz", zone, "--after", after, "-n", count]
    )


def preview(kind, rule, zone, after, count):
    result = run(kind, rule, zone, after, count)
    assert result.exit_code == 0, result.output
    return [line.removesuffix(":00Z") for line in result.stdout.splitlines()]


def daily(hour, minute):
    rules = [("--cron", f"{minute} {hour} * * *"), ("--rrule", f"FREQ=DAILY;BYHOUR={hour};BYMINUTE={minute}")]
    return pytest.mark.parametrize(("kind", "rule"), rules)


@daily(21, 30)
def test_an_evening_alarm_keeps_its_wall_time_when_the_clocks_go_back(kind, rule):
    assert preview(kind, rule, LOS_ANGELES, "2026-10-31T12:00Z", 2) == [
        "2026-11-01T04:30",
        "2026-11-02T05:30",
    ]


@daily(1, 30)
def test_a_repeated_wall_time_fires_once(kind, rule):
    assert preview(kind, rule, LOS_ANGELES, "2026-10-31T12:00Z", 2) == [
        "2026-11-01T08:30",
        "2026-11-02T09:30",
    ]
    assert preview(kind, rule, LOS_ANGELES, "2026-11-01T09:10Z", 1) == ["2026-11-02T09:30"]


@pytest.mark.parametrize("zone", [NEW_YORK, "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize(
    ("kind", "rule"), [("--cron", "0 0 * * *"), ("--cron", "30 2 * * *"), ("--rrule", "FREQ=DAILY;BYHOUR=2")]
)
def test_a_daily_alarm_skips_and_doubles_no_day_of_the_year(kind, rule, zone):
    times = [datetime.fromisoformat(time) for time in preview(kind, rule, zone, "2026-01-01T00:00", 365)]

    assert all(abs(b - a - timedelta(days=1)) <= timedelta(hours=1) for a, b in pairwise(times))
    assert times[-1] - times[0] == timedelta(days=364)


def test_weekdays_are_those_of_the_zone():
    times = preview("--cron", "10 4 * * 1-5", "Asia/Singapore", "2026-05-30T00:00Z", 6)

    assert (times[0], times[4], times[5]) == ("2026-05-31T20:10", "2026-06-04T20:10", "2026-06-07T20:10")


@pytest.mark.parametrize(
    ("rule", "times"),
    [
        ("FREQ=DAILY;COUNT=1", ["2026-06-02T01:30"]),
        ("RRULE:FREQ=DAILY;BYHOUR=9;COUNT=1", ["2026-06-02T01:00"]),
        ("freq=daily;byhour=10;until=20260602", ["2026-06-01T02:00", "2026-06-02T02:00"]),
        ("DTSTART;TZID=Europe/Berlin:20260701T080000\r\nRRULE:FREQ=WEEKLY;COUNT=1", ["2026-07-01T06:00"]),
        (
            "DTSTART:20160101T000000Z\nRRULE:FREQ=MINUTELY;INTERVAL=45;UNTIL=20260601T030000Z",
            ["2026-06-01T02:15", "2026-06-01T03:00"],
        ),
    ],
)
def test_a_rule_ends_where_it_says(rule, times):
    assert preview("--rrule", rule, "Asia/Shanghai", "2026-06-01T09:30", 5) == times


@pytest.mark.parametrize(
    ("kind", "rule", "days"),
    [
        ("--rrule", "FREQ=MONTHLY;BYDAY=MO,1FR;BYHOUR=9", ["2026-06-05", "2026-06-08", "2026-06-15"]),
        ("--rrule", "FREQ=WEEKLY;BYDAY=MO,TU,WE;BYSETPOS=2", ["2026-06-02", "2026-06-09", "2026-06-16"]),
        (
            "--rrule",
            "FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=29;BYHOUR=23;BYMINUTE=59",
            ["2028-02-29", "2032-02-29", "2036-02-29"],
        ),
        ("--rrule", "DTSTART:00010101T090000\nFREQ=MONTHLY", ["2026-07-01", "2026-08-01", "2026-09-01"]),
        ("--rrule", "FREQ=DAILY;INTERVAL=14;BYDAY=TU", ["2026-06-02", "2026-06-16", "2026-06-30"]),
        ("--rrule", "FREQ=HOURLY;INTERVAL=2;BYHOUR=9,13", ["2026-06-01", "2026-06-02", "2026-06-02"]),
        ("--cron", "0 9 * * sat-sun", ["2026-06-06", "2026-06-07", "2026-06-13"]),
        ("--cron", "0 9 * * SAT-1", ["2026-06-06", "2026-06-07", "2026-06-08"]),
        ("--cron", "0 9 1 dec-jan *", ["2026-12-01", "2027-01-01", "2027-12-01"]),
        ("--cron", "0 23-00 * * *", ["2026-06-01", "2026-06-02", "2026-06-02"]),
    ],
)
def test_an_unusual_schedule_fires_on_the_days_that_it_names(kind, rule, days):
    a_monday = "2026-06-01T12:00"
    assert [time[:10] for time in preview(kind, rule, "UTC", a_monday, 3)] == days


@pytest.mark.parametrize(
    ("kind", "rule", "message"),
    [
        ("--cron", "0 0 30 2 *", "can never fire"),
        ("--cron", "* * * * * *", "five fields"),
        ("--rrule", "FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=30", "would never fire"),
        ("--rrule", "FREQ=DAILY;UNTIL=20200101", "would never fire"),
        ("--rrule", "FREQ=DAILY;INTERVAL=0", "INTERVAL run from 1"),
        ("--rrule", "FREQ=DAILY;BYHOUR=25", "not a valid rule"),
        ("--rrule", "FREQ=FORTNIGHTLY", "not a valid rule"),
        ("--rrule", "FREQ=MONTHLY;BYMONTHDAY=0", "BYMONTHDAY counts from 1 to 31"),
        ("--rrule", "FREQ=YEARLY;BYYEARDAY=0", "BYYEARDAY counts from 1"),
        ("--rrule", "FREQ=YEARLY;BYMONTH=0", "BYMONTH runs from 1 to 12"),
        ("--rrule", "FREQ=MONTHLY;BYDAY=6FR", "BYDAY counts from 1 to 5"),
        ("--rrule", "FREQ=WEEKLY;BYDAY=1FR", "BYDAY=1FR needs a FREQ of MONTHLY"),
        ("--rrule", "FREQ=WEEKLY;BYDAY=MO;BYDAY=TU", "given twice"),
        ("--rrule", "FREQ=WEEKLY;BYDAYS=MO", "no part BYDAYS"),
        ("--rrule", "FREQ=DAILY;BYSETPOS=2", "would never fire"),
        ("--rrule", "DTSTART:20260101T000000\nFREQ=MINUTELY;INTERVAL=1440;BYHOUR=5", "would never fire"),
        ("--rrule", "DTSTART:00010101T000000\nFREQ=DAILY;COUNT=5", "DTSTART must be in the last 50 years"),
        ("--cron", "0 0 * * fri-mon/2", "Bad day-of-week"),
        ("--rrule", "every day", "write one rule"),
        ("--rrule", "DTSTART;TZID=Nowhere:20270101T000000\nFREQ=DAILY", "'Nowhere' is not a time zone"),
    ],
)
def test_a_schedule_that_cannot_fire_is_refused_with_the_cause(kind, rule, message):
    result = run(kind, rule, "UTC", "2026-06-01T00:00", 1)

    assert result.exit_code == 2 and message in result.stderr
