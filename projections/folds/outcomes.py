"""The calls that are running."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.base import Event
from eventstore.events.gate import ApprovalAnswered, GateDecided, ToolKind
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import SessionParked, TurnEnded
from eventstore.records import Record
from projections.folds.bounds import MAX_RUNNING_CALLS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class RunningCall(Struct):
    position: int
    tool: str
    kind: ToolKind | None
    fingerprint: str
    allowed_at: int | None  # None while the call is stopped.
    approval: str | None


class Outcomes(Struct):
    calls: dict[str, dict[str, RunningCall]] = {}  # By session, then by the call's id.


@on(GateDecided)
def _call_began(state: State, record: Record, event: GateDecided) -> None:
    calls = state.outcomes.calls.setdefault(record.session or "", {})
    allowed_at = (event.called_at or record.time) if event.outcome == "allow" else None
    screening = event.screening
    calls[event.call_id] = RunningCall(
        record.position, event.tool, screening.kind, screening.fingerprint, allowed_at, event.approval
    )
    if len(calls) > MAX_RUNNING_CALLS:
        del calls[next(iter(calls))]


@on(ApprovalAnswered)
def _call_allowed(state: State, record: Record, event: ApprovalAnswered) -> None:
    for calls in state.outcomes.calls.values() if event.answer == "allowed" else ():
        for call in calls.values():
            if call.approval == event.approval:
                call.allowed_at = record.time


@on(CallEnded)
def _call_ended(state: State, record: Record, event: CallEnded) -> None:
    state.outcomes.calls.get(record.session or "", {}).pop(event.call_id, None)


@on(TurnEnded, SessionParked)
def _turn_closed(state: State, record: Record, event: Event) -> None:
    state.outcomes.calls.pop(record.session or "", None)
