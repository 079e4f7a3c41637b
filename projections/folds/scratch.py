"""What each root session has made on disk, so that the gate can let it clean up after itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.gate import GateDecided
from eventstore.events.sessions import TurnEnded, TurnStarted
from eventstore.records import Record
from projections.folds.bounds import MAX_MADE_PATHS, MAX_RESTS, MAX_SESSIONS_WITH_SCRATCH
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Scratch(Struct):
    """A path that is dropped from here only makes the gate stricter."""

    made: dict[str, int] = {}  # When each path was made, by its keyed digest.
    # The times between the session's turns. A file that changed then is someone else's work.
    rests: list[tuple[int, int]] = []
    resting_since: int | None = None


@on(GateDecided)
def _decided(state: State, record: Record, event: GateDecided) -> None:
    makes, fills = event.screening.makes * (event.outcome == "allow"), event.screening.fills
    if not (makes or fills):
        return
    root = state.session_of(record).root
    # Taken out and put back, so that the table is in the order of last use.
    scratch = state.scratch[root] = state.scratch.pop(root, Scratch())
    for digest in (*makes, *fills):
        scratch.made.pop(digest, None)
    scratch.made |= {digest: record.time for digest in makes if digest not in fills}
    for digest in list(scratch.made)[:-MAX_MADE_PATHS]:
        del scratch.made[digest]
    for session in list(state.scratch)[:-MAX_SESSIONS_WITH_SCRATCH]:
        del state.scratch[session]


@on(TurnEnded)
def _turn_ended(state: State, record: Record, event: TurnEnded) -> None:
    if (scratch := state.scratch.get(record.session or "")) and scratch.resting_since is None:
        scratch.resting_since = record.time


@on(TurnStarted)
def _turn_started(state: State, record: Record, event: TurnStarted) -> None:
    if (scratch := state.scratch.get(record.session or "")) and scratch.resting_since is not None:
        scratch.rests.append((scratch.resting_since, record.time))
        scratch.resting_since = None
        if len(scratch.rests) > MAX_RESTS:
            scratch.rests[:2] = [(scratch.rests[0][0], scratch.rests[1][1])]
