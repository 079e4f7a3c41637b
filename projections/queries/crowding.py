"""Whether there is room to wake one more session, so that an outage does not end with all at once."""

from eventstore.events.base import MINUTE
from projections.folds.state import State

# A woken session that has reported nothing for this long is hung or waiting, and gives up its place.
STILL_WORKING = 10 * MINUTE


def working_on_wakes(state: State, node: str, now: int) -> set[str]:
    """The root sessions of a machine that are about to start on a wake, or are working on one."""
    since = now - STILL_WORKING
    running = (
        session.root
        for session in state.sessions.values()
        if session.turn and session.authority.kind == "wake" and session.active_at > since
    )
    starting = (
        notice.session
        for notice in state.notices.values()
        if notice.stage == "queued" and notice.kind != "attached" and notice.time > since
    )
    return {id for id in (*running, *starting) if state.sessions[id].node == node}


def is_crowded(state: State, session: str, now: int, working: set[str] | None = None) -> bool:
    """Whether a wake of `session` must wait for others. Pass `working` when asking about many sessions."""
    node = state.sessions[session].node
    working = working_on_wakes(state, node, now) if working is None else working
    return len(working - {session}) >= state.policy(node).wakes.at_once
