"""Whether a turn can still be writing to its project."""

from projections.folds.checkpoints import OpenCheckpoint
from projections.folds.sessions import Session
from projections.folds.state import State


def is_working(state: State, session: Session) -> bool:
    """Whether the session is in a turn. A host that died leaves its turns open, so it must be there too."""
    return session.turn is not None and any(
        bridge.host == session.host and not bridge.silent for bridge in state.bridges.values()
    )


def is_over(state: State, checkpoint: OpenCheckpoint) -> bool:
    """Whether the checkpoint's turn has ended, with all of its subagents, or the next turn has begun."""
    root = state.sessions.get(checkpoint.session)
    if root is None or (root.turn and root.turn.position != checkpoint.turn):
        return True
    if is_working(state, root):
        return False
    return not any(each.root == root.id and is_working(state, each) for each in state.sessions.values())
