"""Checking the parts of an RRULE, so that a wrong one is refused by name and never read as something else."""

import re

from projections.language import _
from projections.queries.recurrence import WEEKDAYS

MAX_RULE_COUNT = 10_000

_FREQUENCIES = ("MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
_RANGES = {
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTH": (1, 12),
    "BYEASTER": (-80, 240),  # Days after Easter, within the same year.
}
# These count from 1, or backwards from -1.
_ORDINALS = {"BYMONTHDAY": 31, "BYYEARDAY": 366, "BYWEEKNO": 53, "BYSETPOS": 366}
_WEEKDAY = re.compile(rf"([-+]?\d+)?(?:{'|'.join(WEEKDAYS)})")


def check_parts(parts: dict[str, str]) -> None:
    """Raise ValueError for the first part that is wrong."""
    frequency = parts["FREQ"]
    if frequency == "SECONDLY":
        raise ValueError(_("the finest FREQ is MINUTELY"))
    if "BYSETPOS" in parts and frequency in ("MINUTELY", "HOURLY"):
        raise ValueError(_("BYSETPOS needs a FREQ of DAILY or longer"))
    for name, value in parts.items():
        if name in ("FREQ", "WKST"):
            choices = _FREQUENCIES if name == "FREQ" else WEEKDAYS
            if value not in choices:
                raise ValueError(
                    _("{part} is one of {choices}").format(part=name, choices=", ".join(choices))
                )
        elif name in ("COUNT", "INTERVAL"):
            if not _within(value, 1, MAX_RULE_COUNT):
                raise ValueError(_("COUNT and INTERVAL run from 1 to {most}").format(most=MAX_RULE_COUNT))
        elif name != "UNTIL":
            for item in value.split(","):
                _check_item(name, item, parts)


def _check_item(name: str, item: str, parts: dict[str, str]) -> None:
    if name in _RANGES:
        least, most = _RANGES[name]
        if not _within(item, least, most):
            raise ValueError(
                _("{part} runs from {least} to {most}").format(part=name, least=least, most=most)
            )
    elif name in _ORDINALS:
        _check_ordinal(name, item, _ORDINALS[name])
    elif name != "BYDAY":
        raise ValueError(_("a rule has no part {part}").format(part=name))
    elif not (weekday := _WEEKDAY.fullmatch(item)):
        raise ValueError(_("{part} is one of {choices}").format(part=name, choices=", ".join(WEEKDAYS)))
    elif weekday[1]:
        if parts["FREQ"] not in ("MONTHLY", "YEARLY"):
            raise ValueError(_("BYDAY={day} needs a FREQ of MONTHLY or YEARLY").format(day=item))
        _check_ordinal(name, weekday[1], 5 if parts["FREQ"] == "MONTHLY" or "BYMONTH" in parts else 53)


def _check_ordinal(name: str, item: str, most: int) -> None:
    if not (_within(item, 1, most) or _within(item, -most, -1)):
        raise ValueError(_("{part} counts from 1 to {most}, or back from -1").format(part=name, most=most))


def _within(text: str, least: int, most: int) -> bool:
    return re.fullmatch(r"[-+]?\d{1,9}", text) is not None and least <= int(text) <= most
