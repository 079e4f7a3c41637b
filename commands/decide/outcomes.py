"""Recording how calls and background jobs ended, and what the agent says of its turn."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.base import Decision, Fact
from eventstore.events.outcomes import CallEnded, Claim, JobEnded, TurnReported
from eventstore.events.sessions import JobStarted
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.outcomes import orphaned_jobs

# In a host's report, this id stands for all of a session's jobs.
EVERY_JOB = "*"


class Reported(NamedTuple):
    session: str
    claim: Claim
    note: str
    call: int  # The position of the ruling on the call of `report`.


def report(state: State, command: Reported, now: int) -> Decision[None]:
    text = {"note": command.note} if command.note else {}
    yield Fact(TurnReported(command.claim, bool(text)), command.session, command.call, text)


def end_call(
    state: State, session: Session, ended: CallEnded, text: Mapping[str, str], time: int
) -> Decision[None]:
    """Record the end of a call as the host reported it, together with what the gate knew of the call."""
    origin = session.authority.origin if session.turn and session.turn.opener else None
    if ended.job:
        yield Fact(JobStarted(ended.job), session.id, origin)
    call = state.outcomes.calls.get(session.id, {}).get(ended.call_id)
    if call is None:
        yield Fact(ended, session.id, origin, text)
        return
    ended = replace(
        ended, tool=call.tool, kind=call.kind, fingerprint=call.fingerprint, reads_job=call.reads_job
    )
    if call.allowed_at is not None:
        ended = replace(ended, micros=max(0, time - call.allowed_at))
    elif ended.status == "error":
        ended, text = replace(ended, status="denied"), {}  # The ruling has the reason.
    if ended.status == "failed" and call.kind not in ("shell", "code", None):
        ended, text = replace(ended, status="ok", exit_code=None), {}  # It only quoted a failed command.
    if call.kind == "shell" and ended.status == "ok" and not ended.job:
        ended = replace(ended, exit_code=0)
    yield Fact(ended, session.id, call.position, text)


def end_job(state: State, session: Session, ended: JobEnded) -> Decision[None]:
    """Record the end of a job. One that no call left running was a foreground command, and is left out."""
    if ended.status == "lost" and session.parent and ended.job != EVERY_JOB:
        ended = replace(ended, status="killed")  # A subagent's jobs end with it.
    for job in list(state.outcomes.jobs.get(session.id, {}).values()):
        if ended.job in (job.id, EVERY_JOB):
            yield Fact(replace(ended, job=job.id), session.id, job.call)


def lose_orphaned_jobs(state: State, node: str) -> Decision[None]:
    """Record the jobs that a restart of their host took, without waiting for their sessions to open."""
    for session, job in list(orphaned_jobs(state, node)):
        yield from end_job(state, state.sessions[session], JobEnded(None, job, "lost"))
