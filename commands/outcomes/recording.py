"""Preparing a host's report for the log: pricing a reply, taking a result's digest, and cutting words.

An adapter hands over whole texts, as `reply` and `output`, and knows nothing of prices or settings.
"""

import hmac
from collections import deque

from msgspec.structs import replace

from commands.config.settings import Settings
from commands.decide.observing import Observed
from commands.outcomes.prices import DayRates, ModelDay, PriceList, cost_at, listed_cost, own_price
from commands.runtime import Runtime
from eventstore.events.outcomes import CallEnded, JobEnded
from eventstore.events.sessions import ModelReplied
from eventstore.masking import mask

# Text is masked before it is cut, since half of a secret is not recognised. This margin fits a private key.
_MASK_MARGIN = 4000
_CUT = "…"
_MAX_ENDED_JOBS = 64
_HOST_CLOCK_STEP = 1000  # Hosts give times in milliseconds.


class Recorder:
    """Prepares reports for the service, which reads the price list through another process."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._key = runtime.home.secret("fingerprint").encode()
        self._prices = PriceList()
        self._ended_jobs: deque[Observed] = deque(maxlen=_MAX_ENDED_JOBS)

    async def prepare(self, observed: Observed, host_millis: int) -> list[Observed]:
        now = self._runtime.now()
        observed = observed._replace(time=host_millis * 1000 if 0 < host_millis * 1000 < now else now)
        wanted = rates_needed(observed, self._runtime.settings)
        rates = await self._prices.rates(wanted) if wanted else []
        return [prepared(observed, self._runtime.settings, rates, self._key), *self._early_end(observed)]

    def _early_end(self, observed: Observed) -> list[Observed]:
        """A quick job can end before the result of the call that started it. Its end is then repeated."""
        what = observed.what
        if isinstance(what, JobEnded):
            self._ended_jobs.append(observed)
        elif isinstance(what, CallEnded) and what.job:
            call = self._runtime.state.outcomes.calls.get(observed.session, {}).get(what.call_id)
            began = call.allowed_at if call and call.allowed_at else observed.time
            # A restarted host uses ids again, so the end must be later than the call's start.
            return [
                each._replace(seq=None)
                for each in self._ended_jobs
                if isinstance(each.what, JobEnded)
                and (each.session, each.what.job) == (observed.session, what.job)
                and each.time + _HOST_CLOCK_STEP > began
            ]
        return []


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
