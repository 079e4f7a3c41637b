"""Reading `/wake every 30m PROMPT` and its like into the fields of the action `alarm`."""

import re
from collections.abc import Collection

from commands.decide.base import Rejected
from eventstore.events.base import SECOND
from projections.language import _
from projections.moments import parse_span

# A phone or an input method may turn the quotes round a cron expression into curly ones.
_WHEN = re.compile(r"""\s*(?:["'“‘]([^"'”’]*)["'”’]|(\d+ [A-Za-z]+\b|\S+))""")
_OPTION = re.compile(r"\s+([a-z_-]+)=(\S+)")


def seconds_in(span: str) -> int:
    if not (length := parse_span(span)):
        raise Rejected(_("{text!r} is not a length of time. Write it like 30m, 2h or 1d.").format(text=span))
    return max(1, round(length / SECOND))


def alarm_fields(verb: str, typed: str, options: Collection[str]) -> dict[str, object]:
    """`typed` is what follows the verb: when, any of `options` as NAME=VALUE, and the prompt as written."""
    fields: dict[str, object] = {}
    if written := _WHEN.match(typed):
        fields, end = _schedule(verb, written[2] or written[1]), written.end()
        while (option := _OPTION.match(typed, end)) and (name := option[1].replace("-", "_")) in options:
            fields[name], end = option[2], option.end()
        fields["note"] = typed[end:].strip()
    if not fields.get("note"):
        raise Rejected(_("Say when, and then the prompt: `/wake every 30m Check the build`."))
    return fields


def _schedule(verb: str, when: str) -> dict[str, object]:
    if verb == "at":
        return {"at": when}
    if verb == "in":
        return {"after_seconds": seconds_in(when)}
    if "FREQ=" in when.upper():
        return {"rrule": when}
    if when.startswith("@") or len(when.split()) > 2:
        return {"cron": when}
    if parse_span(when) is None:
        problem = _('{text!r} is not a schedule. Write it like 30m, or as cron in quotes: "0 9 * * 1-5".')
        raise Rejected(problem.format(text=when))
    return {"every_seconds": seconds_in(when)}
