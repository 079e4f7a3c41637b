"""Reading one model's rates from genai-prices. The service runs this module as a process of its own."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache

import msgspec
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices

from commands.config.outcomes import Price
from commands.outcomes.prices import MAX_CACHED_DAYS, PERIOD, DayRates, ModelDay, Tier
from eventstore.events.base import DAY, SECOND


@lru_cache(maxsize=MAX_CACHED_DAYS)
def listed_rates(wanted: ModelDay) -> DayRates:
    if (model := _find(wanted)) is None:
        return []
    starts = range(wanted.day * DAY, (wanted.day + 1) * DAY, PERIOD)
    rates = [_tiers(model.get_prices(datetime.fromtimestamp(start // SECOND, UTC))) for start in starts]
    return rates if all(rates) else []


def _find(wanted: ModelDay) -> ModelInfo | None:
    # A gateway that the list does not know is taken to charge what the model's maker does.
    for provider in (wanted.provider or None, None):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(wanted.model, None, provider, None)[1]
    return None


def _tiers(listed: ModelPrice) -> list[Tier]:
    """The listed price at each size of request. Empty if tokens have no price, which need not mean free."""
    cache = [listed.cache_read_mtok, listed.cache_write_mtok, listed.cache_write_1h_mtok]
    rates = [listed.input_mtok, listed.output_mtok, *cache]
    if listed.input_mtok is None:
        return []
    steps = {tier.start for rate in rates if isinstance(rate, TieredPrices) for tier in rate.tiers}
    per_request = (_above(listed.requests_kcount, 0) or 0) / 1000
    tiers = []
    for step in sorted({0, *steps}):
        input, output, *cached = (_above(rate, step) for rate in rates)
        tiers.append(Tier(step, Price(input or 0, output or 0, *cached), per_request))
    return tiers


def _above(rate: Decimal | TieredPrices | None, tokens: int) -> float | None:
    if isinstance(rate, TieredPrices):
        rate = next((tier.price for tier in reversed(rate.tiers) if tokens >= tier.start), rate.base)
    return None if rate is None else float(rate)


if __name__ == "__main__":
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=ModelDay)
    sys.stdout.buffer.write(msgspec.json.encode(listed_rates(asked)))
