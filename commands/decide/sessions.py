"""Sessions entering and leaving live state."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact, Rejected, session_named
from commands.decide.notices import withdraw_queued
from eventstore.events.gate import ApprovalExpired
from eventstore.events.grants import GrantRevoked
from eventstore.events.sessions import (
    Dormant,
    SessionGone,
    SessionOpened,
    SessionParked,
    SessionResumed,
)
from eventstore.events.teaching import LessonEnded
from eventstore.events.triggers import TriggerCancelled
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.language import _


class Open(NamedTuple):
    node: str
    session: str
    opened: SessionOpened
    cwd: str


class Resume(NamedTuple):
    session: str
    dormant: Dormant
    owner: str | None = None


def open_session(state: State, command: Open, now: int) -> Decision[None]:
    opened = command.opened
    known = state.sessions.get(command.session)
    if known and known.created != opened.created:
        yield from _forget(state, known, now)
    elif known and (known.node, known.host, known.preset) == (command.node, opened.host, opened.preset):
        return
    most = state.policy(command.node).service.max_sessions
    if known is None and len(state.sessions) >= most:
        raise Rejected(
            _("{most} sessions are live already. Raise service.max_sessions in config.toml.").format(
                most=most
            )
        )
    parent = session_named(state, opened.parent) if opened.parent else None
    cause = (parent.call_authority or parent.authority).origin if parent else None
    yield Fact(opened, command.session, cause, {"cwd": command.cwd})


def resume_session(state: State, command: Resume, now: int) -> Decision[None]:
    if command.session not in state.sessions:
        if command.dormant.parent:
            session_named(state, command.dormant.parent)
        yield Fact(SessionResumed(command.dormant, command.owner), command.session)


def _forget(state: State, session: Session, now: int) -> Decision[None]:
    """End all that a removed session had, so that a new session with the same id inherits nothing."""
    for child in [other for other in state.sessions.values() if other.parent == session.id]:
        yield from _forget(state, child, now)
    gone = yield Fact(SessionGone("removed"), session.id)
    yield from withdraw_queued(state, session.id, "target_gone")
    ending = [
        *(TriggerCancelled(t.id, "service") for t in state.triggers.values() if t.session == session.id),
        *(GrantRevoked(p.id) for p in state.proposals.values() if p.session == session.id),
        *(GrantRevoked(g.id) for g in state.grants.values() if g.session == session.id and not g.ended),
        *(ApprovalExpired(a.id) for a in state.approvals.values() if a.session == session.id),
        *(LessonEnded(x.id, False) for x in state.teaching.lessons.values() if x.session == session.id),
        SessionParked(session.dormant()),
    ]
    for event in ending:
        yield Fact(event, session.id, gone)
