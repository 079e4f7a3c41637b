"""Grants that are about to run out while something still depends on them."""

from eventstore.events.base import HOUR
from projections.folds.grants import Grant
from projections.folds.state import State
from projections.language import _
from projections.queries.schedules import one_time
from projections.views.phrases import wakes_left_clause, when, zone_of

# A grant is also running out once this share of its wakes, or less, is left.
LOW_SHARE = 0.1


def running_out(state: State, now: int, session: str | None = None) -> list[Grant]:
    repeating = {t.grant for t in state.triggers.values() if t.active and one_time(t.armed.spec) is None}
    return [
        grant
        for grant in state.grants.values()
        if session in (None, grant.session)
        and (grant.id in repeating or grant.terms.standing)
        and grant.live(now)
        and _nearly_over(state, grant, now)
    ]


def running_out_text(state: State, grant: Grant) -> str:
    zone = zone_of(state, state.sessions[grant.session].node)
    left = wakes_left_clause(grant.wakes_left)
    return _(
        "Grant {id} is running out (until {time}{left}). The user can keep it with `/wake renew {id}`."
    ).format(id=grant.id, time=when(grant.terms.expires, zone), left=left)


def warned_from(state: State, grant: Grant) -> int:
    """When time alone makes the grant count as running out."""
    warning = state.policy(state.sessions[grant.session].node).grants.warn_hours * HOUR
    return grant.terms.expires - min(warning, (grant.terms.expires - grant.time) // 4)


def _nearly_over(state: State, grant: Grant, now: int) -> bool:
    terms = grant.terms
    low = terms.wakes is not None and terms.wakes - grant.spent <= terms.wakes * LOW_SHARE
    return low or now >= warned_from(state, grant)
