"""The subscriptions in config.toml, which apply to every root session."""

from collections.abc import Callable

from commands.decide.rooms import Configure, configure
from commands.runtime import Runtime
from eventstore.events.grants import Terms
from projections.folds.sessions import Session


class Configured:
    def __init__(self, runtime: Runtime, terms: Callable[[], Terms]) -> None:
        self._runtime, self._terms = runtime, terms
        self._applied: object = None  # The settings that were last applied to all live sessions.
        self._left_out: set[str] = set()

    async def apply(self, session: Session) -> None:
        # Settings restored from the log name no rooms, and applying them would end every subscription.
        entries = self._runtime.settings.technocore.subscriptions
        if self._runtime.settings_complete and not (session.parent or session.gone):
            command = Configure(session.id, entries, self._terms())
            self._left_out.update(await self._runtime.submit(configure, command))

    async def apply_to_all(self) -> None:
        """Apply changed settings to the live sessions. A parked session gets them when it is next opened."""
        runtime = self._runtime
        if (settings := (runtime.settings_complete, runtime.settings.technocore)) != self._applied:
            self._left_out.clear()
            for id in list(runtime.state.sessions):
                if (session := runtime.state.sessions.get(id)) and session.node == runtime.node:
                    await self.apply(session)
            self._applied = settings

    def problems(self) -> list[str]:
        return [f"technocore.subscriptions: {problem}" for problem in sorted(self._left_out)]
