"""The running processes of hook hosts. Each counts as a bridge for as long as it lives."""

from contextlib import suppress
from typing import NamedTuple

import psutil

from commands.decide.nodes import connect, disconnect
from commands.hosts.hooks.dialect import Dialect, Profile
from commands.hosts.hooks.installation import installation_of
from commands.hosts.hooks.payloads import Delivery
from commands.runtime import Runtime
from eventstore.events.base import SECOND
from eventstore.events.nodes import BridgeConnected, BridgeLeft, Capabilities
from projections.folds.nodes import Bridge

_SHELLS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "busybox")
_CLOCK_DRIFT = 5 * SECOND  # A process's start is worked out from the time of booting, which is not exact.


class HostProcess(NamedTuple):
    process: psutil.Process
    profile: Profile
    ancestors: frozenset[int]


def host_id(kind: str, profile: Profile) -> str:
    return f"{kind}-{profile}"


def host_above(pid: int) -> psutil.Process | None:
    """The process that started a hook or a monitor. None if either is gone, or out of our sight."""
    with suppress(psutil.Error):
        parent = psutil.Process(pid).parent()
        while parent and parent.name() in _SHELLS:
            parent = parent.parent()
        return parent
    return None


def _is_adopter(process: psutil.Process, kind: str, former: HostProcess | None) -> bool:
    """A hook that outlives its host is adopted by a process further up, which is no host and never exits."""
    if kind in process.name():  # In a container, the host itself can be process 1.
        return False
    return process.pid == 1 or process.name() == "systemd" or bool(former and process.pid in former.ancestors)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Processes:
    def __init__(self, runtime: Runtime, kinds: frozenset[str]) -> None:
        self._runtime, self._kinds = runtime, kinds
        self._by_bridge: dict[str, psutil.Process] = {}

    async def greet(
        self, dialect: Dialect, delivery: Delivery, former: HostProcess | None
    ) -> HostProcess | None:
        """Find the host that is running a hook, and record it if it is new. `former` last had the session."""
        if delivery.late or (process := host_above(delivery.pid)) is None:
            return None
        try:
            if _is_adopter(process, dialect.kind, former):
                return None
            environment = psutil.Process(delivery.pid).environ()
            profile, version = dialect.describe(delivery.hook, environment, process.cmdline())
            started = round(process.create_time() * SECOND)
            ancestors = frozenset(each.pid for each in process.parents())
        except psutil.Error:
            return None
        bridge = f"{dialect.kind}-{started // SECOND}-{process.pid}"
        self._by_bridge[bridge] = process
        if bridge not in self._runtime.state.bridges:
            host, can = host_id(dialect.kind, profile), self._capabilities(dialect, profile)
            connected = BridgeConnected(bridge, host, profile, version, dialect.kind, can, started)
            await self._runtime.submit(connect, connected)
        return HostProcess(process, profile, ancestors)

    async def notice_exits(self) -> None:
        runtime = self._runtime
        for bridge in list(runtime.state.bridges.values()):
            if bridge.node == runtime.node and bridge.host_kind in self._kinds and not self._lives(bridge):
                self._by_bridge.pop(bridge.id, None)
                await runtime.submit(disconnect, BridgeLeft(bridge.id, silent=False))

    def _lives(self, bridge: Bridge) -> bool:
        if bridge.id not in self._by_bridge:  # An earlier run of the service met it.
            try:
                process = psutil.Process(int(bridge.id.rpartition("-")[2]))
                if abs(process.create_time() * SECOND - (bridge.host_started or 0)) > _CLOCK_DRIFT:
                    return False
            except (psutil.Error, ValueError):
                return False
            self._by_bridge[bridge.id] = process
        return is_alive(self._by_bridge[bridge.id])

    def _capabilities(self, dialect: Dialect, profile: Profile) -> Capabilities:
        installed = installation_of(self._runtime.home, dialect.kind)
        wakes_closed = bool(installed and installed.wake_closed)
        return Capabilities(
            asks=profile != "headless",
            wakes_open=profile in dialect.waking_profiles or (wakes_closed and profile == "headless"),
            wakes_closed=wakes_closed,
            ends_turns=dialect.ends_turns,
        )
