"""Small pieces of wording that the views share."""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from eventstore.events.base import DAY, HOUR, MINUTE, SECOND
from eventstore.events.grants import Terms
from eventstore.events.wakes import WakeRefused, Withdrawal
from projections.folds.state import State
from projections.language import _, ngettext
from projections.queries.schedules import to_datetime

Text = Mapping[str, str | None]

# Control codes, which a terminal would obey, and the marks that reorder or hide text.
UNPRINTABLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"

# The arguments that hold what a call would run or touch, and those that hold only the model's account of it.
MAIN_ARGUMENTS = ("command", "cmd", "code", "script", "input", "file_path", "path", "url", "text")
CLAIMS = ("description", "justification")


def printable(text: str) -> str:
    """Escape the characters that could control a terminal or hide text. Newlines and tabs stay."""
    return UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def excerpt(text: str | None, most: int = 120) -> str:
    """Shorten a text to one line. None stands for text that was erased."""
    if text is None:
        return _("[erased]")
    line = " ".join(text.split())
    return printable(line if len(line) <= most else f"{line[: most - 1]}…")


def quoted(text: str | None, most: int = 120) -> str:
    return excerpt(text) if text is None else f"“{excerpt(text, most)}”"


def untrusted(value: object) -> str:
    """Encode a third party's value as JSON in printable ASCII, so that it cannot close an <untrusted> tag."""
    escaped = json.dumps(value, separators=(",", ":"))
    return re.sub("[<>\x7f]", lambda found: f"\\u{ord(found[0]):04x}", escaped)


def visible(text: str) -> str:
    """Like `printable`, and also escape what shows as nothing, or as a space without being one."""

    def shown(found: re.Match[str]) -> str:
        hidden = unicodedata.category(found[0]) in ("Cf", "Zs") or found[0] in _BLANK_LETTERS
        return found[0].encode("unicode_escape").decode() if hidden else found[0]

    return re.sub(r"[^\0-\x7f]", shown, printable(text))


def argument_fields(arguments: str) -> dict[str, Any] | None:
    """A call's arguments by name. Masking a secret, or cutting a long text, can leave them unparsable."""
    try:
        parsed = json.loads(arguments)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


def call_summary(tool: str, arguments: str | None, most: int = 120) -> str:
    """A call on one line: its tool, and the exact start of the argument that says most about what it does."""
    if arguments is None:
        return f"{excerpt(tool)} {excerpt(None)}"
    fields = argument_fields(arguments) or {}
    telling = (fields.get(name) for name in (*MAIN_ARGUMENTS, "note", "query", "prompt"))
    text = next((value for value in telling if isinstance(value, str)), arguments)
    line = visible(text[:most]).replace("\n", "⏎")
    if len(text) <= most:
        return f"{excerpt(tool)} “{line}”"
    return f"{excerpt(tool)} “{line}…” {_('({n} more characters)').format(n=len(text) - most)}"


def zone_of(state: State, node: str | None = None) -> str:
    return state.policy(node or next(iter(state.nodes), "")).time_zone


def when(instant: int, zone: str) -> str:
    return to_datetime(instant, zone).strftime("%Y-%m-%d %H:%M %Z")


