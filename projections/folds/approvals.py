"""Calls that wait for a human's yes, and the one-time passes that a yes issues."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.base import HOUR
from eventstore.events.gate import ApprovalAnswered, ApprovalExpired, GateDecided, Patterns
from eventstore.events.sessions import Authority, MessageSeen
from eventstore.records import Record
from projections.folds.attendance import unattended_from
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
    attended: bool = False  # A human was at work in the session when the call was stopped.
    asking: bool = False  # The question about it is still open.
    passed_over: bool = False  # That human has since typed a prompt, and left the denial unanswered.

    @property
    def led(self) -> bool:
        return self.authority.taint == "led"

    @property
    def patterns(self) -> Patterns | None:
        """What "always allow" would keep, if that is a possible answer."""
        teachable = self.call.layer in ("shell", "judge") and not self.led
        return self.call.screening.patterns if teachable else None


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
        # A call that first waited for an absent human is still news to them.
        attended=record.time < unattended_from(state, session) and (earlier is None or earlier.attended),
        asking=event.outcome == "ask",
    )


@on(MessageSeen)
def _prompted(state: State, record: Record, event: MessageSeen) -> None:
    if (event.sender, event.channel) == ("human", "prompt"):
        for approval in state.approvals.values():
            if approval.session == record.session and approval.attended and not approval.asking:
                approval.passed_over = True


@on(ApprovalAnswered)
def _answered(state: State, record: Record, event: ApprovalAnswered) -> None:
    if event.answer in ("allowed", "rejected"):
        del state.approvals[event.approval]
    elif event.answer == "unanswered":
        state.approvals[event.approval].asking = False
    else:
        approval = state.approvals[event.approval]
        approval.approved = True
        approval.expires = record.time + state.policy(state.session_of(record).node).gate.pass_hours * HOUR


@on(ApprovalExpired)
def _expired(state: State, record: Record, event: ApprovalExpired) -> None:
    del state.approvals[event.approval]
