"""The calls and background jobs that are running, and the jobs that were lost."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.base import Event
from eventstore.events.gate import ApprovalAnswered, GateDecided, ToolKind
from eventstore.events.outcomes import CallEnded, JobEnded, TurnsSeen
from eventstore.events.sessions import MessageSeen, SessionParked, TurnEnded
from eventstore.records import Record
from projections.folds.bounds import MAX_JOBS, MAX_RUNNING_CALLS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

# The node of a log that was made from DSH's own. Its rulings were made afterwards, and stopped nothing.
IMPORTED = "imported"


class RunningCall(Struct):
    position: int
    tool: str
    kind: ToolKind | None
    fingerprint: str
    allowed_at: int | None  # None while the call is stopped.
    approval: str | None
    reads_job: bool


class Job(Struct):
    id: str
    call: int | None  # The position of the ruling on the call that started it.
    started_at: int
    tainted: bool
    lost: int = 0  # The position of the `job.ended` that says so.
    seen: bool = False


class Outcomes(Struct):
    calls: dict[str, dict[str, RunningCall]] = {}  # By session, then by the call's id.
    jobs: dict[str, dict[str, Job]] = {}  # By session, then by the job's id.
    lost: dict[str, list[Job]] = {}  # By session. They are kept apart, since a restarted host uses ids again.


def shows_all_seen(event: Event) -> bool:
    """A human who writes in a session has seen what happened there."""
    if isinstance(event, MessageSeen):
        return event.sender == "human" and event.channel in ("prompt", "steer")
    return isinstance(event, TurnsSeen)


def let_through(record: Record, ruling: GateDecided) -> bool:
    return ruling.outcome == "allow" or record.node == IMPORTED


@on(GateDecided)
def _call_began(state: State, record: Record, event: GateDecided) -> None:
    calls = state.outcomes.calls.setdefault(record.session or "", {})
    allowed_at = (event.called_at or record.time) if let_through(record, event) else None
    screening = event.screening
    calls[event.call_id] = RunningCall(
        record.position,
        event.tool,
        screening.kind,
        screening.fingerprint,
        allowed_at,
        event.approval,
        bool(screening.job),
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
    session = state.session_of(record)
    call = state.outcomes.calls.get(session.id, {}).pop(event.call_id, None)
    if event.job:
        jobs = state.outcomes.jobs.setdefault(session.id, {})
        jobs[event.job] = Job(
            event.job, call.position if call else None, record.time, session.authority.taint != "clean"
        )
        if len(jobs) > MAX_JOBS:
            del jobs[next(iter(jobs))]


@on(JobEnded)
def _job_ended(state: State, record: Record, event: JobEnded) -> None:
    session = record.session or ""
    job = state.outcomes.jobs[session].pop(event.job)
    if event.status == "lost":
        job.lost = record.position
        state.outcomes.lost[session] = [*state.outcomes.lost.get(session, ()), job][-MAX_JOBS:]


@on(MessageSeen, TurnsSeen)
def _losses_seen(state: State, record: Record, event: Event) -> None:
    for job in state.outcomes.lost.get(record.session or "", ()) if shows_all_seen(event) else ():
        job.seen = True


@on(TurnEnded)
def _turn_ended(state: State, record: Record, event: TurnEnded) -> None:
    state.outcomes.calls.pop(record.session or "", None)


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    state.outcomes.calls.pop(record.session or "", None)
    state.outcomes.jobs.pop(record.session or "", None)
    state.outcomes.lost.pop(record.session or "", None)
