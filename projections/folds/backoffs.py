"""Two ways in which a session's wakes go wrong although its own count of failed turns stays low."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.sessions import SessionParked, TurnEnded
from eventstore.events.wakes import WakeRefunded, WakesResumed
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Streak(Struct, frozen=True):
    """Wakes in a row that went wrong in the same way."""

    count: int = 0
    time: int = 0  # When the latest one failed.
    wake: int = 0  # The position of the latest notice that was counted, or that ended the streak.


class Backoffs(Struct):
    """Streaks by root session."""

    refunded: dict[str, Streak] = {}  # The turn failed before it had called a tool.
    subagents: dict[str, Streak] = {}  # Every subagent of the wake failed.


@on(WakeRefunded)
def _refunded(state: State, record: Record, event: WakeRefunded) -> None:
    streaks, id = state.backoffs.refunded, record.session or ""
    streaks[id] = Streak(streaks.get(id, Streak()).count + 1, record.time)


@on(TurnEnded)
def _turn_ended(state: State, record: Record, event: TurnEnded) -> None:
    session, backoffs = state.session_of(record), state.backoffs
    if session.parent is None:
        if event.outcome == "completed":
            backoffs.refunded.pop(session.id, None)
            if session.prompted:
                backoffs.subagents.pop(session.id, None)
    elif session.authority.kind == "wake":
        wake, streak = session.authority.origin, backoffs.subagents.get(session.root, Streak())
        if event.outcome == "completed":
            backoffs.subagents[session.root] = Streak(wake=wake)
        elif event.outcome == "error" and streak.wake != wake:
            backoffs.subagents[session.root] = Streak(streak.count + 1, record.time, wake)


@on(WakesResumed, SessionParked)
def _forgotten(state: State, record: Record, event: WakesResumed | SessionParked) -> None:
    for streaks in (state.backoffs.refunded, state.backoffs.subagents):
        if record.session is None:
            streaks.clear()
        else:
            streaks.pop(record.session, None)
