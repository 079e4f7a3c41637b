"""The turns of any stretch of the log, a page at a time. The cost of a page does not grow with the log."""

from msgspec import Struct

from eventstore.log import Log
from projections.folding import fold
from projections.folds.registry import evolve
from projections.folds.turns import TurnFacts, latest_turn
from projections.moments import in_family
from projections.views.outcomes.summary import TurnSummary, summarise

MAX_EVENTS = 10_000


class TurnPage(Struct):
    position: int
    items: list[TurnSummary]  # By when they ended, newest first.
    next: int | None  # The `cursor` for the page that follows. A page may be empty and still have one.


def turn_page(log: Log, position: int, cursor: int, session: str | None, limit: int) -> TurnPage:
    """The turns that ended before `cursor`, or with 0, by `position`."""
    until = min(cursor - 1, position) if cursor else position
    after = max(0, until - MAX_EVENTS)
    state = fold(log, after)
    ended: list[tuple[int, str, TurnFacts]] = []
    for record in log.read(after, until):
        turn = latest_turn(state, record.session)
        evolve(state, record)
        if turn and turn.ended == record.position and (not session or in_family(state, record, session)):
            ended.append((record.position, record.session or "", turn))
    following = ended[-limit][0] if len(ended) > limit else after + 1 if after else None
    return TurnPage(
        position, [summarise(log, id, turn) for _end, id, turn in ended[: -limit - 1 : -1]], following
    )
