"""Recording checkpoints, and starting and finishing an undo."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.base import Decision, Fact, Rejected, Said
from eventstore.events.checkpoints import (
    CheckpointCompared,
    CheckpointMissed,
    CheckpointTaken,
    UndoFinished,
    UndoStarted,
)
from projections.folds.state import State
from projections.language import _
from projections.queries.checkpoints import is_working


class Opening(NamedTuple):
    session: str
    event: CheckpointTaken | CheckpointMissed
    text: Mapping[str, str]


class Closing(NamedTuple):
    event: CheckpointCompared | CheckpointMissed | UndoFinished
    text: Mapping[str, str]


class StartUndo(NamedTuple):
    said: Said
    event: UndoStarted
    project: str
    neighbours: Collection[str]  # The sessions that work in the project, or in a folder in it or above it.


def open_checkpoint(state: State, command: Opening, now: int) -> Decision[None]:
    session = state.sessions.get(command.session)
    yield Fact(command.event, command.session, session.authority.origin if session else None, command.text)


def close_checkpoint(state: State, command: Closing, now: int) -> Decision[None]:
    event = command.event
    if opened := state.checkpoints.open.get(event.checkpoint or ""):
        if isinstance(event, CheckpointCompared) and opened.shared:
            event = replace(event, shared=True)
        yield Fact(event, opened.session, opened.position, command.text)


def refuse_while_busy(state: State, store: str, neighbours: Collection[str]) -> None:
    for id in neighbours:
        if id in state.sessions and is_working(state, state.sessions[id]):
            raise Rejected(
                _("A turn of session {id} is running in that project. Undo once it has ended.").format(id=id)
            )
    if any(each.store == store for each in state.checkpoints.unfinished()):
        raise Rejected(_("A checkpoint or an undo of that project is not finished. See `wakeledger status`."))


def start_undo(state: State, command: StartUndo, now: int) -> Decision[int]:
    refuse_while_busy(state, command.event.store, command.neighbours)
    session = command.event.sessions[0]
    heard = yield command.said.fact(session)
    return (yield Fact(command.event, session, heard, {"project": command.project}))


def finish_undo(state: State, command: Closing, now: int) -> Decision[None]:
    if undo := state.checkpoints.undos.get(command.event.checkpoint or ""):
        yield Fact(command.event, undo.session, undo.position, command.text)


def record_request(state: State, said: Said, now: int) -> Decision[None]:
    """Record that a human asked for something which happens outside the log."""
    yield said.fact(None)
