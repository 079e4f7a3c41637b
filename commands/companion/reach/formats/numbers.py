"""Shows a spreadsheet's number with what its format adds: a date, a percent sign, leading zeros or a unit.

A value is never rounded, and a date is always in ISO form, so that neither can be misread.
"""

import re
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import compress
from operator import eq, ge, gt, le, lt, ne

from openpyxl.styles.numbers import is_timedelta_format
from openpyxl.utils.datetime import from_excel

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*!].|General|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_DATE_LETTERS = set("dmyhsaeg")  # In East Asian formats, aaaa is the weekday and ggge the year of an era.
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<=": le, ">=": ge, "<>": ne, "<": lt, ">": gt, "=": eq}
LONGEST_SUM_DAYS = 366
LAST_DATE = 2_958_466  # The end of the year 9999.


def shown_number(number: float, code: str, epoch: datetime) -> str:
    exact = Decimal(f"{number:.15g}" if isinstance(number, float) else number)  # Excel keeps 15 digits.
    plain = f"{exact:f}" if abs(exact.adjusted()) < 20 else str(exact)
    tokens = _section(number, code)
    if is_timedelta_format(code) and abs(number) < LAST_DATE:
        return shown_time(timedelta(days=number))
    if _is_date(tokens) and 0 <= number < LAST_DATE:
        # A sum of hours that is shown as a time of day would otherwise be a date in January 1900.
        hours = 1 <= number < LONGEST_SUM_DAYS and re.fullmatch(r"h+:mm(:ss)?", "".join(tokens))
        return shown_time(timedelta(days=number) if hours else from_excel(number, epoch))
    places = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() == "general"]
    if not places:
        word = "".join(map(_literal, tokens)).strip()
        return f"{plain} ({word})" if any(map(str.isalpha, word)) and not _is_date(tokens) else plain
    # A format that scales the value would put the wrong unit beside the exact value.
    if re.search(r"[0#?],+(?![0#?,])|[0#][\\!]\.|[eE][-+]|[?#0]/", "".join(tokens)):
        return plain
    before, after = ("".join(map(_literal, part)) for part in (tokens[: places[0]], tokens[places[-1] + 1 :]))
    size = (abs(exact) * 100).normalize() if "%" in tokens else abs(exact)
    digits = _filled(size, tokens[places[0] : places[-1] + 1])
    if exact <= 0:  # One minus sign stands for the format's own sign or brackets. A zero's dash is left out.
        if "(" in before and ")" in after:
            before, after = before.replace("(", ""), after.replace(")", "")
        before, after = "-" * (exact < 0) + before.replace("-", "").lstrip(), after.rstrip("- ")
    return f"{before.lstrip()}{digits}{after.rstrip()}"


def _section(number: float, code: str) -> list[str]:
    """The tokens of the part of a format that applies: by its conditions, or else by the number's sign."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    conditions = [next(filter(None, map(_CONDITION.fullmatch, each)), None) for each in sections]
    if any(conditions):
        met = (not each or _COMPARISONS[each[1]](number, float(each[2])) for each in conditions)
        return next(compress(sections, met), ["General"])
    at = 1 if number < 0 else 2 if number == 0 else 0
    return sections[at] if at < len(sections) and "@" not in sections[at] else sections[0]


def _is_date(tokens: list[str]) -> bool:
    """Beside a digit's place, letters are a unit, as in `0.0 m` and `USD 0`, unless as in `mm:ss.0`."""
    bare = "".join(
        token if len(token) == 1 else "0" * (token.lower() == "general") for token in tokens
    ).lower()
    if any(digit in bare for digit in _DIGITS):
        return bool(re.match(r"[^0#?]*(yy|[hm]:|ss\.)", bare))
    return not _DATE_LETTERS.isdisjoint(bare)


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
