"""Which objections to a call a human has lifted ahead of time."""

from collections.abc import Iterable

from eventstore.events.gate import Finding, Patterns, Screening, Waiver
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.folds.teaching import Lesson
from projections.queries.authority import authority_of


def lesson_with(state: State, root: str | None, digests: Iterable[str]) -> Lesson | None:
    """The oldest lesson that serves this session, and allows one of these patterns."""
    wanted = set(digests)
    serving = (each for each in state.teaching.lessons.values() if each.session in (None, root))
    return next((each for each in serving if not wanted.isdisjoint(each.digests)), None)


def lessons_for_rules(
    state: State, root: str | None, patterns: Patterns, rules: Iterable[str]
) -> tuple[str, ...]:
    """The ids of lessons that together cover every part of a command that breaks these rules, or none."""
    ids = []
    for rule in rules:
        lessons = [lesson_with(state, root, part.digests) for part in patterns.parts if part.rule == rule]
        if not (lessons and all(lessons)):
            return ()
        ids += [each.id for each in lessons if each]
    return tuple(dict.fromkeys(ids))


def standing_objections(
    state: State, session: Session, screening: Screening
) -> tuple[tuple[Finding, ...], Waiver | None]:
    """The findings that still stop a call, and what lifted the others.

    Nothing is lifted in a turn that untrusted text opened, nor beside a hard rule or the gate's defence of
    itself.
    """
    findings, patterns = screening.findings, screening.patterns
    firm = any(each.hard or each.layer == "self" for each in findings)
    if not findings or firm or authority_of(state, session).taint == "led":
        return findings, None
    standing, lessons = findings, list[str]()
    if patterns:
        rules = [each.rule for each in findings if each.layer == "shell"]
        if for_rules := lessons_for_rules(state, session.root, patterns, rules):
            standing = tuple(each for each in standing if each.layer != "shell")
            lessons += for_rules
        # The judge speaks of the whole command, so only the very same command answers it.
        judged = any(each.layer == "judge" for each in standing)
        if judged and (same := lesson_with(state, session.root, [patterns.command])):
            standing = tuple(each for each in standing if each.layer != "judge")
            lessons.append(same.id)
    ids = tuple(dict.fromkeys(lessons))
    if standing and state.policy(session.node).gate.watch_only:
        return (), Waiver(ids, watched=True)
    return standing, Waiver(ids) if ids else None


def trust_in(state: State, project: str, relaxations: str | None) -> Lesson | None:
    lessons = state.teaching.lessons.values()
    return next((each for each in lessons if each.trusts == (project, relaxations)), None)
