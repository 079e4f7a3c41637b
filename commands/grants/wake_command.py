"""`/wake`: the human's controls inside a session."""

import re
from collections.abc import Mapping
from typing import Any

from commands.arguments import checked
from commands.decide.base import Rejected, Said
from commands.feature import Action, SlashCommand
from commands.grants.reading_first import unread_text
from commands.grants.schedule_words import alarm_fields
from commands.runtime import Runtime
from eventstore.events.gate import GateDecided
from eventstore.events.wakes import NoticeDelivered, WakeRefused
from projections.folds.sessions import Session
from projections.language import _
from projections.views.replay.why import why, why_text
from projections.views.service.status import status
from projections.views.service.status_text import status_text

# Each verb is the action of that name. Bare words fill these fields in order; any field takes NAME=VALUE.
_VERBS = {
    "grant": ("tools",),
    "confirm": ("grant",),
    "renew": ("grant", "days"),
    "move": ("grant",),
    "revoke": ("grant",),
    "pause": (),
    "resume": (),
    "continue": ("position",),
    "approve": ("approval",),
    "reject": ("approval",),
    "trust": ("digest",),
    "ack": ("notice",),
    "run": ("trigger",),
    "cancel": ("trigger",),
    "undo": ("turn",),
    "panel": (),
}
_ALARM_VERBS = ("every", "in", "at")
_HINT = "|".join(["status", *_ALARM_VERBS, *_VERBS, "why", "help"])
# Only double quotes group words, since apostrophes and backslashes occur in paths.
_WORD = re.compile(r'(?:"[^"]*"|\S)+')


def wake_command(runtime: Runtime, actions: Mapping[str, Action[Any]]) -> SlashCommand:
    async def run(session: Session, said: Said, words: list[str]) -> str:
        verb, *rest = words or ["status"]
        zone = runtime.policy.time_zone
        if verb == "status":
            return status_text(status(runtime.log, runtime.state, runtime.now(), session.root), zone)
        if verb == "why":
            return why_text(why(runtime.log, _position_meant(runtime, session, rest), zone), zone)
        if verb == "help":
            return _usage()
        if verb in _ALARM_VERBS:
            # `words` has lost the prompt's spacing and line breaks.
            typed, add = said.text.removeprefix("/wake").partition(verb)[2], actions["alarm"]
            fields = alarm_fields(verb, typed, add.request.__struct_fields__) | {"session": session.root}
            return (await add.run(said, checked(_with_lists(fields), add.request))).text
        if verb not in _VERBS or verb not in actions:
            raise Rejected(
                _("There is no `/wake {verb}`. Use one of: {verbs}.").format(verb=verb, verbs=_HINT)
            )
        rest = [word.replace('"', "") for word in _WORD.findall(said.text.partition(" ")[2])[1:]]
        fields = _fields(verb, rest, session)
        code = str(fields.pop("read", "")) if verb == "confirm" else ""
        request = checked(fields, actions[verb].request)
        if verb == "confirm" and (unread := unread_text(runtime, request.grant, session.root, code)):
            return unread
        return (await actions[verb].run(said, request)).text

    return SlashCommand("wake", _("See and control what may wake this session"), _HINT, run)


def _usage() -> str:
    lines = {
        "status": _("what may wake this session, and what waits for you"),
        'every 30m|"0 9 * * 1-5" [tools=coding] PROMPT': _("wake it with this prompt, again and again"),
        "in 2h|at 2027-01-31T17:00 PROMPT": _("wake it with this prompt once"),
        "run t1": _("run an alarm now, and keep its schedule"),
        "grant coding days=3 wakes=20": _("let it set its own alarms, with these tools and limits"),
        "grant coding usd=5 steps=200 branches=fix/*": _("also bound its money, each wake, and its pushes"),
        "continue": _("let work that a limit stopped go on"),
        "confirm g1": _("accept the terms that the agent proposed"),
        "renew g1 days=30": _("give a grant a fresh budget and expiry"),
        "move g1": _("bring a grant and its triggers here from another session"),
        "revoke [g1]": _("end one grant, or all of this session's"),
        "cancel t1": _("remove an alarm or a watch"),
        "approve|reject a1 a2|all": _("let a denied call through once, or turn it down"),
        "approve a1 always=session|project": _("also allow it from now on, until `/wake revoke p1`"),
        "trust": _("see what the project's .wakeledger.toml relaxes, and let that apply"),
        "pause|resume [all]": _("hold all unattended work, or let it go on"),
        "ack": _("mark woken turns as seen"),
        "undo [POSITION] [from=03:00]": _("preview taking back the last turn's changes to files"),
        "why [POSITION]": _("trace the latest wake back to your words"),
        "panel": _("get a link to the panel"),
    }
    return "\n".join(f"/wake {usage}: {meaning}" for usage, meaning in lines.items())


def _fields(verb: str, words: list[str], session: Session) -> dict[str, Any]:
    if verb in ("pause", "resume") and words == ["all"]:
        return {}
    bare = [word.removeprefix("#") for word in words if "=" not in word]  # Positions are shown as #17.
    if verb in ("approve", "reject") and bare:
        # As on the command line, `a1, a2` and `--all` will do too.
        ids = ["all" if id == "--all" else id for word in bare for id in word.split(",") if id]
        named = {"all": "all" in ids, "approvals": [id for id in ids if id != "all"]}
        return _fields(verb, [word for word in words if "=" in word], session) | named
    is_no_position = _VERBS[verb] in (("turn",), ("position",)) and not all(map(str.isdecimal, bare))
    if is_no_position or len(bare) > len(_VERBS[verb]):
        raise Rejected(
            _(
                '`/wake {verb}` does not take {word!r}. Write options as NAME=VALUE or NAME="TWO WORDS".'
            ).format(verb=verb, word=bare[-1])
        )
    fields: dict[str, Any] = {"session": session.root, **dict(zip(_VERBS[verb], bare, strict=False))}
    for name, _equals, value in (word.partition("=") for word in words if "=" in word):
        fields[name.replace("-", "_")] = value.removeprefix("$") if name == "usd" else value
    return _with_lists(fields)


def _with_lists(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.split(",") if name.endswith(("tools", "branches", "overwrite")) else value
        for name, value in fields.items()
    }


def _position_meant(runtime: Runtime, session: Session, words: list[str]) -> int:
    """The position that the user named, or else the session's latest wake or refusal, or its latest call."""
    if words:
        if len(words) > 1 or not (words[0].isdecimal() and len(words[0]) < 19):
            raise Rejected(_("position: give one number, as `/wake status` shows them."))
        return int(words[0])
    for types in ([NoticeDelivered.type, WakeRefused.type], [GateDecided.type]):
        for record in runtime.log.read(session=session.id, types=types, newest_first=True, limit=1):
            return record.position
    raise Rejected(_("Nothing has woken this session, and it has called no tool."))
