"""The state that the companion carries between sessions: its note, its wishes and the user's last visit.

Memory entries are too many to fold into the state. They are in `projections.memory`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.companion import COMPANION, StateNoted, VisitImported, WishAdded, WishDone
from eventstore.events.sessions import MessageSeen, SessionTold, Taint
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

VERSION_TOPIC = "new version"


class Note(Struct, frozen=True):
    position: int  # The position of the event whose slot holds the note's text.
    time: int
    taint: Taint


class Companion(Struct):
    visited_at: int | None = None
    note: Note | None = None
    wishes: dict[str, Note] = {}  # The open wishes, by id.
    announced: str | None = None  # The newest release that any session was told of.


@on(MessageSeen)
def _visited(state: State, record: Record, event: MessageSeen) -> None:
    typed = event.sender == "human" and event.channel in ("prompt", "steer")
    if typed and state.session_of(record).preset == COMPANION:
        state.companion.visited_at = record.time


@on(VisitImported)
def _visit_imported(state: State, record: Record, event: VisitImported) -> None:
    state.companion.visited_at = event.time


@on(StateNoted)
def _noted(state: State, record: Record, event: StateNoted) -> None:
    state.companion.note = Note(record.position, event.noted or record.time, event.taint)


@on(WishAdded)
def _wished(state: State, record: Record, event: WishAdded) -> None:
    state.take_id(event.wish)
    state.companion.wishes[event.wish] = Note(record.position, event.noted or record.time, event.taint)


@on(WishDone)
def _wish_done(state: State, record: Record, event: WishDone) -> None:
    del state.companion.wishes[event.wish]


@on(SessionTold)
def _announced(state: State, record: Record, event: SessionTold) -> None:
    if event.topic == VERSION_TOPIC:
        state.companion.announced = event.value
