"""Each machine's policy, and the bridges that report to it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.nodes import BridgeConnected, BridgeLeft, PolicyLoaded
from eventstore.events.policy import Policy
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Node(Struct):
    policy: Policy
    product_version: str
    rules_digest: str
    fingerprint: str | None
    loaded: int  # The position of the `policy.loaded` that is in force.
    wake_times: list[int] = []  # Of the last day, for the cap over all grants.


class Bridge(Struct):
    id: str
    node: str
    host: str
    host_kind: str
    profile: str
    host_version: str
    since: int
    silent: bool = False
    unloaded: bool = False
    host_started: int | None = None


@on(PolicyLoaded)
def _policy_loaded(state: State, record: Record, event: PolicyLoaded) -> None:
    known = state.nodes.get(record.node)
    state.nodes[record.node] = Node(
        event.policy,
        event.product_version,
        event.rules_digest,
        event.fingerprint,
        record.position,
        known.wake_times if known else [],
    )


@on(BridgeConnected)
def _connected(state: State, record: Record, event: BridgeConnected) -> None:
    state.bridges = {
        id: bridge
        for id, bridge in state.bridges.items()
        if not (bridge.silent and bridge.host == event.host)
    }
    state.bridges[event.bridge] = Bridge(
        event.bridge, record.node, event.host, event.host_kind, event.profile, event.host_version, record.time
    )
    state.bridges[event.bridge].host_started = event.host_started
    if event.capabilities:
        state.capabilities[event.host] = event.capabilities


@on(BridgeLeft)
def _left(state: State, record: Record, event: BridgeLeft) -> None:
    if event.silent:
        state.bridges[event.bridge].silent = True
        state.bridges[event.bridge].unloaded = event.unloaded
        state.bridges[event.bridge].since = record.time
    else:
        del state.bridges[event.bridge]
