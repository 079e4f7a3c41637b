"""Admitting and refusing wakes, and pausing them."""

from typing import Literal, NamedTuple

from commands.decide.base import Decision, Fact, Said, root_named, session_named
from commands.decide.limits import resume_work
from commands.decide.notices import objection, withdraw, withdraw_queued
from eventstore.events.sessions import SessionGone
from eventstore.events.wakes import WakeAdmitted, WakesPaused, WakesResumed
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.queries.crowding import is_crowded
from projections.queries.wakes import admissible, in_flight, refusal, wants_to_wake


class Ready(NamedTuple):
    """The host's report that a session is open and idle, or that it is gone."""

    session: str
    gone: Literal["removed", "archived"] | None = None


class Pause(NamedTuple):
    said: Said
    session: str | None  # None for all sessions.
    paused: bool


def wake(state: State, command: Ready, now: int) -> Decision[str | None]:
    """Admit a wake only when the host is there to take it, so that a missing session costs nothing."""
    session = session_named(state, command.session)
    if command.gone and session.gone != command.gone:
        yield Fact(SessionGone(command.gone), session.id)
        yield from withdraw_queued(state, session.id, "target_gone")
    if notice := in_flight(state, session.id):
        if notice.stage != "queued":
            return None
        if (reason := objection(state, notice, now)) is None:
            return notice.id
        yield withdraw(notice, reason)
    for trigger in list(state.triggers.values()):
        if trigger.session == session.id:
            yield from review(state, trigger, now)
    if not session.turn and (resumed := (yield from resume_work(state, session, now))):
        return resumed
    if session.turn or (admitted := admission(state, session.id, now)) is None:
        return None
    if is_crowded(state, session.id, now):
        return None
    yield Fact(admitted, session.id, admitted.activity[0].first)
    return admitted.notice


def admission(state: State, session: str, now: int) -> WakeAdmitted | None:
    """The next wake: the longest-waiting trigger, merged with all of the same taint, tools and limits."""

    def scope(trigger: Trigger) -> object:
        terms = state.grants[trigger.grant].terms
        limits = (terms.steps, terms.minutes, terms.subagents, set(terms.branches))
        return trigger.armed.taint, set(terms.tools), set(terms.led_tools), limits

    ready = admissible(state, now, session)
    if not ready:
        return None
    merged = [trigger for trigger in ready if scope(trigger) == scope(ready[0])]
    activity = tuple(trigger.waiting for trigger in merged if trigger.waiting)
    grants = tuple(dict.fromkeys(trigger.grant for trigger in merged))
    return WakeAdmitted(state.next_id("n"), activity, grants, ready[0].armed.taint)


def review(state: State, trigger: Trigger, now: int) -> Decision[None]:
    """Record why a trigger's waiting fires may not wake its session, if the reasons have changed."""
    if trigger.waiting and wants_to_wake(trigger):
        # A queued wake may still be refunded. Refusing for lack of budget now would suspend the trigger.
        pending = in_flight(state, trigger.session)
        if pending and pending.stage == "queued":
            return
        refused = refusal(state, trigger, now)
        if refused and refused.reasons != trigger.refused:
            yield Fact(refused, trigger.session, trigger.waiting.last)


def pause(state: State, command: Pause, now: int) -> Decision[None]:
    if command.session:
        root_named(state, command.session)
    heard = yield command.said.fact(command.session)
    yield Fact(WakesPaused() if command.paused else WakesResumed(), command.session, heard)
