"""A turn's plain state, taken from facts alone, and which background jobs cannot be running any more."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from projections.folds.outcomes import IMPORTED
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.folds.turns import TurnFacts, latest_turn

TurnState = Literal["running", "done", "failed", "limit", "cut_short", "needs_you", "nothing_to_do"]


def state_of(turn: TurnFacts) -> TurnState:
    """The first of these that holds. The agent's own claim plays no part."""
    if turn.outcome is None:
        return "running"
    if turn.limit:
        return "limit"
    if turn.outcome == "error":
        return "failed"
    if turn.outcome != "completed":
        return "cut_short"
    if turn.waits_for or turn.unanswered_question:
        return "needs_you"
    if turn.failed_command or turn.failed_call or 0 < turn.subagents <= turn.failed_subagents:
        return "failed"
    if turn.calls or turn.opener != "notice":
        return "done"
    return "nothing_to_do"


def has_news(state: State, session: str) -> bool:
    """Whether the session has an ended turn or a lost job that no human has seen."""
    turns = state.turns[session].kept if session in state.turns else []
    return any(turn.news for turn in turns) or any(
        not job.seen for job in state.outcomes.lost.get(session, ())
    )


def orphaned_jobs(state: State, node: str) -> Iterator[tuple[str, str]]:
    """The session and id of each running job that is older than every process of its host."""
    for id, jobs in state.outcomes.jobs.items():
        session = state.sessions[id]
        if jobs and session.node == node:
            restarted = _host_started(state, session) or 0
            yield from ((id, job.id) for job in jobs.values() if job.started_at < restarted)


def is_cut_off(state: State, session: Session) -> bool:
    """Whether the session's open turn is older than every process of its host, and so cannot be running.

    The host reports that turn's end only when somebody opens the session again.
    """
    turn = latest_turn(state, session.id)
    if turn is None or turn.ended is not None or session.node == IMPORTED:
        return False
    started = _host_started(state, session)
    return started is None or turn.started_at < started


def as_it_stands(state: State, session: str, turn: TurnFacts) -> TurnFacts:
    """The turn's facts, as interrupted if it was cut off."""
    cut_off = turn.ended is None and session in state.sessions and is_cut_off(state, state.sessions[session])
    return replace(turn, outcome="interrupted") if cut_off else turn


def _host_started(state: State, session: Session) -> int | None:
    """When the oldest process of the session's host began. None if they have all shut down."""
    own = (each for each in state.bridges.values() if (each.node, each.host) == (session.node, session.host))
    return min((bridge.host_started or 0 for bridge in own), default=None)
