"""The gate: one ruling on each tool call, by the strictest layer."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.approvals import (
    attempts_like,
    drop_approval,
    drop_retry,
    make_room,
    passed_before_host_asked,
    pending_for,
)
from commands.decide.base import Decision, Fact, session_named
from commands.decide.judging import follow_judge
from commands.decide.limits import stop_work
from commands.decide.observing import expose
from eventstore.events.gate import Finding, GateDecided, Outcome, Screening, ShellChanged, Verdict
from eventstore.events.sessions import JobStarted
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.attendance import is_unattended
from projections.queries.authority import permission_for
from projections.queries.limits import bar_on_call, limit_on_call
from projections.queries.teaching import standing_objections
from projections.queries.tools import CalledTool

STRICTNESS: tuple[Verdict, ...] = ("allow", "revise", "escalate", "block")


class Call(NamedTuple):
    session: str
    call_id: str
    tool: str
    screening: Screening
    text: Mapping[str, str]
    can_ask: bool = False
    policy_asks: bool = False


class LateCall(NamedTuple):
    call: Call
    time: int
    allowed: bool
    refused: bool = False


class Ruling(NamedTuple):
    position: int
    outcome: Outcome


def rule_on(state: State, call: Call, now: int) -> GateDecided:
    """Work out the ruling on a call, and record nothing. `replay --check` uses this too."""
    session = session_named(state, call.session)
    on_authority, reply_under = permission_for(state, session, call.tool, call.screening, now)
    if not on_authority.hard:
        on_authority = bar_on_call(state, session, call.screening, now) or on_authority
    objections, waiver = standing_objections(state, session, call.screening)
    strictest = _strictest(*objections, on_authority)
    decided = replace(_decided(call, strictest, "allow"), waived=waiver)
    if on_authority is not strictest and on_authority.verdict != "allow":
        decided = replace(decided, also=on_authority)
    if strictest.hard:
        return replace(decided, outcome="deny")
    if strictest.verdict == "allow":
        if waiver:  # The record names the objection that was lifted.
            decided = replace(_decided(call, _strictest(*call.screening.findings), "allow"), waived=waiver)
        return replace(decided, reply_under=reply_under)
    waiting = pending_for(state, session.root, call.screening.fingerprint, now)
    if waiting and waiting.approved:
        return replace(decided, layer="pass", approval=waiting.id)
    if passed_before_host_asked(state, session.root, call.screening.fingerprint, strictest.rule, now):
        return replace(decided, layer="host")
    policy = state.policy(session.node).judge
    if attempts_like(state, session.root, call.screening.likeness, now) >= policy.retry_limit:
        decided = replace(decided, verdict="escalate")
    # Under full access, a question about a command must not hold up work that nobody watches.
    present = not is_unattended(state, session, now)
    asks_anyway = present and state.policy(session.node).gate.under_full_access == "ask"
    asks = call.can_ask and (call.policy_asks or asks_anyway or not objections)
    asks = asks and decided.verdict not in policy.never_ask
    approval = waiting.id if waiting else state.next_id("a")
    return replace(decided, outcome="ask" if asks else "deny", approval=approval)


def gate(state: State, call: Call, now: int) -> Decision[Ruling]:
    decided = rule_on(state, call, now)
    session = state.sessions[call.session]
    reached = limit_on_call(state, session, call.screening, now)
    if call.screening.judgement:
        yield from follow_judge(state, session, call.screening.judgement, now)
    if decided.approval and decided.approval not in state.approvals:
        yield from make_room(state, session.root)
    position = yield Fact(decided, session.id, session.authority.origin, call.text)
    if reached:
        yield from stop_work(state, session, reached)
    if decided.outcome == "allow":
        if decided.approval:
            yield from drop_retry(state, decided.approval)
        elif needless := pending_for(state, session.root, call.screening.fingerprint, now):
            # The call runs without the approval that it waited for, so a retry would run it a second time.
            yield from drop_approval(state, needless, position)
        yield from let_run(state, session, decided, position, position)
    return Ruling(position, decided.outcome)


def let_run(
    state: State, session: Session, decided: GateDecided, ruled_at: int, cause: int
) -> Decision[None]:
    """Record what follows when a call runs: untrusted text may enter the turn, or an agent gets work."""
    tool = CalledTool(decided.tool, decided.screening.kind)
    job = session.jobs.get(decided.screening.job or "")
    # A job that we do not know, or no longer know, may have been started by any turn.
    reads_tainted_job = decided.screening.job is not None and (job is None or job.taint != "clean")
    if reads_tainted_job or tool.among(state.policy(session.node).taint.exposing_tools):
        yield from expose(session, cause)
    if decided.screening.recipient:
        yield Fact(JobStarted(decided.screening.recipient), session.id, cause)
    if decided.screening.changes_shell:
        yield Fact(ShellChanged(ruled_at), session.id, cause)


def record_late(state: State, late: LateCall, now: int) -> Decision[None]:
    """Record a call that the bridge decided alone, because the service was away or refused it."""
    session = session_named(state, late.call.session)
    rule = "service_refused" if late.refused else "service_unreachable"
    finding = Finding("outage", rule, "allow" if late.allowed else "block")
    decided = replace(_decided(late.call, finding, "allow" if late.allowed else "deny"), called_at=late.time)
    position = yield Fact(decided, session.id, None, late.call.text)
    if late.allowed and session.turn:
        yield from let_run(state, session, decided, position, position)
    elif late.allowed and decided.screening.changes_shell:
        yield Fact(ShellChanged(position), session.id, position)


def _strictest(*findings: Finding) -> Finding:
    return max(findings, key=lambda finding: (finding.hard, STRICTNESS.index(finding.verdict)))


def _decided(call: Call, finding: Finding, outcome: Outcome) -> GateDecided:
    return GateDecided(
        call.call_id,
        call.tool,
        finding.verdict,
        outcome,
        finding.layer,
        finding.rule,
        call.screening,
        call.can_ask,
        call.policy_asks,
    )
