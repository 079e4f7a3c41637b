"""What a model's reply costs, by the user's own prices or else by the list that genai-prices bundles.

That list would take the idle service past its memory budget, so the service has another process read it.
The process hands back one model's rates for one day. Nothing is fetched from the network.
"""

import asyncio
import logging
import sys
from asyncio.subprocess import PIPE
from collections.abc import Mapping
from fnmatch import fnmatchcase
from time import monotonic
from typing import NamedTuple

import msgspec
from msgspec import Struct

from commands.config.outcomes import Price
from eventstore.events.base import DAY, MINUTE
from eventstore.events.sessions import ModelReplied

PERIOD = 15 * MINUTE  # Rates that go by the time of day change on a quarter of an hour.
MAX_CACHED_DAYS = 64
LOOKUP_SECONDS = 10
RETRY_SECONDS = 60

logger = logging.getLogger(__name__)


class Tier(Struct, frozen=True):
    above: int  # The price applies to a whole request whose input has more tokens than this.
    price: Price
    per_request: float = 0.0


DayRates = list[list[Tier]]  # For each period of a UTC day, its tiers in rising order. Empty if unknown.


class ModelDay(NamedTuple):
    provider: str
    model: str
    day: int  # Days since the epoch.

    @classmethod
    def of(cls, reply: ModelReplied, time: int) -> "ModelDay":
        return cls(reply.provider or "", reply.model or "", time // DAY)


def own_price(reply: ModelReplied, prices: Mapping[str, Price]) -> Price | None:
    """The entry of `[prices]` for the reply's model: one that names it, or else the first glob that fits."""
    names = [f"{reply.provider}/{reply.model}".lower(), (reply.model or "").lower()]
    entries = {pattern.lower(): price for pattern, price in prices.items()}
    fitting = (pattern for pattern in entries if any(fnmatchcase(name, pattern) for name in names))
    return next((entries[key] for key in (*names, *fitting) if key in entries), None)


def cost_at(reply: ModelReplied, price: Price) -> float:
    cache_read = price.input if price.cache_read is None else price.cache_read
    cache_write = price.input if price.cache_write is None else price.cache_write
    cache_write_1h = cache_write if price.cache_write_1h is None else price.cache_write_1h
    millionths = (
        reply.input_tokens * price.input
        + reply.cached_tokens * cache_read
        + (reply.cache_write_tokens - reply.cache_write_1h_tokens) * cache_write
        + reply.cache_write_1h_tokens * cache_write_1h
        + reply.output_tokens * price.output
    )
    return round(millionths / 1e6, 10)


def listed_cost(reply: ModelReplied, rates: DayRates, time: int) -> float | None:
    if not rates:
        return None
    read = reply.input_tokens + reply.cached_tokens + reply.cache_write_tokens
    base, *higher = rates[time % DAY // PERIOD]
    tier = next((tier for tier in reversed(higher) if read > tier.above), base)
    return cost_at(reply, tier.price) + tier.per_request


class PriceList:
    """The bundled list, as the service reads it."""

    def __init__(self) -> None:
        self._known: dict[ModelDay, DayRates] = {}
        self._one_at_a_time = asyncio.Lock()
        self._retry_at = 0.0

    async def rates(self, wanted: ModelDay) -> DayRates:
        if wanted not in self._known:
            async with self._one_at_a_time:
                if wanted not in self._known and monotonic() >= self._retry_at:
                    await self._look_up(wanted)
        return self._known.get(wanted, [])

    async def _look_up(self, wanted: ModelDay) -> None:
        try:
            self._known[wanted] = await _read_in_worker(wanted)
        except (OSError, msgspec.DecodeError) as error:
            logger.error("Could not read the price list, so costs are recorded as unknown: %r", error)
            self._retry_at = monotonic() + RETRY_SECONDS
        if len(self._known) > MAX_CACHED_DAYS:
            del self._known[next(iter(self._known))]


async def _read_in_worker(wanted: ModelDay) -> DayRates:
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "commands.outcomes.price_list", stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        async with asyncio.timeout(LOOKUP_SECONDS):
            output, errors = await worker.communicate(msgspec.json.encode(wanted))
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    if worker.returncode:
        raise ChildProcessError(errors.decode(errors="replace").strip().rpartition("\n")[2])
    return msgspec.json.decode(output, type=DayRates)
