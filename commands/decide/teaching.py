"""Teaching the gate: allowing a command for good, trusting a project's team rules, and taking either back."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from commands.decide.base import Decision, Fact, Rejected, Said, Unknown, root_named
from eventstore.events.gate import Patterns
from eventstore.events.teaching import AlwaysAllowed, LessonEnded, TeamRulesSeen, TeamRulesTrusted
from projections.folds.approvals import Approval
from projections.folds.state import State
from projections.language import _
from projections.queries.teaching import trust_in

MAX_LESSONS = 500

Reach = Literal["session", "project"]


class Allow(NamedTuple):
    said: Said
    patterns: Patterns
    text: Mapping[str, str]
    session: str | None  # None for every session in the project.


class Seen(NamedTuple):
    event: TeamRulesSeen
    text: Mapping[str, str]


class Trust(NamedTuple):
    said: Said
    project: str
    relaxations: str
    text: Mapping[str, str]


class Revoke(NamedTuple):
    said: Said
    id: str


def allow(state: State, command: Allow, now: int) -> Decision[str]:
    if command.session:
        root_named(state, command.session)
    heard = yield command.said.fact(command.session)
    return (yield from _keep(state, command.patterns, command.session, command.text, heard))


def allow_always(
    state: State, approval: Approval, reach: Reach, text: Mapping[str, str], heard: int
) -> Decision[str]:
    """Keep the patterns of a stopped call. `heard` is the position of the human's message."""
    if (patterns := approval.patterns) is None:
        raise Rejected(
            _(
                "always: {id} can only be approved once. Always covers what the shell rules or the judge "
                "stopped, in a turn that untrusted text did not open."
            ).format(id=approval.id)
        )
    session = approval.session if reach == "session" else None
    return (yield from _keep(state, patterns, session, text, heard, approval.position))


def note_team_rules(state: State, command: Seen, now: int) -> Decision[int | None]:
    """Record what a project's file says, if that is news. Answers with the position where it is recorded."""
    known = state.teaching.team_files.get(command.event.project)
    if known and known.seen == command.event:
        return known.position
    if known or command.event.content:
        return (yield Fact(command.event, text=command.text))
    return None


def trust(state: State, command: Trust, now: int) -> Decision[str]:
    if known := trust_in(state, command.project, command.relaxations):
        return known.id
    heard = yield command.said.fact(None)
    yield from _make_room(state, heard)
    trusted = TeamRulesTrusted(state.next_id("p"), command.project, command.relaxations)
    yield Fact(trusted, None, heard, command.text)
    return trusted.id


def revoke(state: State, command: Revoke, now: int) -> Decision[str]:
    if command.id not in state.teaching.lessons:
        raise Unknown(_("There is no {id} to revoke. `wakeledger allowed` lists them.").format(id=command.id))
    heard = yield command.said.fact(None)
    yield Fact(LessonEnded(command.id), None, heard)
    return command.id


def _keep(
    state: State,
    patterns: Patterns,
    session: str | None,
    text: Mapping[str, str],
    heard: int,
    call: int | None = None,
) -> Decision[str]:
    if session is None and not patterns.in_project:
        raise Rejected(_("This folder is in no project, so the command can only be allowed for a session."))
    digests = tuple(dict.fromkeys((patterns.command, *(part.digests[0] for part in patterns.parts))))
    for known in state.teaching.lessons.values():
        if (known.session, known.digests) == (session, digests):
            return known.id
    yield from _make_room(state, heard)
    allowed = AlwaysAllowed(state.next_id("p"), digests, call)
    yield Fact(allowed, session, heard, text)
    return allowed.id


def _make_room(state: State, cause: int) -> Decision[None]:
    """The oldest lesson for a single session goes first. One for a project goes only if it is revoked."""
    lessons = state.teaching.lessons
    if len(lessons) < MAX_LESSONS:
        return
    if (oldest := next((each for each in lessons.values() if each.session), None)) is None:
        raise Rejected(
            _("{most} commands are always allowed already. Revoke one first.").format(most=MAX_LESSONS)
        )
    yield Fact(LessonEnded(oldest.id, revoked=False), None, cause)
