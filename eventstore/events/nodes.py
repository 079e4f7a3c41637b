"""A machine's own affairs: its configuration, and the bridges that report to it."""

from eventstore.events.base import Event
from eventstore.events.policy import Policy


class PolicyLoaded(Event, frozen=True):
    type = "policy.loaded"
    policy: Policy
    product_version: str
    rules_digest: str


class BridgeConnected(Event, frozen=True):
    type = "bridge.connected"
    bridge: str
    host: str
    profile: str
    host_version: str


class BridgeLeft(Event, frozen=True):
    """`silent` means that it stopped without a goodbye: its host may be running ungated."""

    type = "bridge.left"
    bridge: str
    silent: bool
