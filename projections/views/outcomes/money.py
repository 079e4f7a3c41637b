"""Amounts of money in words, and the estimate that comes with a confirmation."""

import math
from collections.abc import Iterable
from typing import Protocol

from eventstore.events.base import DAY
from eventstore.events.grants import Terms
from projections.folds.state import State
from projections.language import _, ngettext
from projections.views.phrases import wakes


class Spending(Protocol):
    usd: float  # Of the replies whose price is known.
    unpriced: int


def dollars(usd: float) -> str:
    """Cents are enough for most amounts. A small one gets two significant digits, so it never reads as 0."""
    decimals = min(10, 1 - math.floor(math.log10(usd))) if 0 < usd < 0.1 else 2
    return f"${usd:,.{decimals}f}"


def cost_phrase(known_usd: float, unpriced: int) -> str:
    if not unpriced:
        return dollars(known_usd)
    return _("{usd} + unknown").format(usd=dollars(known_usd)) if known_usd else _("unknown")


def total_phrase(parts: Iterable[Spending]) -> str:
    amounts = [(part.usd, part.unpriced) for part in parts]
    return cost_phrase(sum(usd for usd, _count in amounts), sum(count for _usd, count in amounts))


def exact(spent: Spending) -> float | None:
    """The whole amount, or None if any part of it is unknown."""
    return None if spent.unpriced else round(spent.usd, 10)


def estimate(state: State, session: str, terms: Terms, now: int) -> str:
    """What a grant might cost, going by the session's recent wakes, or else by its other turns."""
    kept = state.turns[session].kept if session in state.turns else []
    priced = [turn for turn in kept if turn.requests and not turn.unpriced]
    ended = [turn for turn in priced if turn.ended]
    sample = [turn for turn in ended if turn.opener == "notice"] or ended or priced
    if not sample:
        if any(turn.unpriced for turn in kept):
            return _(
                "Cost: unknown, since the model has no price. Give it one under [prices] in config.toml."
            )
        return _("Cost: no estimate, since this session has had no turn lately.")
    each = sum(turn.usd for turn in sample) / len(sample)
    per_wake = ngettext(
        "Estimate: about {usd} a wake, going by {n} turn of this session",
        "Estimate: about {usd} a wake, going by {n} turns of this session",
        len(sample),
    ).format(usd=dollars(each), n=len(sample))
    daily = terms.wakes_per_day and terms.wakes_per_day * max(1, math.ceil((terms.expires - now) / DAY))
    if (most := min(filter(None, (terms.wakes, daily)), default=None)) is None:
        return _("{estimate}.").format(estimate=per_wake)
    return _("{estimate}; {usd} for {wakes}.").format(
        estimate=per_wake, usd=dollars(each * most), wakes=wakes(most)
    )
