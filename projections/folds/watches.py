"""The progress of each watch on a room, on files or on a webhook, and of each check."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.base import MINUTE
from eventstore.events.checks import Breakage, CheckFired, CheckNoted, Seen
from eventstore.events.texts import TextErased
from eventstore.events.triggers import Listing, TriggerArmed
from eventstore.events.watches import (
    Cursor,
    FilesChanged,
    Refusal,
    RoomAdvanced,
    RoomPaused,
    RoomRead,
    RoomResumed,
    WebhookReceived,
    WebhookRefused,
    WebhookSecured,
)
from eventstore.records import Record
from projections.folds.bounds import MAX_DELIVERY_IDS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class RoomProgress(Struct, frozen=True, omit_defaults=True, tag="room"):
    cursor: Cursor | None = None  # None until a first read has shown where the room ends.
    unread_notices: int = 0  # Notices since the room was last read. Each one doubles the wait for the next.


class FileProgress(Struct, frozen=True, omit_defaults=True, tag="files"):
    listing: Listing | None = None  # None until the files first change.


class WebhookProgress(Struct, frozen=True, omit_defaults=True, tag="webhook"):
    deliveries: tuple[str, ...] = ()  # Digests of the latest delivery ids, to recognize repeats.
    received_at: tuple[int, ...] = ()  # The times of the deliveries in the minute up to the last one.
    secured: bool = False
    refusals: dict[Refusal, int] = {}  # When each reason was last recorded.


class CheckProgress(Struct, frozen=True, omit_defaults=True, tag="check"):
    seen: Seen | None = None  # None until the check has recorded anything.
    seen_at: int = 0  # The position of the event that says so.
    breakage: Breakage | None = None  # Why the check cannot run, once that has been told.
    broken_at: int = 0


Progress = RoomProgress | FileProgress | WebhookProgress | CheckProgress


@on(RoomAdvanced)
def _advanced(state: State, record: Record, event: RoomAdvanced) -> None:
    trigger = state.triggers[event.trigger]
    room, cursor = trigger.progress_as(RoomProgress), event.cursor
    if room.cursor:  # A page may have been read between taking the new cursor and committing it.
        cursor = cursor.read_through(room.cursor.restarts, room.cursor.handled)
    # A fire that joins others which already wait shares their notice.
    starts_notice = trigger.waiting is not None and trigger.waiting.first == record.cause
    trigger.progress = RoomProgress(
        cursor, room.unread_notices + (starts_notice and trigger.armed.mode == "wake")
    )


@on(TriggerArmed)
def _rearmed(state: State, record: Record, event: TriggerArmed) -> None:
    """A new grant or mode ends a room's backoff."""
    if (trigger := state.triggers.get(event.trigger)) and isinstance(trigger.progress, RoomProgress):
        trigger.progress = RoomProgress(trigger.progress.cursor)


@on(RoomRead)
def _read(state: State, record: Record, event: RoomRead) -> None:
    trigger = state.triggers[event.trigger]
    if cursor := trigger.progress_as(RoomProgress).cursor:
        trigger.progress = RoomProgress(cursor.read_through(event.restarts, event.through))
        if event.restarts == cursor.restarts and event.through >= cursor.head:
            trigger.waiting, trigger.refused = None, ()


@on(RoomPaused, RoomResumed)
def _paused(state: State, record: Record, event: RoomPaused | RoomResumed) -> None:
    state.triggers[event.trigger].paused = isinstance(event, RoomPaused)


@on(TextErased)
def _erased(state: State, record: Record, event: TextErased) -> None:
    names = {position for position, slot in event.slots if slot == "room"}
    for trigger in state.triggers.values():
        if trigger.armed.words in names:
            trigger.erased = trigger.armed.words


@on(FilesChanged)
def _files_changed(state: State, record: Record, event: FilesChanged) -> None:
    state.triggers[event.trigger].progress = FileProgress(event.listing)


@on(WebhookReceived)
def _received(state: State, record: Record, event: WebhookReceived) -> None:
    trigger = state.triggers[event.trigger]
    before = trigger.progress_as(WebhookProgress)
    deliveries = (*before.deliveries, event.delivery) if event.delivery else before.deliveries
    recent = (time for time in before.received_at if time > record.time - MINUTE)
    trigger.progress = replace(
        before, deliveries=deliveries[-MAX_DELIVERY_IDS:], received_at=(*recent, record.time)
    )


@on(WebhookRefused)
def _refused(state: State, record: Record, event: WebhookRefused) -> None:
    trigger = state.triggers[event.trigger]
    before = trigger.progress_as(WebhookProgress)
    trigger.progress = replace(before, refusals=before.refusals | {event.reason: record.time})


@on(WebhookSecured)
def _secured(state: State, record: Record, event: WebhookSecured) -> None:
    trigger = state.triggers[event.trigger]
    before = trigger.progress_as(WebhookProgress)
    refusals = {reason: time for reason, time in before.refusals.items() if reason != "unsigned"}
    trigger.progress = replace(before, secured=True, refusals=refusals)


@on(CheckFired, CheckNoted)
def _checked(state: State, record: Record, event: CheckFired | CheckNoted) -> None:
    trigger = state.triggers[event.trigger]
    before = trigger.progress_as(CheckProgress)
    if isinstance(event, CheckFired) and event.breakage:
        trigger.progress = replace(before, breakage=event.breakage, broken_at=record.position)
    elif event.seen:
        trigger.progress = CheckProgress(event.seen, record.position)
    else:
        trigger.progress = CheckProgress(before.seen, before.seen_at)
