"""Asking the judge about a command, unless its answer is cached or it is paused."""

import asyncio
import logging
import time
from collections import OrderedDict
from contextlib import aclosing
from hashlib import sha256

from msgspec.structs import replace

from commands.config.judge import JudgeSettings
from commands.gate.examination import Examination
from commands.gate.judge.client import Client, NoAnswer, endpoint
from commands.gate.judge.keys import Key, find_key
from commands.gate.judge.question import prepare_upload, question_digest
from commands.home import Home
from eventstore.events.gate import Judgement
from projections.folds.judge import Circuit

logger = logging.getLogger(__name__)


class Judge:
    def __init__(self) -> None:
        self._client = Client()
        self._answers: OrderedDict[bytes, Judgement] = OrderedDict()
        self._probing = False

    async def aclose(self) -> None:
        await self._client.close()

    async def consult(
        self, examination: Examination, settings: JudgeSettings, key: Key | None, circuit: Circuit = "ready"
    ) -> Judgement:
        """Get the judgement on a command. If the judge fails, `unjudged` names the cause; nothing is raised.

        When a pause has run out, `circuit` is "probe", and only one call at a time is sent.
        """
        if key is None:
            return Judgement(unjudged="no_key")
        cache_key = _cache_key(examination, settings)
        if known := self._answers.get(cache_key):
            self._answers.move_to_end(cache_key)
            return known
        if circuit == "paused" or (circuit == "probe" and self._probing):
            return Judgement(unjudged="paused")
        self._probing |= circuit == "probe"
        try:
            judgement = await self._ask(examination, settings, key)
        finally:
            self._probing &= circuit != "probe"
        if not judgement.unjudged:
            self._answers[cache_key] = replace(judgement, cached=True, micros=0, input_tokens=0, cost_usd=0.0)
            while len(self._answers) > settings.cache_size:
                self._answers.popitem(last=False)
        return judgement

    async def _ask(self, examination: Examination, settings: JudgeSettings, key: Key) -> Judgement:
        if (upload := prepare_upload(examination, settings, key.value)) is None:
            return Judgement(unjudged="too_large")
        began = time.perf_counter_ns()
        try:
            answer = await self._client.ask(upload.state, settings, key.value)
        except NoAnswer as error:
            logger.warning("The judge gave no answer (%s): %s", error.kind, error)
            return Judgement(unjudged=error.kind, micros=micros_since(began))
        return Judgement(
            answer.probability,
            question=question_digest(settings),
            withheld=upload.withheld,
            micros=micros_since(began),
            input_tokens=answer.input_tokens,
            cost_usd=answer.input_tokens * settings.usd_per_million_tokens / 1e6,
        )


def judge_once(examination: Examination, home: Home, settings: JudgeSettings) -> Judgement | None:
    """Ask the judge without the service, and so with no cache and no pause.

    Returns None if the judge is turned off, or if the offline rules settle the command.
    """

    async def consult() -> Judgement:
        async with aclosing(Judge()) as judge:
            return await judge.consult(examination, settings, find_key(home, settings))

    return asyncio.run(consult()) if settings.enabled and examination.needs_judge else None


def micros_since(began: int) -> int:
    return (time.perf_counter_ns() - began) // 1000


def _cache_key(examination: Examination, settings: JudgeSettings) -> bytes:
    scripts = [(file.path, file.text) for file in examination.inspection.files if file.text]
    return sha256(
        ascii((endpoint(settings), question_digest(settings), examination.subject, scripts)).encode()
    ).digest()
