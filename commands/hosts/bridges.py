"""Bridges: greeting them, giving them orders, and noticing when one goes silent."""

import asyncio
import time
from hashlib import sha256

from commands.arguments import describe
from commands.config.settings import Settings
from commands.decide.base import Rejected, Unknown
from commands.decide.nodes import connect, disconnect
from commands.hosts import protocol
from commands.hosts.adapter import Parts
from commands.hosts.protocol import Pinged
from eventstore.events.nodes import BridgeConnected, BridgeLeft
from projections.folds.nodes import Bridge
from projections.folds.state import State
from projections.language import _
from projections.queries.crowding import is_crowded, working_on_wakes
from projections.queries.limits import must_end, resumable
from projections.queries.wakes import admissible

POLL_SECONDS = 10
SILENT_SECONDS = 45
PING_SECONDS = 5
# Orders are worked out no more often than this, however fast the log grows.
SETTLE_SECONDS = 0.05


class Bridges:
    def __init__(self, service: Parts) -> None:
        self._service = service
        self._runtime = service.runtime
        self._polled: dict[str, float] = {}  # When each bridge began its latest poll.
        self._pings = 0
        self.closing = False

    async def hello(self, hello: protocol.Hello) -> protocol.Welcome:
        adapter = self._service.adapters.get(hello.kind)
        if adapter is None or hello.protocol != protocol.PROTOCOL_VERSION:
            problem = _(
                "The bridge is from another release. Run `wakeledger {kind} install`, and restart the host."
            )
            raise Rejected(problem.format(kind=hello.kind))
        capabilities = adapter.capabilities(hello.profile)
        started = hello.started and min(hello.started * 1000, self._runtime.now())
        connected = BridgeConnected(
            hello.bridge, hello.host, hello.profile, hello.version, adapter.kind, capabilities, started
        )
        await self._runtime.submit(connect, connected)
        self._polled[hello.bridge] = time.monotonic()
        return protocol.Welcome(
            [
                schema_of(name, tool.arguments, self._service.runtime.settings)
                for name, tool in self._service.tools.items()
            ],
            [
                protocol.CommandHelp(c.name, c.description, c.hint)
                for c in self._service.slash_commands.values()
            ],
            adapter.forwarded,
        )

    async def goodbye(self, goodbye: protocol.Goodbye) -> None:
        left = BridgeLeft(goodbye.bridge, silent=goodbye.unloaded, unloaded=goodbye.unloaded)
        await self._runtime.submit(disconnect, left)

    async def poll(self, poll: protocol.Poll) -> protocol.Orders:
        runtime = self._runtime
        bridge = bridge_named(runtime.state, poll.bridge)
        began = self._polled[bridge.id] = time.monotonic()
        if bridge.silent and not bridge.unloaded:
            capabilities = runtime.state.capabilities.get(bridge.host)
            again = BridgeConnected(
                bridge.id,
                bridge.host,
                bridge.profile,
                bridge.host_version,
                bridge.host_kind,
                capabilities,
                bridge.host_started,
            )
            await runtime.submit(connect, again)
        seen = None
        while True:
            if seen != (seen := (runtime.version, self._pings)):
                orders = self._orders(bridge)
            if orders.digest != poll.known or self.closing or time.monotonic() > began + POLL_SECONDS:
                return orders
            # A tick can change the orders without an event, as when quiet hours end.
            await asyncio.gather(runtime.changed(timeout=1), asyncio.sleep(SETTLE_SECONDS))

    async def ping(self) -> list[Pinged]:
        """A round trip: end every open poll, and see which bridges open another."""
        self._pings += 1
        asked, bridges = time.monotonic(), self._own()

        def answered(bridge: Bridge) -> bool:
            return self._polled.get(bridge.id, 0) > asked

        while (
            not all(answered(each) or each.silent for each in bridges)
            and time.monotonic() < asked + PING_SECONDS
        ):
            await asyncio.sleep(SETTLE_SECONDS)
        return [Pinged(each.host, each.profile, each.host_version, answered(each)) for each in bridges]

    async def notice_silence(self) -> None:
        now, bridges = time.monotonic(), self._own()
        self._polled = {bridge.id: self._polled.get(bridge.id, now) for bridge in bridges}
        heard = [bridge for bridge in bridges if now <= self._polled[bridge.id] + SILENT_SECONDS]
        for bridge in bridges:
            if not bridge.silent and bridge not in heard:
                replaced = any(each.host == bridge.host and each.since > bridge.since for each in heard)
                await self._runtime.submit(disconnect, BridgeLeft(bridge.id, silent=True))
                # The host crashed and was started again before we missed it, so nothing is left to warn of.
                if replaced:
                    await self._runtime.submit(disconnect, BridgeLeft(bridge.id, silent=False))

    def _own(self) -> list[Bridge]:
        """The bridges that poll this service. The process of a host with hooks does not."""
        here = (each for each in self._runtime.state.bridges.values() if each.node == self._runtime.node)
        return [bridge for bridge in here if not self._service.adapters[bridge.host_kind].dialect]

    def _orders(self, bridge: Bridge) -> protocol.Orders:
        state, now = self._runtime.state, self._runtime.now()

        def serves(session: str) -> bool:
            return (state.sessions[session].node, state.sessions[session].host) == (bridge.node, bridge.host)

        reasons = [reason for reason in reasons_to_wake(state, bridge.node, now) if serves(reason[0])]
        wake = list(dict.fromkeys(session for session, *_why in reasons))
        cancel = [
            protocol.Cancel(session.id, session.turn.number)
            for session in state.sessions.values()
            if session.turn and serves(session.id) and must_end(state, session, now)
        ]
        busy = [state.sessions[session].turn is not None for session in wake]
        digest = sha256(repr((reasons, busy, cancel, self._pings)).encode()).hexdigest()[:16]
        return protocol.Orders(digest, wake, cancel)


def reasons_to_wake(state: State, node: str, now: int) -> list[tuple[str, str, str]]:
    """Each is a session that should be opened and asked, and two words that change when its reason does."""
    working = working_on_wakes(state, node, now)
    # A delivered notice counts too: if the host died in its turn, only opening the session tells.
    return [
        *(
            (n.session, n.id, n.stage)
            for n in state.notices.values()
            if n.stage != "finished" and n.kind != "attached"
        ),
        *(
            (work.session, str(work.authority.origin), str(work.notice))
            for work in resumable(state, now)
            if not is_crowded(state, work.session, now, working)
        ),
        *(
            (t.session, t.id, str(t.waiting and t.waiting.first))
            for t in admissible(state, now)
            if not is_crowded(state, t.session, now, working)
        ),
    ]


def schema_of(name: str, arguments: type, settings: Settings) -> protocol.ToolSchema:
    return protocol.ToolSchema(name, *describe(arguments, settings))


def bridge_named(state: State, id: str) -> Bridge:
    if bridge := state.bridges.get(id):
        return bridge
    raise Unknown(_("This bridge has not said hello."))
