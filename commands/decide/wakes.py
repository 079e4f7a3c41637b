"""Admitting and refusing wakes, and pausing them."""

from typing import Literal, NamedTuple

from commands.decide.base import Decision, Fact, Said, root_named, session_named
from commands.decide.notices import objection, withdraw, withdraw_queued
from eventstore.events.sessions import SessionGone
from eventstore.events.wakes import WakeAdmitted, WakesPaused, WakesResumed
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.queries.wakes import admissible, in_flight, refusal, wants_to_wake


class Ready(NamedTuple):
    """The host has the session open and idle, or has found it gone."""

    session: str
    gone: Literal["removed", "archived"] | None = None


class Pause(NamedTuple):
    said: Said
    session: str | None  # None for all.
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
    if session.turn or (admitted := admission(state, session.id, now)) is None:
        return None
    yield Fact(admitted, session.id, admitted.activity[0].first)
    return admitted.notice


def admission(state: State, session: str, now: int) -> WakeAdmitted | None:
    """Merge what has waited longest with all that has the same trust and the same tools."""

    def scope(trigger: Trigger) -> object:
        terms = state.grants[trigger.grant].terms
        return trigger.armed.taint, set(terms.tools), set(terms.led_tools)

    ready = admissible(state, now, session)
    if not ready:
        return None
    merged = [trigger for trigger in ready if scope(trigger) == scope(ready[0])]
    activity = tuple(trigger.waiting for trigger in merged if trigger.waiting)
    grants = tuple(dict.fromkeys(trigger.grant for trigger in merged))
    return WakeAdmitted(state.next_id("n"), activity, grants, ready[0].armed.taint)


def review(state: State, trigger: Trigger, now: int) -> Decision[None]:
    """Record why waiting activity may not wake its session, when that is news."""
    if trigger.waiting and wants_to_wake(trigger):
        # The wake in flight may yet be refunded, and a refusal for lack of budget is final.
        flying = in_flight(state, trigger.session)
        if flying and flying.stage == "queued":
            return
        refused = refusal(state, trigger, now)
        if refused and refused.reasons != trigger.refused:
            yield Fact(refused, trigger.session, trigger.waiting.last)


def pause(state: State, command: Pause, now: int) -> Decision[None]:
    if command.session:
        root_named(state, command.session)
    heard = yield command.said.fact(command.session)
    yield Fact(WakesPaused() if command.paused else WakesResumed(), command.session, heard)
