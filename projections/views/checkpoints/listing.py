"""Finding in the log what turns changed. The CLI, the story and `/v1` all show the shape `Changes`."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from eventstore.events.checkpoints import (
    CheckpointCompared,
    CheckpointMissed,
    Counts,
    UndoFinished,
    UndoStarted,
    Unprotected,
)
from eventstore.events.sessions import SessionOpened, TurnStarted
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _
from projections.moments import BadMoment
from projections.queries.schedules import to_datetime
from projections.views.checkpoints.phrases import counts_phrase, unprotected_phrase
from projections.views.checkpoints.shapes import Commit, Details, FileChange, RefMove, UncoveredChange

MAX_LOGGED = 200  # Of each list in `Details`. The store has them all.
MAX_IN_SUMMARY = 20
MAX_SEARCHED = 1000

RESULTS = (CheckpointCompared.type, CheckpointMissed.type, UndoFinished.type)


class Changes(Struct, kw_only=True):
    """What one turn, or one undo, changed in one project. Fields are added, never removed."""

    position: int  # Of the event that says so.
    turn: int  # What to pass as `turn`: the position of the turn's start, or of the undo.
    by: Literal["turn", "undo"]
    session: str
    time: datetime
    project: str | None  # None if that was erased.
    headline: str
    counts: Counts
    files: list[FileChange]
    uncovered: list[UncoveredChange]
    commits: list[Commit]
    refs: list[RefMove]
    complete: bool  # False if the lists hold fewer than the counts say.
    unprotected: Unprotected | None  # Why nothing is known, and nothing can be undone.
    shared: bool  # Some of the changes may be another session's, or a human's.
    undone_by: list[int]  # The undos that were asked to take it back.


class ChangesPage(Struct):
    position: int
    items: list[Changes]
    next: int | None  # The `cursor` for the page that follows.


class Selection(NamedTuple):
    session: str | None = None
    after: int | None = None  # Only what was recorded after this position.
    turn: int | None = None  # Any position within a turn, or that of an undo.


def selected(log: Log, selection: Selection, until: int | None = None) -> Iterator[Record]:
    """The results that have something to tell, newest first."""
    session = selection.session and root_of(log, selection.session)
    if selection.turn is None:
        found = log.read(selection.after or 0, until, session=session, types=RESULTS, newest_first=True)
    else:
        found = reversed(_results_at(log, selection.turn, until))
    for record in found:
        if _tells(record) and session in (None, record.session) and record.position > (selection.after or 0):
            yield record


def changes_page(log: Log, selection: Selection, until: int, cursor: int, limit: int) -> ChangesPage:
    records = list(islice(selected(log, selection, min(until, cursor or until)), limit + 1))
    following = records[limit].position if len(records) > limit else None
    return ChangesPage(until, [changes_at(log, each, until=until) for each in records[:limit]], following)


def changes_of_turn(log: Log, positions: Iterable[int], until: int | None) -> list[Changes]:
    """What a turn changed, from its `TurnFacts.checkpoints`.

    The comparison comes after the turn's end, so a view that stands at that end has to look ahead:
    as far as `until`, or else to the end of the log.
    """
    results: dict[int, Record] = {}
    for record in filter(None, map(log.get, positions)):
        if record.event.type in RESULTS:
            results[record.position] = record
        else:
            later = log.read(until=until, cause=record.position, types=RESULTS)
            results |= {each.position: each for each in later}
    return [changes_at(log, record, MAX_IN_SUMMARY, until) for record in results.values() if _tells(record)]


def changes_at(log: Log, record: Record, most: int = MAX_LOGGED, until: int | None = None) -> Changes:
    event, text = record.event, log.text(record.position)
    if not isinstance(event, CheckpointCompared | CheckpointMissed | UndoFinished):
        raise LookupError(f"event {record.position} is not a checkpoint's result")
    details = msgspec.json.decode(text.get("details") or "{}", type=Details).first(most)
    if isinstance(event, CheckpointMissed):
        counts, headline = Counts(), unprotected_phrase(event.reason, text.get("error"))
    else:
        counts, headline = event.counts, counts_phrase(event.counts)
    listed = sum(map(len, asdict(details).values()))
    later_undos = log.read(record.position, until, types=[UndoStarted.type], limit=MAX_SEARCHED)
    return Changes(
        position=record.position,
        turn=record.position if isinstance(event, UndoFinished) else event.turn,
        by="undo" if isinstance(event, UndoFinished) else "turn",
        session=record.session or "",
        time=to_datetime(record.time),
        project=text.get("project"),
        headline=headline,
        counts=counts,
        **asdict(details),
        complete=listed == counts.total,
        unprotected=event.reason if isinstance(event, CheckpointMissed) else None,
        shared=isinstance(event, CheckpointCompared) and event.shared,
        undone_by=[
            each.position
            for each in later_undos
            if isinstance(each.event, UndoStarted) and record.position in each.event.changes
        ],
    )


def root_of(log: Log, session: str) -> str:
    first = next(log.read(session=session, limit=1), None)
    if first is None:
        raise BadMoment(_("There is no session {id} in this log.").format(id=session))
    parent = first.event.parent if isinstance(first.event, SessionOpened) else None
    return root_of(log, parent) if parent else session


def _tells(record: Record) -> bool:
    return not isinstance(record.event, CheckpointCompared) or record.event.counts.anything


def _results_at(log: Log, position: int, until: int | None) -> list[Record]:
    head = log.head().position
    if position > head or (record := log.get(position)) is None:
        raise BadMoment(
            _("There is no position {at}: the log ends at {head}.").format(at=position, head=head)
        )
    match record.event:
        case UndoFinished():
            return [record]
        case UndoStarted():
            return list(log.read(until=until, cause=position, types=RESULTS))
        case CheckpointCompared(turn=turn) | CheckpointMissed(turn=turn):
            position = turn
    root = record.session and root_of(log, record.session)
    starts = log.read(until=position, session=root, types=[TurnStarted.type], newest_first=True, limit=1)
    if root is None or (started := next(starts, None)) is None:
        raise BadMoment(
            _("turn: event {at} is part of no turn. `wakeledger changes` lists the turns.").format(
                at=position
            )
        )
    return [
        each
        for each in log.read(started.position, until, session=root, types=RESULTS, limit=MAX_SEARCHED)
        if isinstance(each.event, CheckpointCompared | CheckpointMissed)
        and each.event.turn == started.position
    ]
