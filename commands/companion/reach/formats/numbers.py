"""Shows a spreadsheet's number with what its format adds: a date, a percent sign, leading zeros or a unit.

A value is never rounded, and a date is always in ISO form, so that neither can be misread.
"""

import re
from datetime import datetime, time, timedelta
from decimal import Decimal

from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import from_excel

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*!].|General|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_DATE_LETTERS = set("dmyhs")
LAST_DATE = 2_958_466  # The end of the year 9999.


def shown_number(number: float, code: str, epoch: datetime) -> str:
    exact = Decimal(f"{number:.15g}" if isinstance(number, float) else number)  # Excel keeps 15 digits.
    tokens = _TOKEN.findall(code)
    first = tokens[: tokens.index(";")] if ";" in tokens else tokens
    if is_timedelta_format(code) and abs(number) < LAST_DATE:
        return shown_time(timedelta(days=number))
    if _DATE_LETTERS.intersection(map(str.lower, first)) and 0 <= number < LAST_DATE:
        return shown_time(from_excel(number, epoch))
    if "%" in first:
        return f"{(exact * 100).normalize():f}%"
    places = [at for at, token in enumerate(first) if token in _DIGITS or token.lower() == "general"]
    # A format that scales the value or has conditions would put the wrong unit beside the exact value.
    if not places or re.search(r"[0#?],+(?![0#?,])|[0#][\\!]\.|\[[<>=]|[eE][-+]|[?#0]/", code):
        return f"{exact:f}" if abs(exact.adjusted()) < 20 else str(exact)
    before, after = ("".join(map(_literal, part)) for part in (first[: places[0]], first[places[-1] + 1 :]))
    digits = _filled(abs(exact), first[places[0] : places[-1] + 1])
    return f"{'-' if exact < 0 else ''}{before.lstrip()}{digits}{after.rstrip()}"


def shown_time(moment: datetime | time | timedelta) -> str:
    if isinstance(moment, timedelta):
        minutes, seconds = divmod(round(abs(moment.total_seconds()), 3), 60)
        sign = "-" if moment < timedelta() else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:02g}"
    return str(moment).removesuffix(" 00:00:00")


def _filled(number: Decimal, places: list[str]) -> str:
    """Put a number into a pattern such as 00000-0000, from the right."""
    whole, point, fraction = f"{number:f}".partition(".")
    pattern = places[: places.index(".")] if "." in places else places
    text = ""
    for token in reversed(pattern):
        if token in _DIGITS:
            text, whole = (whole[-1:] or ("0" if token == "0" else "")) + text, whole[:-1]
        else:
            text = _literal(token) + text
    return whole + text + point + fraction


def _literal(token: str) -> str:
    """The text that one token of a format prints. Padding, colours and separators print nothing here."""
    if currency := re.fullmatch(r"\[\$([^-\]]*).*\]", token):
        return currency[1]
    if token[0] in '"\\!':
        return token[1:].removesuffix('"')
    return "" if token[0] in "[_*,.@" or token.lower() == "general" else token
