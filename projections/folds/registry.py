"""The registry of which folds apply to which type of event."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from eventstore.events.base import Event
from eventstore.records import Record

if TYPE_CHECKING:
    from projections.folds.state import State

    Fold = Callable[[State, Record, Any], None]

F = TypeVar("F", bound="Fold")

_FOLDS: dict[type[Event], list[Fold]] = {}


def on(*event_types: type[Event]) -> Callable[[F], F]:
    """Register a fold. One event's folds run in no promised order, so each keeps to its own fields."""

    def register(fold: F) -> F:
        for event_type in event_types:
            _FOLDS.setdefault(event_type, []).append(fold)
        return fold

    return register


def evolve(state: State, record: Record) -> None:
    """Move `state` on by one event, in place."""
    event = record.event
    for fold in _FOLDS.get(type(event), ()):
        fold(state, record, event)
    state.position = record.position
    state.time = record.time
