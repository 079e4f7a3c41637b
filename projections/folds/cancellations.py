"""The triggers that a human cancelled while a session's work was under way."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.sessions import SessionParked
from eventstore.events.triggers import TriggerCancelled
from eventstore.records import Record
from projections.folds.bounds import MAX_CANCELLED
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Cancelled(Struct, frozen=True):
    origin: int  # The position of the prompt or notice that had opened the work.
    triggers: tuple[str, ...]


def cancelled_meanwhile(state: State, session: str) -> tuple[str, ...]:
    """The triggers that a human has cancelled since the prompt or wake that the session is working on."""
    cancelled = state.cancelled.get(session)
    current = cancelled and cancelled.origin == state.sessions[session].authority.origin
    return cancelled.triggers if cancelled and current else ()


@on(TriggerCancelled)
def _cancelled(state: State, record: Record, event: TriggerCancelled) -> None:
    if event.by == "human":
        session = state.session_of(record)
        triggers = (*cancelled_meanwhile(state, session.id), event.trigger)
        state.cancelled[session.id] = Cancelled(session.authority.origin, triggers[-MAX_CANCELLED:])


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    state.cancelled.pop(record.session or "", None)
