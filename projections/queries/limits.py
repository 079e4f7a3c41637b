"""Which unattended turns must end, and which stopped work waits for a human or may go on."""

from eventstore.events.base import MINUTE
from eventstore.events.gate import Finding, Screening
from eventstore.events.limits import LimitReached
from eventstore.events.sessions import Authority, Rejection
from projections.folds.limits import LIMIT_RULE, Stop, Work
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.allowances import Move, has_limits, limits_met
from projections.queries.attendance import is_unattended
from projections.queries.authority import live_grants
from projections.queries.wakes import failing_until, is_paused

# How long a turn may take to end by itself after a limit. One that is stuck in a call is then cancelled.
WIND_DOWN = 5 * MINUTE


def is_bounded(state: State, session: Session, now: int) -> bool:
    """Whether limits and pauses apply to the session's turn."""
    return has_limits(state, session) and (
        session.authority.kind != "human" or is_unattended(state, session, now)
    )


def stop_of(state: State, session: Session, authority: Authority) -> Stop | None:
    work = state.limits.of(session.root, authority.origin)
    return work.stop if work else None


def limit_on_call(state: State, session: Session, screening: Screening, now: int) -> LimitReached | None:
    """The limit that has stopped the session's work, or that this call would pass."""
    if not is_bounded(state, session, now):
        return None
    if stop := stop_of(state, session, session.authority):
        return stop.reached
    move: Move = "subagent" if screening.starts_agent else "call"
    return next(limits_met(state, session, session.authority, move, now), None)


def bar_on_call(state: State, session: Session, screening: Screening, now: int) -> Finding | None:
    """Why an unattended turn may make no call at all. For a host that reports no steps, this is the limit."""
    if not is_bounded(state, session, now):
        return None
    if reason := halted(state, session, session.authority, now):
        return Finding("authority", "paused" if reason == "paused" else "grant_expired", "block", hard=True)
    if limit_on_call(state, session, screening, now):
        return Finding("authority", LIMIT_RULE, "block", hard=True)
    return None


def halted(state: State, session: Session, authority: Authority, now: int) -> Rejection | None:
    """Why unattended work on this authority may not go on, whatever it has used."""
    if is_paused(state, session):
        return "paused"
    return "grant_ended" if authority.grants and not live_grants(state, authority, now) else None


def must_end(state: State, session: Session, now: int) -> bool:
    """Whether the host should cancel the session's turn."""
    turn = session.turn
    # Until a message has entered, the turn may yet prove to be a human's.
    if not (turn and (turn.opener or turn.followed_on) and is_bounded(state, session, now)):
        return False
    deadline = wound_down_at(state, session)
    return halted(state, session, session.authority, now) is not None or (
        deadline is not None and now >= deadline
    )


def wound_down_at(state: State, session: Session) -> int | None:
    """When a turn of stopped work has had its time to end by itself."""
    stop, turn = stop_of(state, session, session.authority), state.limits.turns.get(session.id)
    if stop is None or turn is None:
        return None
    return 0 if turn.ending == "defied" else max(stop.time, turn.started) + WIND_DOWN


def waiting_stops(state: State) -> list[tuple[Work, Stop]]:
    """The stopped work that no human has seen yet, oldest first."""
    every = (work for pieces in state.limits.work.values() for work in pieces.values())
    waiting = [(work, work.stop) for work in every if work.stop and not work.stop.seen]
    return sorted(waiting, key=lambda each: each[1].position)


def resumable(state: State, now: int, session: str | None = None) -> list[Work]:
    """The work that should wake its session: it was continued, or reports on it are no longer held."""
    return [
        work
        for root in ([session] if session else state.limits.work)
        for work in state.limits.of_session(root)
        if (work.continued or work.held) and not work.stop and _may_wake(state, work, now)
    ]


def _may_wake(state: State, work: Work, now: int) -> bool:
    session = state.sessions[work.session]
    failing = now < failing_until(state, session)
    return not (session.gone or failing or halted(state, session, work.authority, now))


def resumed_by(state: State, session: str, notice: str) -> Work | None:
    return next((work for work in state.limits.of_session(session) if work.notice == notice), None)
