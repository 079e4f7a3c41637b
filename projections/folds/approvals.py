"""Calls that wait for a human's yes, and the one-time passes that a yes issues."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.base import HOUR
from eventstore.events.gate import ApprovalAnswered, ApprovalExpired, GateDecided
from eventstore.events.sessions import Authority
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Approval(Struct):
    id: str
    session: str  # The root session. Its human is asked, and the pass serves its subagents too.
    position: int  # The position of the latest `gate.decided` that waits for this approval.
    time: int
    call: GateDecided
    authority: Authority
    expires: int
    approved: bool = False
    attempts: int = 1


@on(GateDecided)
def _decided(state: State, record: Record, event: GateDecided) -> None:
    if event.approval is None:
        return
    if event.outcome == "allow":
        del state.approvals[event.approval]
        return
    session = state.session_of(record)
    expires = record.time + state.policy(session.node).gate.approval_hours * HOUR
    state.take_id(event.approval)
    earlier = state.approvals.get(event.approval)
    attempts = earlier.attempts + 1 if earlier else 1
    state.approvals[event.approval] = Approval(
        event.approval,
        session.root,
        record.position,
        record.time,
        event,
        session.authority,
        expires,
        attempts=attempts,
    )


@on(ApprovalAnswered)
def _answered(state: State, record: Record, event: ApprovalAnswered) -> None:
    if event.answer in ("allowed", "rejected"):
        del state.approvals[event.approval]
    elif event.answer == "approved":
        approval = state.approvals[event.approval]
        approval.approved = True
        approval.expires = record.time + state.policy(state.session_of(record).node).gate.pass_hours * HOUR


@on(ApprovalExpired)
def _expired(state: State, record: Record, event: ApprovalExpired) -> None:
    del state.approvals[event.approval]
