"""Recording what the host reports, once each and in order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.authority import Message, effect_of, worst
from commands.decide.base import Decision, Fact, session_named
from commands.decide.limits import resumption
from commands.decide.notices import close_turn
from commands.decide.outcomes import end_call, end_job
from eventstore.events.base import Event
from eventstore.events.outcomes import CallEnded, JobEnded
from eventstore.events.sessions import Authority, MessageSeen, ModelReplied, TurnEnded, TurnExposed
from eventstore.events.wakes import NoticeDelivered
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.attendance import is_unattended
from projections.queries.authority import authority_of
from projections.queries.limits import halted, is_bounded, resumed_by


class Observed(NamedTuple):
    session: str
    # The host's own number for this, by which repeats are dropped. Without one, submit it under a key.
    seq: int | None
    what: Message | Event  # An event carries the same `seq`, so that its fold moves `next_seq` on.
    text: Mapping[str, str]
    time: int = 0  # When it happened, if that was before it was reported.


def observe(state: State, observations: Sequence[Observed], now: int) -> Decision[None]:
    for id, seq, what, text, time in observations:
        session = session_named(state, id)
        if seq is not None and seq < session.next_seq:
            continue
        if isinstance(what, ModelReplied | TurnEnded):
            what = replace(what, unattended=is_unattended(state, session, time or now))
        if isinstance(what, CallEnded):
            yield from end_call(state, session, what, text, time or now)
        elif isinstance(what, JobEnded):
            yield from end_job(state, session, what)
        elif isinstance(what, TurnEnded):
            if what.outcome == "aborted" and is_bounded(state, session, time or now):
                what = replace(what, halted=halted(state, session, session.authority, time or now))
            yield from close_turn(state, session, what, text)
            yield from _pass_taint_to_parent(state, session)
        elif isinstance(what, Event):
            in_turn = session.turn and session.turn.opener
            yield Fact(what, id, session.authority.origin if in_turn else None, text)
        elif what.kind == "notice":
            yield from _notice_entered(state, session, what, seq, now)
        else:
            yield from _message_entered(state, session, what, seq)


def expose(session: Session, cause: int) -> Decision[None]:
    """Record that untrusted text entered the turn, unless that is known already."""
    if not (session.turn and session.turn.exposed and session.authority.taint != "clean"):
        yield Fact(TurnExposed(), session.id, cause)


def _pass_taint_to_parent(state: State, session: Session) -> Decision[None]:
    """Expose a parent whose tainted subagent has finished. A waiting parent gets no message that would."""
    parent = state.sessions.get(session.parent or "")
    tainted = authority_of(state, session).taint != "clean"
    if tainted and parent and parent.turn and parent.authority.taint == "clean":
        yield from expose(parent, state.position)


def _message_entered(state: State, session: Session, message: Message, seq: int | None) -> Decision[None]:
    sender, authority, becomes_default, exposes = effect_of(state, session, message)
    seen = MessageSeen(
        message.id, sender, "steer" if message.step > 1 else "prompt", seq, authority, becomes_default
    )
    cause = authority.origin if authority and authority.origin <= state.position else None
    position = yield Fact(seen, session.id, cause, {"text": message.text})
    if exposes:
        yield from expose(session, position)


def _notice_entered(
    state: State, session: Session, message: Message, seq: int | None, now: int
) -> Decision[None]:
    notice = state.notices.get(message.source or "")
    text = {"text": message.text}
    if notice is None or notice.stage != "queued" or notice.session != session.id:
        # The check before the step should have dropped this notice, so no grant covers its turn.
        stray = Authority("ungranted", state.position + 1, "led")
        yield Fact(
            MessageSeen(message.id, "host", "prompt", seq, stray, becomes_default=True),
            session.id,
            None,
            text,
        )
    elif work := resumed_by(state, session.id, notice.id):
        yield Fact(resumption(state, work, notice.id, seq, now), session.id, notice.position, text)
    elif notice.kind == "attached":
        position = yield Fact(NoticeDelivered(notice.id, seq), session.id, notice.position, text)
        if notice.taint != "clean":
            yield from expose(session, position)
    else:
        taint = worst(notice.taint, "exposed" if session.turn and session.turn.exposed else "clean")
        authority = Authority("wake", state.position + 1, taint, grants=notice.grants)
        terms = [state.grants[id].terms for id in notice.grants if id in state.grants]
        follow_ons = max((each.follow_on_turns for each in terms), default=0)
        yield Fact(NoticeDelivered(notice.id, seq, authority, follow_ons), session.id, notice.position, text)
