"""Events about one machine: its settings, and the bridges that report to it."""

from typing import Any

from msgspec import Struct

from eventstore.events.base import Event
from eventstore.events.policy import Policy
from eventstore.events.sessions import FORMAT_1_HOST


class PolicyLoaded(Event, frozen=True):
    """A machine's settings changed. Slot: `settings`, the JSON of any others that the user has set."""

    type = "policy.loaded"
    version = 2
    policy: Policy
    product_version: str
    rules_digest: str
    fingerprint: str | None = None  # A keyed digest of the slot, which shows whether its settings changed.

    @classmethod
    def upcast(cls, version: int, body: dict[str, Any]) -> dict[str, Any]:
        """Version 1 had no slot, and held every setting in `policy`. Reading it leaves the others out."""
        return body


class Capabilities(Struct, frozen=True):
    """What a host can do for us. We refuse or warn where a promise would need more."""

    asks: bool = False  # It can put a question to the human.
    wakes_open: bool = False  # It can start a turn in a session that is open.
    wakes_closed: bool = False  # It can open a closed session to wake it.
    ends_turns: bool = False  # It can end a running turn.


class BridgeConnected(Event, frozen=True):
    type = "bridge.connected"
    bridge: str
    host: str
    profile: str
    host_version: str
    host_kind: str = FORMAT_1_HOST
    capabilities: Capabilities | None = None  # Format 1 did not record them.
    host_started: int | None = None  # When the host's process began, if the bridge says.


class BridgeLeft(Event, frozen=True):
    """A bridge left. If `silent`, it stopped without a goodbye, and its host may be running ungated."""

    type = "bridge.left"
    bridge: str
    silent: bool
    unloaded: bool = False  # Set with `silent` if the bridge said that its host is running on without it.
