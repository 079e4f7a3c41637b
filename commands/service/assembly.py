"""The one place where the features are put together into a service."""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, closing
from typing import Any

from commands.checkpoints.feature import feature as checkpoints
from commands.clock import wall_clock
from commands.companion.feature import feature as companion
from commands.companion.memory.feature import feature as memory
from commands.companion.reach.feature import feature as reach
from commands.config.reading import BadConfig, read_settings
from commands.config.recording import recorded_settings, to_record
from commands.config.settings import Settings
from commands.decide.nodes import LoadPolicy, load_policy
from commands.dispatch import SNAPSHOT_EVERY, Dispatcher
from commands.feature import Action, Feature, Tool
from commands.gate.judge.feature import feature as judge
from commands.gate.shell import rules_digest
from commands.gate.teaching.feature import feature as teaching
from commands.grants.feature import feature as grants
from commands.grants.wake_command import wake_command
from commands.home import Home
from commands.hosts.adapter import HostAdapter
from commands.hosts.dsh.adopting import feature as adopting
from commands.hosts.hooks.notices import feature as notices
from commands.hosts.protected import protected_with
from commands.locales import choose_language
from commands.notify.feature import feature as notify
from commands.outcomes.feature import feature as outcomes
from commands.runtime import Runtime
from commands.service.erasing import feature as erasing
from commands.service.hosts import ADAPTERS, TOOLS_BY_HOST
from commands.service.log_care import feature as log_care
from commands.service.log_care import refuse_lost_log, remember_log
from commands.service.panel import feature as panel
from commands.service.upkeep import Upkeep
from commands.shared_dispatch import SharedDispatcher
from commands.triggers.feature import FEATURES as TRIGGERS
from eventstore.events.nodes import PolicyLoaded
from eventstore.writer import Writer, open_writer
from projections.language import _

FEATURES: tuple[Callable[[Runtime], Feature], ...] = (
    *TRIGGERS,
    grants,
    outcomes,
    checkpoints,
    notify,
    judge,
    lambda runtime: teaching(runtime, runtime.protected),
    memory,
    reach,
    companion,
    erasing,
    log_care,
    panel,
    adopting,
    lambda runtime: notices(runtime, frozenset(kind for kind, each in ADAPTERS.items() if each.dialect)),
)
FOR_PRESETS = (memory, reach, companion)
RESTART_SECONDS = 30

logger = logging.getLogger(__name__)


