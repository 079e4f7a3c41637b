"""Reading `config.toml`. This is the only module here that imports the subjects whose checks it runs."""

import re
import tomllib
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import tzlocal

from commands.config.checking import Checker, Mistake, backslash_advice, suggestion
from commands.config.settings import Settings
from commands.decide.base import Rejected
from commands.decide.schedules import zone_named
from commands.gate.shell import check_rules
from projections.language import _


class BadConfig(Rejected):
    pass


def read_settings(file: Path, *, required: bool = False) -> Settings:
    try:
        text = file.read_text(encoding="utf-8-sig") if required or file.exists() else ""
        return _settings_in(text)
    except (OSError, ValueError, RecursionError) as error:
        raise BadConfig(f"{file}: {problem_with(error)}") from None


def problem_with(error: Exception) -> str:
    """Why a file of settings could not be used, in the user's language."""
    match error:
        case UnicodeError():
            return _("The file is not UTF-8. Save it as UTF-8.")
        case OSError():
            return _("The file cannot be read: {cause}.").format(cause=error.strerror)
        case RecursionError():
            return _("Its arrays or tables are nested too deeply.")
    return str(error)


def table_in(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(_syntax_problem(text, str(error))) from None


def _settings_in(text: str) -> Settings:
    table = table_in(text)
    if table.get("time_zone", "") in ("", "localtime"):  # A link to the machine's zone, and no name for it.
        table["time_zone"] = tzlocal.get_localzone_name() or "UTC"
    settings: Settings = Checker(Settings).checked(table)
    try:
        zone_named(settings.time_zone)
    except Rejected as error:
        raise ValueError(
            f"{error} {suggestion(settings.time_zone, sorted(available_timezones()))}".strip()
        ) from None
    try:
        check_rules(settings.shell)
    except ValueError as error:
        raise Mistake("shell", str(error)) from None
    return settings


def _syntax_problem(text: str, complaint: str) -> str:
    """Name the line and its likely mistake. The line itself is not repeated, since it may hold a password."""
    lines = text.rstrip("\n").split("\n")
    place = re.search(r"at line (\d+)", complaint)
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line = lines[number - 1]
    if complaint.startswith(("Cannot overwrite", "Cannot declare", "Cannot redefine", "Duplicate")):
        advice = _("It sets a key or opens a table that the file has already. Keep only one of the two.")
    elif re.search(r'"[^"]*\\', line):
        advice = backslash_advice()
    elif odd := re.search("[“”‘’＝，：＃【】［］\u3000\u00a0\u200b\ufeff]", line):
        advice = _(
            "It holds the character {character} (U+{code:04X}). Use plain ASCII punctuation and spaces."
        )
        advice = advice.format(character=odd[0], code=ord(odd[0]))
    else:
        advice = _(
            'Write [table] or key = value, with "text" in quotes, true or false in lower case, '
            "and every quote and bracket closed."
        )
    return _("Line {number} is not valid TOML. {advice}").format(number=number, advice=advice)
