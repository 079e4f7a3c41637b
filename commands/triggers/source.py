"""What a kind of trigger gives the running service."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from types import UnionType
from typing import Any, NamedTuple

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.granted import Advice
from commands.triggers.probe import Probe
from commands.triggers.requests import WatchSet
from eventstore.events.triggers import BasicWatch
from projections.folds.triggers import Trigger
from projections.queries.watches import watches_of


class TriggersOfKind:
    """The triggers of one kind. A source asks often, so all triggers are searched only after a change."""

    def __init__(self, runtime: Runtime, kind: type | UnionType) -> None:
        self._runtime, self._kind = runtime, kind
        self._position = -1
        self._ids: list[str] = []

    def __iter__(self) -> Iterator[Trigger]:
        state = self._runtime.state
        if self._position != state.position:
            self._position = state.position
            self._ids = [trigger.id for trigger in watches_of(state, None, self._kind)]
        return (state.triggers[id] for id in self._ids)


class WatchRequest(NamedTuple):
    """A call of `watch_set`, or the same request from a human."""

    watch: WatchSet
    cwd: str  # Relative paths start here. Empty if paths must be absolute.
    trusted_note: bool  # Whoever wrote the note had read no untrusted text.


class Validated(NamedTuple):
    spec: BasicWatch
    text: dict[str, str]  # The spec's slots.


class Validator(NamedTuple):
    """How a kind turns a `watch_set` request into a spec."""

    field: str  # The field of `WatchSet` that chooses this kind.
    validate: Callable[[Runtime, WatchRequest], Awaitable[Validated]]  # Raises Rejected.
    options: tuple[str, ...] = ()  # Further fields that go with this kind, but not with every kind.


@dataclass(frozen=True, kw_only=True)
class Source:
    feature: Callable[[Runtime], Feature] | None = None  # The kind's own tools, routes and background work.
    validator: Validator | None = None  # None for a kind whose own tools validate and arm it.
    advice: Advice | None = None
    probe: Callable[[Runtime, Any], Probe] | None = None  # For a check: its probe, given its spec.
