"""Preparing a host's report for the log: pricing a reply, taking a result's digest, and cutting words.

An adapter hands over whole texts, as `reply` and `output`, and knows nothing of prices or settings.
"""

import hmac

from msgspec.structs import replace

from commands.config.settings import Settings
from commands.decide.observing import Observed
from commands.outcomes.prices import DayRates, ModelDay, PriceList, cost_at, listed_cost, own_price
from commands.runtime import Runtime
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import ModelReplied
from eventstore.masking import mask

# Text is masked before it is cut, since half of a secret is not recognised. This margin fits a private key.
_MASK_MARGIN = 4000
_CUT = "…"


class Recorder:
    """Prepares reports for the service, which reads the price list through another process."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._key = runtime.home.secret("fingerprint").encode()
        self._prices = PriceList()

    async def prepare(self, observed: Observed, host_millis: int) -> Observed:
        now = self._runtime.now()
        observed = observed._replace(time=host_millis * 1000 if 0 < host_millis * 1000 < now else now)
        wanted = rates_needed(observed, self._runtime.settings)
        rates = await self._prices.rates(wanted) if wanted else []
        return prepared(observed, self._runtime.settings, rates, self._key)


def rates_needed(observed: Observed, settings: Settings) -> ModelDay | None:
    """What to look up in the price list for `prepared`, if anything."""
    reply = observed.what
    if isinstance(reply, ModelReplied) and _needs_price(reply) and not own_price(reply, settings.prices):
        return ModelDay.of(reply, observed.time)
    return None


def prepared(observed: Observed, settings: Settings, rates: DayRates, key: bytes) -> Observed:
    what, text = observed.what, dict(observed.text)
    if isinstance(what, ModelReplied) and _needs_price(what):
        price = own_price(what, settings.prices)
        usd = cost_at(what, price) if price else listed_cost(what, rates, observed.time)
        what = replace(what, usd=usd)
    elif isinstance(what, CallEnded):
        output = text.pop("output", "")
        digest = hmac.digest(key, output.encode(errors="replace"), "sha256")
        what = replace(what, result=digest[:8].hex())
        if what.status != "ok" and (tail := _end_of(output.strip(), settings.record.output_chars)):
            text["output"] = tail
    if reply := shortened(text.pop("reply", "").strip(), settings.record.reply_chars):
        text["reply"] = reply
        what = replace(what, spoke=True) if isinstance(what, ModelReplied) else what
    return observed._replace(what=what, text=text)


def shortened(text: str, most: int) -> str:
    """At most `most` characters, masked. A long text keeps both ends, since a verdict stands at either."""
    if len(text) <= most:
        return text
    end = _end_of(text, most // 2)
    return mask(text[: most + _MASK_MARGIN])[: most - len(end)] + end


def _end_of(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    masked = mask(text[-most - _MASK_MARGIN :])
    return _CUT + masked[max(0, len(masked) - most + 1) :] if most else ""


def _needs_price(reply: ModelReplied) -> bool:
    """A reply without tokens had no usage reported, so its cost is unknown."""
    return reply.usd is None and bool(reply.model) and reply.tokens > 0
