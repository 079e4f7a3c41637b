"""Recording how calls ended."""

from collections.abc import Mapping

from msgspec.structs import replace

from commands.decide.base import Decision, Fact
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import JobStarted
from projections.folds.sessions import Session
from projections.folds.state import State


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
    ended = replace(ended, tool=call.tool, kind=call.kind, fingerprint=call.fingerprint)
    if call.allowed_at is not None:
        ended = replace(ended, micros=max(0, time - call.allowed_at))
    elif ended.status == "error":
        ended, text = replace(ended, status="denied"), {}  # The ruling has the reason.
    if call.kind == "shell" and ended.status == "ok" and not ended.job:
        ended = replace(ended, exit_code=0)
    yield Fact(ended, session.id, call.position, text)
