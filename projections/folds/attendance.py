"""From when a session's work counts as unattended. Folds and queries share this."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eventstore.events.base import MINUTE
from projections.folds.sessions import Session

if TYPE_CHECKING:
    from projections.folds.state import State


def away_from(state: State, session: Session) -> int:
    """The time from which the session's human counts as away, unless they speak again."""
    root = state.sessions[session.root]
    return root.heard_at + state.policy(root.node).unattended.away_minutes * MINUTE


def unattended_from(state: State, session: Session) -> int:
    """The time from which the session's turn is unattended. 0 if no person's prompt opened it."""
    return away_from(state, session) if session.prompted and session.authority.kind == "human" else 0
