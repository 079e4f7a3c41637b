"""Whether a human is watching a session's work."""

from projections.folds.attendance import away_from
from projections.folds.sessions import Session
from projections.folds.state import State


def is_unattended(state: State, session: Session, now: int) -> bool:
    """Whether the session's running turn, or else its last one, is unattended.

    A turn is unattended if no person's prompt opened it, or if the human has been away since. A subagent
    goes by the turn that briefed it. Which tools a turn may use is a separate question: see `authority`.
    """
    return not session.prompted or now >= away_from(state, session)
