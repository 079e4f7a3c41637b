"""The armed triggers, each with the fires that its session has not been told of yet."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.triggers import TriggerArmed, TriggerCancelled, TriggerFired
from eventstore.events.wakes import FINAL_REASONS, Activity, Reason, WakeRefused
from eventstore.records import Record
from projections.folds.registry import on
from projections.folds.watches import Progress

if TYPE_CHECKING:
    from projections.folds.state import State

P = TypeVar("P", bound=Progress)


class Trigger(Struct):
    id: str
    session: str
    position: int  # The position of the trigger's latest `trigger.armed`.
    armed: TriggerArmed
    due: int | None
    fires: int = 0
    spent: bool = False  # The trigger will not fire again, and is dropped once its last fire is delivered.
    suspended: bool = False
    waiting: Activity | None = None
    refused: tuple[Reason, ...] = ()  # Why the waiting activity was last refused.
    fired_at: int = 0
    paused: bool = False  # A human paused this one trigger.
    erased: int = 0  # The position of erased text without which the trigger cannot watch.
    progress: Progress | None = None  # What its kind remembers between fires. Read it with `progress_as`.

    @property
    def grant(self) -> str:
        return self.armed.grant

    @property
    def active(self) -> bool:
        return not (self.spent or self.suspended)

    def progress_as(self, kind: type[P]) -> P:
        """The trigger's progress, or the kind's starting value if none has been recorded."""
        return self.progress if isinstance(self.progress, kind) else kind()

    def wait(self, activity: Activity) -> None:
        if self.waiting:
            earlier, later = sorted((self.waiting, activity), key=lambda each: each.first)
            activity = replace(later, first=earlier.first, count=earlier.count + later.count)
        self.waiting = activity


@on(TriggerArmed)
def _armed(state: State, record: Record, event: TriggerArmed) -> None:
    state.take_id(event.trigger)
    trigger = Trigger(event.trigger, record.session or "", record.position, event, event.due)
    before = state.triggers.get(event.trigger)
    # A new spec discards the old one's waiting fires and progress. A new grant, note or mode keeps them.
    if before and before.armed.spec == event.spec:
        trigger.fires, trigger.spent, trigger.waiting = before.fires, before.spent, before.waiting
        trigger.fired_at, trigger.progress = before.fired_at, before.progress
        trigger.paused, trigger.erased = before.paused, before.erased
    if event.mode == "status-only":
        trigger.waiting = None
    state.triggers[event.trigger] = trigger


@on(TriggerFired)
def _fired(state: State, record: Record, event: TriggerFired) -> None:
    trigger = state.triggers[event.trigger]
    trigger.due = event.next_due
    trigger.spent = event.last
    trigger.fires += event.count
    trigger.fired_at = record.time
    if trigger.armed.mode != "status-only":
        trigger.wait(Activity(event.trigger, record.position, record.position, event.count, event.due))


@on(TriggerCancelled)
def _cancelled(state: State, record: Record, event: TriggerCancelled) -> None:
    del state.triggers[event.trigger]


@on(WakeRefused)
def _refused(state: State, record: Record, event: WakeRefused) -> None:
    trigger = state.triggers[event.trigger]
    trigger.refused = event.reasons
    trigger.suspended = not FINAL_REASONS.isdisjoint(event.reasons)
