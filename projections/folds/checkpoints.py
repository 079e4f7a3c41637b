"""The checkpoints whose turns are not over yet, and the undos that are under way or still to be told."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.checkpoints import (
    CheckpointCompared,
    CheckpointMissed,
    CheckpointTaken,
    UndoFinished,
    UndoStarted,
)
from eventstore.events.sessions import MessageSeen, SessionParked, SessionTold
from eventstore.records import Record
from projections.folds.bounds import MAX_CHECKPOINTS_PER_TURN, MAX_UNTOLD_UNDOS
from projections.folds.registry import on
from projections.folds.turns import TurnFacts

if TYPE_CHECKING:
    from projections.folds.state import State

UNDO_TOPIC = "undo"


class OpenCheckpoint(Struct):
    id: str
    position: int  # Of the event that opened it, which is the cause of the one that closes it.
    session: str
    node: str
    store: str
    turn: int
    shared: bool = False


class RunningUndo(Struct):
    id: str
    position: int
    session: str
    node: str
    store: str
    sessions: tuple[str, ...]


class Checkpoints(Struct):
    open: dict[str, OpenCheckpoint] = {}
    carried: dict[
        str, tuple[str, str]
    ] = {}  # By session: the checkpoint and store that await a job's report.
    undos: dict[str, RunningUndo] = {}
    untold: list[tuple[str, int]] = []  # A session, and the position of an undo that it has not heard of.

    def unfinished(self) -> list[OpenCheckpoint | RunningUndo]:
        return [*self.open.values(), *self.undos.values()]


def _note(state: State, record: Record, turn: int) -> TurnFacts | None:
    """List this event with its turn, from where the turn's summary finds it."""
    kept = state.turns[record.session].kept if record.session in state.turns else []
    facts = next((each for each in kept if each.position == turn), None)
    if facts:
        facts.checkpoints = (*facts.checkpoints, record.position)[-MAX_CHECKPOINTS_PER_TURN:]
    return facts


def _open(state: State, record: Record, id: str, store: str, turn: int, shared: bool = False) -> None:
    opened = OpenCheckpoint(id, record.position, record.session or "", record.node, store, turn, shared)
    for other in state.checkpoints.open.values():
        if (other.node, other.store) == (opened.node, store) and other.session != opened.session:
            other.shared = opened.shared = True
    state.checkpoints.open[id] = opened
    state.checkpoints.carried.pop(opened.session, None)
    _note(state, record, turn)


@on(CheckpointTaken)
def _taken(state: State, record: Record, event: CheckpointTaken) -> None:
    _open(state, record, event.checkpoint, event.store, event.turn)


@on(MessageSeen)
def _job_reported(state: State, record: Record, event: MessageSeen) -> None:
    if (carried := state.checkpoints.carried.get(record.session or "")) is None:
        return
    if event.sender in ("job", "loop") and (turn := state.session_of(record).turn):
        _open(state, record, *carried, turn.position, shared=True)
    elif event.sender == "human":  # What changes from here on may be the human's own work.
        del state.checkpoints.carried[record.session or ""]


@on(CheckpointMissed)
def _missed(state: State, record: Record, event: CheckpointMissed) -> None:
    state.checkpoints.open.pop(event.checkpoint or "", None)
    for other in state.checkpoints.open.values():
        if (other.node, other.store) == (record.node, event.store) and other.turn != event.turn:
            other.shared = True
    _note(state, record, event.turn)


@on(CheckpointCompared)
def _compared(state: State, record: Record, event: CheckpointCompared) -> None:
    state.checkpoints.open.pop(event.checkpoint, None)
    if event.carried:
        state.checkpoints.carried[record.session or ""] = (event.carried, event.store)
    if event.counts.anything and (facts := _note(state, record, event.turn)):
        facts.changed = True


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    state.checkpoints.carried.pop(record.session or "", None)


@on(UndoStarted)
def _undo_started(state: State, record: Record, event: UndoStarted) -> None:
    checkpoints = state.checkpoints
    checkpoints.undos[event.checkpoint] = RunningUndo(
        event.checkpoint, record.position, record.session or "", record.node, event.store, event.sessions
    )
    checkpoints.carried = {id: each for id, each in checkpoints.carried.items() if each[1] != event.store}


@on(UndoFinished)
def _undo_finished(state: State, record: Record, event: UndoFinished) -> None:
    checkpoints = state.checkpoints
    undo = checkpoints.undos.pop(event.checkpoint)
    if event.counts.files:
        told = [(session, record.position) for session in undo.sessions]
        checkpoints.untold = [*checkpoints.untold, *told][-MAX_UNTOLD_UNDOS:]


@on(SessionTold)
def _told(state: State, record: Record, event: SessionTold) -> None:
    if event.topic == UNDO_TOPIC:
        state.checkpoints.untold = [
            (session, position)
            for session, position in state.checkpoints.untold
            if session != record.session or position > int(event.value)
        ]
