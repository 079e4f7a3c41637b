"""Showing what humans have taught the gate, the team rules that it has met, and what it only watched."""

import json
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from eventstore.events.gate import GateDecided
from eventstore.log import Log
from projections.folds.state import State
from projections.folds.teaching import Lesson
from projections.language import _
from projections.queries.schedules import to_datetime
from projections.queries.teaching import trust_in
from projections.views.gate.team_file import TEAM_FILE, relaxation_lines
from projections.views.phrases import call_summary, excerpt


class LessonStatus(Struct):
    id: str
    kind: Literal["command", "team_rules"]
    position: int
    time: datetime
    session: str | None  # If null, it serves every session in the project.
    project: str | None
    patterns: list[str]  # What is always allowed, or the relaxations that are trusted.
    uses: int  # The calls that a `command` has let run.
    outdated: bool = False  # The team's file now relaxes other things, so this trust is not in force.


class TeamRulesStatus(Struct):
    """A project's `.wakeledger.toml`, as it was at the latest command there."""

    folder: str | None
    position: int
    rules: list[str]  # The ids of the rules that it adds.
    relaxes: list[str]
    digest: str | None  # For the action `trust`. Null if the file relaxes nothing.
    trusted: bool
    problem: str | None


class WatchedCall(Struct):
    """A call that ran, and that would have been stopped but for watch-only mode."""

    position: int
    time: datetime
    session: str | None
    call: str
    rule: str


def offered_text(text: Mapping[str, str | None]) -> dict[str, str]:
    """The slots of a stopped call that go on to its lesson."""
    return {slot: words for slot in ("patterns", "project") if (words := text.get(slot))}


def pattern_lines(text: Mapping[str, str | None]) -> list[str]:
    return (text.get("patterns") or excerpt(None)).split("\n")


def offer_text(text: Mapping[str, str | None]) -> str:
    if project := text.get("project"):
        wording = _("If you allow it for this session, or always in {folder}, this will run without asking:")
        heading = wording.format(folder=excerpt(project, 300))
    else:
        heading = _("If you allow it for this session, this will run without asking:")
    return "\n".join([heading, *(f"  {line}" for line in pattern_lines(text))])


def kept_text(id: str, session: str | None, text: Mapping[str, str | None]) -> str:
    wording = _("Always allowed {where}, as {id}. `wakeledger revoke {id}` ends that.")
    heading = wording.format(where=reach_phrase(session, text.get("project")), id=id)
    return "\n".join([heading, *(f"  {line}" for line in pattern_lines(text))])


def reach_phrase(session: str | None, project: str | None) -> str:
    if session:
        return _("in session {id}").format(id=session)
    return _("in the project {folder}").format(folder=excerpt(project, 300))


def lessons(log: Log, state: State, session: str | None = None) -> list[LessonStatus]:
    """With a `session`, the lessons for other single sessions are left out."""
    root = state.sessions[session].root if session in state.sessions and session else session
    shown = [each for each in state.teaching.lessons.values() if not root or each.session in (None, root)]
    texts = log.texts(each.position for each in shown)
    return [
        LessonStatus(
            each.id,
            "team_rules" if each.trusts else "command",
            each.position,
            to_datetime(each.time),
            each.session,
            texts.get(each.position, {}).get("project") or None,
            pattern_lines(texts.get(each.position, {})),
            each.uses,
            _is_outdated(state, each),
        )
        for each in shown
    ]


def _is_outdated(state: State, lesson: Lesson) -> bool:
    if lesson.trusts is None:
        return False
    project, relaxations = lesson.trusts
    file = state.teaching.team_files.get(project)
    return file is not None and file.seen.relaxations != relaxations


def lesson_lines(lesson: LessonStatus) -> list[str]:
    where = reach_phrase(lesson.session, lesson.project)
    if lesson.outdated:
        about = _("not in force: {file} has changed since you trusted it").format(file=TEAM_FILE)
    elif lesson.kind == "team_rules":
        about = _("trust in {file}").format(file=TEAM_FILE)
    else:
        about = _("calls let run: {n}").format(n=lesson.uses)
    return [f"{lesson.id}  {where}  ({about})", *(f"    {line}" for line in lesson.patterns)]


def team_rules(log: Log, state: State) -> list[TeamRulesStatus]:
    found = []
    for file in state.teaching.team_files.values():
        text, seen = log.text(file.position), file.seen
        said: dict[str, Any] = {}
        with suppress(json.JSONDecodeError):  # Masking a secret can leave the text unparsable.
            said = json.loads(text.get("rules") or "{}")
        shell = said.get("shell", {})
        found.append(
            TeamRulesStatus(
                text.get("project"),
                file.position,
                [rule["id"] for rule in shell.get("rules", ())],
                relaxation_lines(shell.get("relax", {}), shell.get("rebuildable", ())),
                seen.relaxations,
                trust_in(state, seen.project, seen.relaxations) is not None,
                said.get("problem"),
            )
        )
    return found


def team_rules_needs(files: Iterable[TeamRulesStatus], words: bool) -> list[str]:
    lines = []
    for file in files:
        path = f"{excerpt(file.folder, 300)}/{TEAM_FILE}"
        if file.problem:
            wording = _("{file} cannot be used, so commands in that project are stopped. {problem}")
            lines.append(wording.format(file=path, problem=excerpt(file.problem, 400) * words).strip())
        elif file.digest and not file.trusted:
            wording = _("{file} relaxes rules, which waits for your trust. Run `wakeledger trust` there.")
            lines.append(wording.format(file=path))
    return lines


def watched_calls(log: Log, state: State, sessions: Container[str] | None) -> list[WatchedCall]:
    records = filter(None, map(log.get, state.teaching.watched))
    return [
        WatchedCall(
            record.position,
            to_datetime(record.time),
            record.session,
            call_summary(record.event.tool, log.text(record.position).get("arguments")),
            record.event.rule,
        )
        for record in records
        if isinstance(record.event, GateDecided) and (sessions is None or (record.session or "") in sessions)
    ]


def waiver_text(decided: GateDecided) -> str:
    """Why an objection did not stop the call, or "" if none was lifted."""
    if decided.waived is None or decided.outcome != "allow":
        return ""
    if decided.waived.watched:
        return _("Rule {rule} would have stopped it, but the gate only watches.").format(rule=decided.rule)
    return _("The user always allows this ({ids}).").format(ids=", ".join(decided.waived.lessons))