def span(length: int) -> str:
    if length % DAY == 0:
        return ngettext("{n} day", "{n} days", length // DAY).format(n=length // DAY)
    if length % HOUR == 0:
        return ngettext("{n} hour", "{n} hours", length // HOUR).format(n=length // HOUR)
    if length % MINUTE == 0:
        return ngettext("{n} minute", "{n} minutes", length // MINUTE).format(n=length // MINUTE)
    return _("{n:g} s").format(n=length / SECOND)


def wakes(count: int) -> str:
    return ngettext("{n} wake", "{n} wakes", count).format(n=count)


def terms_phrase(terms: Terms, zone: str) -> str:
    """A grant's terms in words. None is left out, since this text is what a human confirms."""
    parts = []
    if terms.tools or not terms.led_tools:  # "None" would be misread on a watch's grant that has a shell.
        parts.append(_("tools: {names}").format(names=", ".join(terms.tools) or _("none")))
    if terms.led_tools:
        parts.append(
            _("tools when strangers' text woke it: {names}").format(names=", ".join(terms.led_tools))
        )
    if terms.wakes is not None:
        parts.append(_("{wakes} in all").format(wakes=wakes(terms.wakes)))
    if terms.wakes_per_day:
        parts.append(_("at most {wakes} a day").format(wakes=wakes(terms.wakes_per_day)))
    if terms.min_interval:
        parts.append(_("at least {span} apart").format(span=span(terms.min_interval)))
    if quiet := terms.quiet:
        start, end = (
            f"{minute // 60:02}:{minute % 60:02}" for minute in (quiet.start_minute, quiet.end_minute)
        )
        parts.append(_("quiet from {start} to {end} {zone}").format(start=start, end=end, zone=quiet.zone))
    if terms.replies:
        parts.append(_("up to {n} unsigned replies in its room").format(n=terms.replies))
    if terms.usd:
        parts.append(_("at most ${usd:g} in all").format(usd=terms.usd))
    per_wake = {
        _("model requests per wake: {n}"): terms.steps,
        _("minutes per wake: {n}"): terms.minutes,
        _("subagents per wake: {n}"): terms.subagents,
    }
    parts += [wording.format(n=most) for wording, most in per_wake.items() if most is not None]
    if terms.branches:
        wording = _("may push to {names}, even after reading untrusted text; other pushes and merges ask")
        parts.append(wording.format(names=", ".join(terms.branches)))
    parts.append(_("follow-on turns per wake: {n}").format(n=terms.follow_on_turns))
    if terms.standing:
        parts.append(_("may set its own alarms"))
    parts.append(_("until {time}").format(time=when(terms.expires, zone)))
    return printable("; ".join(parts))


def grant_sentence(id: str, terms: Terms, zone: str) -> str:
    return _("Grant {id}: {terms}.").format(id=id, terms=terms_phrase(terms, zone))


def wakes_left_clause(left: int | None) -> str:
    return "" if left is None else _(", {wakes} left").format(wakes=wakes(left))


def reason_phrase(reason: Withdrawal) -> str:
    return {
        "no_grant": _("no grant covers it"),
        "grant_expired": _("its grant has expired"),
        "grant_revoked": _("its grant was revoked"),
        "budget_exhausted": _("its grant has no wakes left"),
        "target_gone": _("its session was removed or archived"),
        "too_late": _("it is past its grace period"),
        "paused": _("wakes are paused"),
        "quiet_hours": _("these are quiet hours"),
        "rate_limited": _("it would come too soon after earlier wakes"),
        "failing": _("the last woken turns all failed"),
        "usd_spent": _("its grant has no money left"),
        "day_spent": _("unattended work has used up unattended.usd_per_day"),
        "trigger_changed": _("its trigger was changed or cancelled"),
        "turn_ended": _("the turn ended before the notice was delivered"),
        "undeliverable": _("the host never accepted the notice"),
    }[reason]


def remedy_phrase(remedy: str, grant: str, retry: str = "") -> str:
    return {
        "renew": _("Renew it with `/wake renew {grant}`."),
        "move": _("Run `/wake move {grant}` in another session."),
        "reschedule": _("It will be mentioned in the user's next turn."),
        "resume": _("Run `/wake resume`."),
        "wait": _("It is tried again at {time}."),
    }[remedy].format(grant=grant, time=retry)


def refusal_phrase(refused: WakeRefused, zone: str) -> str:
    remedy = remedy_phrase(refused.remedy, refused.grant, when(refused.retry_at or 0, zone))
    reasons = ", ".join(map(reason_phrase, refused.reasons))
    return _("{reasons}. {remedy}").format(reasons=reasons, remedy=remedy)
