"""Recording a machine's policy, and its bridges coming and going."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact
from eventstore.events.nodes import BridgeConnected, BridgeLeft, PolicyLoaded
from projections.folds.state import State


class LoadPolicy(NamedTuple):
    node: str
    loaded: PolicyLoaded
    text: dict[str, str]


def load_policy(state: State, command: LoadPolicy, now: int) -> Decision[None]:
    node = state.nodes.get(command.node)
    last = node and PolicyLoaded(node.policy, node.product_version, node.rules_digest, node.fingerprint)
    if command.loaded != last:
        yield Fact(command.loaded, text=command.text)


def connect(state: State, connected: BridgeConnected, now: int) -> Decision[None]:
    known = state.bridges.get(connected.bridge)
    if known is None or known.silent:
        yield Fact(connected)


def disconnect(state: State, left: BridgeLeft, now: int) -> Decision[None]:
    known = state.bridges.get(left.bridge)
    if known and not (known.silent and left.silent):
        yield Fact(left)
