"""The check before each model step: whether the step may begin, and which messages enter with it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from commands.decide.authority import Effect, Message, effect_of, worst
from commands.decide.base import Decision, Fact, session_named
from commands.decide.limits import check_step, hold_reports
from commands.decide.notices import objection, withdraw
from eventstore.events.sessions import Authority, Rejection, SessionTold, TurnFollowedOn, TurnRejected
from eventstore.events.wakes import NoticeAttached
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.attendance import is_unattended
from projections.queries.limits import halted, is_bounded, stop_of

Verdict = Literal["go", "last", Rejection]


class Step(NamedTuple):
    session: str
    number: int
    messages: Sequence[Message]


class Entered(NamedTuple):
    dropped: tuple[str, ...] = ()  # Ids of messages that must stay out.
    attached: str | None = None  # The id of a notice to add to a human's turn.
    last_after: int | None = None  # For a last step without tools: the position of the `limit.reached`.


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

    if step.number == 1 and len(dropped) < len(notices):
        return Entered(tuple(dropped))
    if step.number == 1 and human:
        return Entered(tuple(dropped), (yield from _attach_notice(state, session)))

    authority = _unattended_authority(state, session, step, effects, now)
    verdict: Verdict = "go"
    if step.number == 1 and dropped:
        verdict = "notice_withdrawn"
    elif authority:
        verdict = yield from _unattended_step(state, session, step, effects, authority, now)
    if verdict == "go" or verdict == "last":
        stop = stop_of(state, session, authority) if authority else None
        return Entered(tuple(dropped), last_after=stop.position if stop else None)
    yield Fact(TurnRejected(verdict), session.id, session.authority.origin)
    if verdict in ("paused", "limit_reached"):
        yield from hold_reports(state, session, step.messages)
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


def _unattended_authority(
    state: State, session: Session, step: Step, effects: list[Effect], now: int
) -> Authority | None:
    """The authority that a step would run on, if the step is unattended. Its messages have yet to enter."""
    senders = {effect.sender for effect in effects}
    if step.number > 1:
        steered = session.prompted and session.authority.kind == "human" and senders & {"human", "guest"}
        return session.authority if is_bounded(state, session, now) and not steered else None
    offered = [effect.authority for effect in effects if effect.authority] or [session.default_authority]
    authority = next((each for each in offered if each.kind != "human"), offered[0])
    briefed = authority.kind == "human" and "parent" in senders
    return (
        None if briefed and not is_unattended(state, state.sessions[session.parent or ""], now) else authority
    )


def _unattended_step(
    state: State, session: Session, step: Step, effects: list[Effect], authority: Authority, now: int
) -> Decision[Verdict]:
    follows_on = step.number == 1 and _follows_on(state, session, effects, authority)
    reason = halted(state, session, authority, now)
    if reason != "grant_ended" and follows_on and not _follow_ons_left(state, session, authority):
        return "follow_on_exhausted"
    if reason:
        return reason
    verdict = yield from check_step(state, session, authority, now)
    if follows_on and verdict != "limit_reached":
        yield Fact(TurnFollowedOn(authority.origin), session.id, authority.origin)
    return verdict


def _follows_on(state: State, session: Session, effects: list[Effect], authority: Authority) -> bool:
    """Whether the host opened this turn by itself after a wake, so that it uses up a follow-on turn."""
    never_prompted = authority.origin == state.sessions[session.root].opened
    return not (
        authority.kind == "human"
        or never_prompted
        or any(effect.becomes_default for effect in effects)
        or (session.turn and session.turn.followed_on)
    )


def _follow_ons_left(state: State, session: Session, authority: Authority) -> bool:
    return state.sessions[session.root].follow_ons.get(authority.origin, 0) > 0
