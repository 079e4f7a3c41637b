"""The check before each model step: whether the step may begin, and which messages enter with it."""

from collections.abc import Sequence
from typing import NamedTuple

from commands.decide.authority import Effect, Message, effect_of, worst
from commands.decide.base import Decision, Fact, session_named
from commands.decide.notices import objection, withdraw
from eventstore.events.sessions import Rejection, SessionTold, TurnFollowedOn, TurnRejected
from eventstore.events.wakes import NoticeAttached
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.authority import live_grants
from projections.queries.wakes import is_paused


class Step(NamedTuple):
    session: str
    number: int
    messages: Sequence[Message]


class Entered(NamedTuple):
    dropped: tuple[str, ...] = ()  # Ids of messages that must stay out.
    attached: str | None = None  # The id of a notice to add to a human's turn.


class Tell(NamedTuple):
    session: str
    news: Sequence[SessionTold]


def enter_step(state: State, step: Step, now: int) -> Decision[Entered | None]:
    """Decide on a step. An answer of None refuses it, which ends the turn."""
    session = session_named(state, step.session)
    if session.turn and session.turn.rejected:
        return None
    notices = [message for message in step.messages if message.kind == "notice"]
    effects = [effect_of(state, session, message) for message in step.messages if message.kind != "notice"]
    human = any(effect.sender in ("human", "guest") for effect in effects)
    dropped = []
    for message in notices:
        if not (yield from _may_enter(state, session, message, now)):
            dropped.append(message.id)

    rejection: Rejection | None = None
    if step.number > 1:
        rejection = "paused" if session.authority.kind != "human" and is_paused(state, session) else None
    elif len(dropped) < len(notices):
        return Entered(tuple(dropped))
    elif human:
        return Entered(tuple(dropped), (yield from _attach_notice(state, session)))
    elif dropped:
        rejection = "notice_withdrawn"
    else:
        rejection = yield from _follow_on(state, session, effects, now)
    if rejection is None:
        return Entered(tuple(dropped))
    yield Fact(TurnRejected(rejection), session.id, session.authority.origin)
    return None


def tell(state: State, command: Tell, now: int) -> Decision[None]:
    session = session_named(state, command.session)
    for told in command.news:
        if session.told.get(told.topic) != told.value:
            yield Fact(told, session.id)


def _may_enter(state: State, session: Session, message: Message, now: int) -> Decision[bool]:
    notice = state.notices.get(message.source or "")
    if notice is None or notice.stage != "queued" or notice.session != session.id:
        return False
    if reason := objection(state, notice, now):
        yield withdraw(notice, reason)
        return False
    return True


def _attach_notice(state: State, session: Session) -> Decision[str | None]:
    """Tell a human's turn about the triggers that fired without waking the session."""
    for notice in state.notices.values():
        if (notice.session, notice.kind, notice.stage) == (session.id, "attached", "queued"):
            return notice.id
    unheard = [
        trigger
        for trigger in state.triggers.values()
        if trigger.session == session.id
        and trigger.waiting
        and (trigger.refused or trigger.armed.mode == "inject")
    ]
    if not unheard:
        return None
    activity = tuple(trigger.waiting for trigger in unheard if trigger.waiting)
    attached = NoticeAttached(state.next_id("n"), activity, worst(*(t.armed.taint for t in unheard)))
    yield Fact(attached, session.id, activity[0].first)
    return attached.notice


def _follow_on(state: State, session: Session, effects: list[Effect], now: int) -> Decision[Rejection | None]:
    """Why a turn that the host opened by itself may not run. If it may, it uses up a follow-on turn."""
    offered = [effect.authority for effect in effects if effect.authority] or [session.default_authority]
    authority = next((each for each in offered if each.kind != "human"), None)
    if authority is None:
        return None
    if is_paused(state, session):
        return "paused"
    if authority.grants and not live_grants(state, authority, now):
        return "grant_ended"
    root = state.sessions[session.root]
    never_prompted = authority.origin == root.opened
    if (
        never_prompted
        or any(effect.becomes_default for effect in effects)
        or (session.turn and session.turn.followed_on)
    ):
        return None
    if root.follow_ons.get(authority.origin, 0) <= 0:
        return "follow_on_exhausted"
    yield Fact(TurnFollowedOn(authority.origin), session.id, authority.origin)
    return None
