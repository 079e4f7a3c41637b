"""Recording a machine's policy, and its bridges coming and going."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact
from eventstore.events.nodes import BridgeConnected, BridgeLeft, PolicyLoaded
from projections.folds.state import State


class LoadPolicy(NamedTuple):
    node: str
    loaded: PolicyLoaded


def load_policy(state: State, command: LoadPolicy, now: int) -> Decision[None]:
    node = state.nodes.get(command.node)
    if node is None or PolicyLoaded(node.policy, node.product_version, node.rules_digest) != command.loaded:
        yield Fact(command.loaded)


def connect(state: State, connected: BridgeConnected, now: int) -> Decision[None]:
    known = state.bridges.get(connected.bridge)
    if known is None or known.silent:
        yield Fact(connected)


def disconnect(state: State, left: BridgeLeft, now: int) -> Decision[None]:
    known = state.bridges.get(left.bridge)
    if known and not (known.silent and left.silent):
        yield Fact(left)
