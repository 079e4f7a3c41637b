"""Where each watch on a room, on files or on a webhook has got to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.base import MINUTE
from eventstore.events.texts import TextErased
from eventstore.events.triggers import Listing
from eventstore.events.watches import (
    Cursor,
    FilesChanged,
    RoomAdvanced,
    RoomPaused,
    RoomRead,
    RoomResumed,
    WebhookReceived,
)
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

MAX_DELIVERY_IDS = 1000


class Watch(Struct, omit_defaults=True):
    paused: bool = False
    erased: int = 0  # The position of words that named its room and are gone.
    cursor: Cursor | None = None  # None until a first read has shown where the room ends.
    listing: Listing | None = None  # None until the files first change.
    deliveries: tuple[str, ...] = ()
    received_at: tuple[int, ...] = ()  # In the minute up to the last delivery.


@on(RoomAdvanced)
def _advanced(state: State, record: Record, event: RoomAdvanced) -> None:
    watch = state.triggers[event.trigger].watch
    # A page may have been read between taking this cursor and committing it.
    watch.cursor = (
        event.cursor.read_through(watch.cursor.restarts, watch.cursor.handled)
        if watch.cursor
        else event.cursor
    )


@on(RoomRead)
def _read(state: State, record: Record, event: RoomRead) -> None:
    trigger = state.triggers[event.trigger]
    trigger.unread = 0
    if cursor := trigger.watch.cursor:
        trigger.watch.cursor = cursor.read_through(event.restarts, event.through)
        if event.restarts == cursor.restarts and event.through >= cursor.head:
            trigger.waiting, trigger.refused = None, ()


@on(RoomPaused, RoomResumed)
def _paused(state: State, record: Record, event: RoomPaused | RoomResumed) -> None:
    state.triggers[event.trigger].watch.paused = isinstance(event, RoomPaused)


@on(TextErased)
def _erased(state: State, record: Record, event: TextErased) -> None:
    names = {position for position, slot in event.slots if slot == "room"}
    for trigger in state.triggers.values():
        if trigger.armed.words in names:
            trigger.watch.erased = trigger.armed.words


@on(FilesChanged)
def _files_changed(state: State, record: Record, event: FilesChanged) -> None:
    state.triggers[event.trigger].watch.listing = event.listing


@on(WebhookReceived)
def _received(state: State, record: Record, event: WebhookReceived) -> None:
    watch = state.triggers[event.trigger].watch
    watch.received_at = (*(time for time in watch.received_at if time > record.time - MINUTE), record.time)
    if event.delivery:
        watch.deliveries = (*watch.deliveries, event.delivery)[-MAX_DELIVERY_IDS:]
