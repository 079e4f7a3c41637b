"""What the hooks say when they hold something back."""

from projections.folds.state import State
from projections.folds.turns import latest_turn
from projections.language import _
from projections.queries.limits import stop_of
from projections.queries.wakes import is_paused
from projections.views.grants.limits import limit_phrase


def stale_text() -> str:
    return _("wakeledger dropped this wake-up call, which is used up or out of date.")


def held_text(state: State, id: str) -> str:
    """Why a session's turn may not begin, or may not go on."""
    session, turn = state.sessions[id], latest_turn(state, id)
    if turn and turn.rejection == "notice_withdrawn":
        return stale_text()
    if is_paused(state, session):
        return _(
            "wakeledger stopped this turn: unattended work is paused. `wakeledger resume` lets it go on."
        )
    if stop := stop_of(state, session, session.authority):
        wording = _("wakeledger stopped this turn: {why}. `wakeledger continue` lets it go on.")
        return wording.format(why=limit_phrase(stop.reached))
    return _("wakeledger stopped this turn: no grant or allowance is left for it. See `wakeledger status`.")