class Service:
    """The whole service except HTTP and timers. The CLI uses it too, when no service is running."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.adapters: Mapping[str, HostAdapter] = ADAPTERS
        runtime.protected = protected_with(each.protected() for each in ADAPTERS.values())
        self.features = [build(runtime) for build in FEATURES]
        self.tools: dict[str, Tool[Any]] = {t.name: t for feature in self.features for t in feature.tools}
        common = (
            each for build, each in zip(FEATURES, self.features, strict=True) if build not in FOR_PRESETS
        )
        self.common_tools: dict[str, Tool[Any]] = {t.name: t for feature in common for t in feature.tools}
        self.actions: dict[str, Action[Any]] = {
            a.name: a for feature in self.features for a in feature.actions
        }
        slash_commands = [command for feature in self.features for command in feature.slash_commands]
        self.slash_commands = {c.name: c for c in (wake_command(runtime, self.actions), *slash_commands)}
        self._troubles: dict[object, str] = {}
        self._config_seen: object = None
        self.upkeep = Upkeep(runtime, self.features, self._reload_config)

    async def load(self, settings: Settings) -> None:
        """Put settings in force, once they are in the log."""
        runtime = self.runtime
        loaded, text = to_record(settings, rules_digest(), runtime.home.secret("fingerprint"))
        await runtime.submit(load_policy, LoadPolicy(runtime.node, loaded, text))
        runtime.settings, runtime.settings_complete = settings, True
        choose_language(settings.language)

    def restore_settings(self) -> bool:
        """Take the last good settings from the log. False if it cannot give the gate's rules back whole."""
        runtime = self.runtime
        if (node := runtime.state.nodes.get(runtime.node)) is None:
            return False
        runtime.settings, loss = recorded_settings(runtime.log, node.loaded)
        choose_language(runtime.settings.language)
        return loss is None

    async def tick(self) -> None:
        """Do every chore once. A running service leaves that to its timer."""
        await self.upkeep.look_outside()
        await self.upkeep.do_what_is_due()

    def problems(self) -> list[str]:
        """The problems of this process, which the log does not record."""
        dispatcher = self.runtime.dispatcher
        own = [dispatcher.failure, *self._troubles.values(), *self.upkeep.problems()]
        if not dispatcher.writer.scrub():
            own.append(_("Erased words are still on disk, because another program is reading the log."))
        others = [problem for feature in self.features for problem in feature.problems()]
        return list(dict.fromkeys(problem for problem in (*own, *others) if problem))

    async def run_background(self, *more: Callable[[], Awaitable[None]]) -> None:
        work = [feature.background for feature in self.features if feature.background]
        await asyncio.gather(*map(self._keep_running, (*work, *more)))

    async def _keep_running(self, work: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                return await work()
            except Exception as error:
                logger.exception("Background work failed")
                self._troubles[work] = _("Background work failed and will start again: {error}").format(
                    error=_first_cause(error)
                )
            if self.runtime.dispatcher.failure:  # The next commit shows that the log takes writes again.
                await self.runtime.changed(RESTART_SECONDS)
            else:
                await asyncio.sleep(RESTART_SECONDS)
            del self._troubles[work]

    async def _reload_config(self) -> None:
        file = self.runtime.home.config
        try:
            seen: object = file.read_bytes()
        except OSError as error:  # A missing file is fine. `read_settings` reports any other error.
            seen = error.errno
        if seen == self._config_seen:
            return
        try:
            await self.load(read_settings(file))
            self._troubles.pop(BadConfig, None)
        except BadConfig as error:
            logger.error("%s", error)
            self._troubles[BadConfig] = _("{error} The last good configuration stays in force.").format(
                error=error
            )
        self._config_seen = seen


def _first_cause(error: Exception) -> Exception:
    """The text of a task group's error names no cause."""
    return _first_cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


@asynccontextmanager
async def open_service(
    home: Home, snapshot_every: int = SNAPSHOT_EVERY, new_log: bool = False
) -> AsyncIterator[Service]:
    home.create()
    if not new_log:
        refuse_lost_log(home)
    with (
        open_writer(home.log_url) as writer,
        closing(_dispatcher(home, writer, snapshot_every)) as dispatcher,
    ):
        service = Service(Runtime(home, dispatcher, TOOLS_BY_HOST))
        try:
            await service.load(read_settings(home.config))
        except BadConfig:
            # A bad edit must not keep the gate down after a restart. The first tick reports it.
            if not service.restore_settings():
                raise
        remember_log(home)
        try:
            yield service
        finally:
            for feature in service.features:
                feature.close()


def _dispatcher(home: Home, writer: Writer, snapshot_every: int) -> Dispatcher:
    kind = Dispatcher if writer.exclusive else SharedDispatcher
    return kind(writer, _node_name(home, writer), wall_clock, snapshot_every)


def _node_name(home: Home, writer: Writer) -> str:
    """This machine's name in the log. It outlives a new host name, and follows a restored log file."""
    file = home.node_file
    kept = file.read_text(encoding="utf-8").strip() if file.exists() else ""
    last = next(writer.read(types=[PolicyLoaded.type], newest_first=True, limit=1), None)
    name = (
        last.node if last and writer.exclusive else kept or f"{socket.gethostname()}-{secrets.token_hex(2)}"
    )
    if name != kept:
        home.write(file, name)
    return name
