"""Settling a question about a call, which the host put to the human while the call waited."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from commands.decide.approvals import drop_retry
from commands.decide.base import Decision, Fact, Said, session_named
from commands.decide.gate import let_run
from commands.decide.teaching import Reach, allow_always
from eventstore.events.gate import ApprovalAnswered
from projections.folds.state import State
from projections.queries.wakes import is_paused

Settled = Literal["allowed", "rejected", "unanswered"]


class AskEnded(NamedTuple):
    said: Said
    session: str  # The session that made the call.
    approval: str
    answer: Literal["yes", "no", "none"]
    always: Reach | None = None  # With a yes: how far it is to hold from now on.
    offer: Mapping[str, str] = MappingProxyType({})  # The words of what `always` keeps.


def settle(state: State, command: AskEnded, now: int) -> Decision[Settled]:
    session = session_named(state, command.session)
    approval = state.approvals.get(command.approval)
    if approval is None or approval.session != session.root:
        return "rejected"  # It was settled from the CLI or the panel while the question was open.
    if command.answer == "none":
        stopped = session.turn is None or is_paused(state, session)
        if stopped or not approval.approved:
            yield Fact(ApprovalAnswered(approval.id, "unanswered"), approval.session, approval.position)
            return "unanswered"
    else:
        yield command.said.fact(approval.session)._replace(cause=approval.position)
    cause = approval.position if command.answer == "none" else state.position
    settled: Settled = "rejected" if command.answer == "no" else "allowed"
    position = yield Fact(ApprovalAnswered(approval.id, settled), approval.session, cause)
    yield from drop_retry(state, approval.id)
    if command.answer == "yes" and command.always and approval.patterns:
        yield from allow_always(state, approval, command.always, command.offer, cause)
    if settled == "allowed":
        yield from let_run(state, session, approval.call, approval.position, position)
    return settled
