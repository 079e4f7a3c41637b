"""Runs the checks: a task for each, which looks, records what changed, and sleeps."""

import asyncio
import logging
from contextlib import nullcontext

from commands.decide.checks import Found, record_check
from commands.runtime import Runtime
from commands.triggers.kinds import SOURCES
from commands.triggers.probe import CannotRun, Finding, Probe
from commands.triggers.source import TriggersOfKind
from eventstore.events.checks import CheckFired, CheckNoted
from eventstore.events.triggers import Check
from projections.folds.triggers import Trigger
from projections.folds.watches import CheckProgress
from projections.queries.kinds import RULES
from projections.queries.watches import RECOUNT_INTERVAL, is_watching, may_act

ATTEMPTS_BEFORE_TELLING = 3
ACTING_AT_ONCE = 8
REVIEW_SECONDS = 0.5
_LASTING = ("erased", "scripts_changed", "rules")  # Trying again will not help, so these are told at once.

logger = logging.getLogger(__name__)


class Checks:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._triggers = TriggersOfKind(runtime, Check)
        self._acting = asyncio.Semaphore(ACTING_AT_ONCE)

    async def run(self) -> None:
        tasks: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                wanted = {trigger.id: trigger for trigger in self._triggers if self._runs(trigger)}
                for id in [id for id, task in tasks.items() if id not in wanted or task.done()]:
                    tasks.pop(id).cancel()
                for id, trigger in wanted.items():
                    if id not in tasks and (make := SOURCES.of(trigger.armed.spec).probe):
                        tasks[id] = group.create_task(
                            self._follow(id, make(self._runtime, trigger.armed.spec))
                        )
                await asyncio.sleep(REVIEW_SECONDS)

    def _runs(self, trigger: Trigger) -> bool:
        state, now = self._runtime.state, self._runtime.now()
        if state.sessions[trigger.session].node != self._runtime.node or not is_watching(state, trigger, now):
            return False
        return not RULES.of(trigger.armed.spec).acts or may_act(state, trigger, now)

    async def _follow(self, id: str, probe: Probe) -> None:
        runtime, failures = self._runtime, 0
        while trigger := runtime.state.triggers.get(id):
            async with self._acting if RULES.of(trigger.armed.spec).acts else nullcontext():
                if not ((trigger := runtime.state.triggers.get(id)) and self._runs(trigger)):
                    return
                # A fire that joins others which wait already would only grow the log.
                if not (trigger.waiting and 0 <= runtime.now() - trigger.fired_at < RECOUNT_INTERVAL):
                    failures = await self._check(trigger, probe, failures)
            await asyncio.sleep(probe.pause_seconds())

    async def _check(self, trigger: Trigger, probe: Probe, failures: int) -> int:
        """Take one look. Returns how many in a row have failed."""
        recorded = trigger.progress_as(CheckProgress)
        try:
            finding = await self._look(trigger, probe, recorded)
        except CannotRun as error:
            keeps_failing = failures + 1 >= ATTEMPTS_BEFORE_TELLING and recorded.breakage is None
            if keeps_failing or (error.breakage in _LASTING and recorded.breakage not in _LASTING):
                broken = CheckFired(trigger.id, "broken", breakage=error.breakage)
                await self._runtime.submit(record_check, Found(broken, {"content": str(error)}))
            return failures + 1
        if finding or recorded.breakage:
            await self._runtime.submit(record_check, _found(trigger.id, finding))
        return 0

    async def _look(self, trigger: Trigger, probe: Probe, recorded: CheckProgress) -> Finding | None:
        text = self._runtime.log.text(trigger.armed.words)
        slots = {slot: words for slot, words in text.items() if words is not None}
        if text.keys() - slots.keys() - {"note", "name"}:
            raise CannotRun("erased")
        try:
            return await probe.look(slots, recorded)
        except CannotRun:
            raise
        except Exception as error:  # One check's fault must not stop the others.
            logger.exception("Check %s failed", trigger.id)
            raise CannotRun("no_result", repr(error)) from error


def _found(id: str, finding: Finding | None) -> Found:
    if finding is None:
        return Found(CheckNoted(id), {})
    text = {} if finding.output is None else {"output": finding.output}
    if finding.edge is None:
        return Found(CheckNoted(id, finding.seen), text)
    return Found(CheckFired(id, finding.edge, finding.seen), text | {"content": finding.content})
