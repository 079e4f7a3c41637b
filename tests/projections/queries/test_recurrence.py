"""Our walk through an RRULE against dateutil's, on the rules that dateutil gets right."""

import random
from datetime import datetime, timedelta
from itertools import islice

from dateutil.rrule import rrulestr

from projections.queries.recurrence import parts_of, wall_times

DAYS = {
    "MINUTELY": ["", "BYDAY=MO,SA", "BYMONTHDAY=1,15,-1"],
    "HOURLY": ["", "BYDAY=TU", "BYMONTH=3,4"],
    "DAILY": ["", "BYDAY=MO,FR", "BYMONTH=1,12", "BYMONTHDAY=-2,13", "BYSETPOS=-1"],
    "WEEKLY": ["", "BYDAY=SU,TU", "BYDAY=SU,TU;WKST=SU", "BYMONTH=2"],
    "MONTHLY": ["", "BYDAY=2TU,-1FR", "BYDAY=FR;BYMONTHDAY=13", "BYDAY=MO,TU,WE;BYSETPOS=1,-2"],
    "YEARLY": ["", "BYMONTH=6,7", "BYDAY=20MO", "BYWEEKNO=1,-1;BYDAY=MO", "BYYEARDAY=100,-1", "BYEASTER=-2"],
}


def test_random_rules_match_the_times_that_dateutil_finds():
    chance = random.Random(0)
    for _ in range(200):
        frequency = chance.choice(list(DAYS))
        written = [
            f"FREQ={frequency}",
            chance.choice(DAYS[frequency]),
            chance.choice(["", "INTERVAL=11" if frequency in ("MINUTELY", "HOURLY") else "INTERVAL=2"]),
            chance.choice(["", "BYHOUR=0,9,23"]),
            chance.choice(["", "BYMINUTE=5,59"]),
            chance.choice(["", "BYSECOND=0,30"]),
            chance.choice(["", "COUNT=9"]),
        ]
        rule = ";".join(filter(None, written))
        start = datetime.fromisoformat("2026-01-01") + timedelta(seconds=chance.randrange(10**8))
        expected = list(islice(rrulestr(rule, dtstart=start), 12))
        assert list(islice(wall_times(parts_of(rule), start, start), 12)) == expected, (rule, start)
        later = wall_times(parts_of(rule), start, expected[4] + timedelta(seconds=1))
        assert list(islice(later, 7)) == expected[5:], (rule, start)
