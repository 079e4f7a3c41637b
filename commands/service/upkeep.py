"""The service's chores: reading what changed outside, and doing what is due.

Each chore runs apart from the others. One that fails is a problem in `status`, and stops no other.
"""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from commands.decide.agenda import Agenda
from commands.decide.upkeep import tick
from commands.feature import Feature
from commands.runtime import Runtime
from eventstore.errors import LogError

logger = logging.getLogger(__name__)


class Upkeep:
    def __init__(
        self, runtime: Runtime, features: Sequence[Feature], reload_config: Callable[[], Awaitable[None]]
    ) -> None:
        self._runtime, self._features, self._reload_config = runtime, features, reload_config
        self._agenda = Agenda(0)
        self._seen: int | None = None  # The position that the agenda was made from. None after a failure.
        self._troubles: dict[object, str] = {}

    @property
    def next_due(self) -> int | None:
        return self._agenda.next

    @property
    def outdated(self) -> bool:
        """Whether the state has moved on since `next_due` was worked out."""
        return self._seen != self._runtime.state.position

    def problems(self) -> list[str]:
        return [*self._troubles.values(), *self._agenda.failures]

    async def look_outside(self) -> None:
        await self.attempt(self._runtime.dispatcher.tend)
        await self.attempt(self._reload_config)

    async def do_what_is_due(self) -> None:
        """What is due is worked out from the log, so a missed or repeated tick does no harm."""
        position = self._runtime.state.position
        done = [await self.attempt(self._tick)]
        done += [await self.attempt(each.due, self._agenda) for each in self._features if each.due]
        self._runtime.ticks += 1
        self._seen = position if all(done) else None

    async def attempt(self, chore: Callable[..., Awaitable[None]], *arguments: Any) -> bool:
        try:
            await chore(*arguments)
        except Exception as error:
            problem = str(error) or repr(error)
            if self._troubles.get(chore) != problem:
                logger.error("Could not do what is due: %s", error, exc_info=not isinstance(error, LogError))
            self._troubles[chore] = problem
            return False
        self._troubles.pop(chore, None)
        return True

    async def _tick(self) -> None:
        runtime = self._runtime
        self._agenda = Agenda(runtime.now(), unfinished=True)
        while self._agenda.unfinished:
            self._agenda = await runtime.submit(tick, runtime.node)
