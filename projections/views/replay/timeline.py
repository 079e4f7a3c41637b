"""The panel's timeline: a range of the log as one lane per session, with its turns and notable events."""

from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

from eventstore.events import gate, grants, limits, nodes, sessions, wakes
from eventstore.events.base import Event
from eventstore.log import Log
from eventstore.records import Record
from projections.folding import fold
from projections.queries.outcomes import is_cut_off
from projections.queries.schedules import to_datetime, to_instant
from projections.views.events import event_views
from projections.views.outcomes.night import TurnStart
from projections.views.service.status import session_title

# These bounds set the cost of a timeline, however long the log is.
MAX_EVENTS = 10_000
MAX_LANES = 40
COLUMNS = 150
MAX_LISTED = 10  # Of the marks or turns that share a place.

# When several marks fall in one column of a lane, only one is drawn: the one whose kind comes last here.
Kind = Literal["said", "proposed", "granted", "ended", "paused", "refused", "asked", "failed", "denied"]
_WEIGHTS = get_args(Kind)
_KINDS: dict[type[Event], Kind] = {
    grants.GrantBound: "granted",
    grants.GrantRevoked: "ended",
    grants.GrantExpired: "ended",
    grants.GrantProposed: "proposed",
    wakes.WakesPaused: "paused",
    wakes.WakesResumed: "paused",
    wakes.WakeRefused: "refused",
    wakes.NoticeWithdrawn: "refused",
    wakes.WakeRefunded: "refused",
    sessions.TurnRejected: "refused",
    limits.LimitReached: "refused",
}


class Marked(Struct):
    position: int
    time: datetime
    kind: Kind
    summary: str


class Mark(Marked):
    count: int  # How many marks in the same column this mark stands for.
    others: list[Marked] = []  # The weightiest of the rest of them.


class Turns(Struct):
    """One turn, or several with the same authority and taint that start too close together to draw apart."""

    position: int  # The position of the event that opened the first turn.
    start: datetime
    end: datetime | None = None  # None while the turn runs.
    lead: Literal["human", "wake", "ungranted"] | None = None
    taint: sessions.Taint = "clean"
    count: int = 1
    others: list[TurnStart] = []  # The first of the turns after the first.


class Lane(Struct):
    session: str | None  # None for the lane of events that concern every session.
    node: str
    parent: str | None = None
    title: str | None = None
    turns: list[Turns] = []
    marks: list[Mark] = []


class Timeline(Struct):
    position: int
    after: int  # The timeline covers the events after this position.
    start: datetime  # Later than was asked, if the span held more events than one timeline covers.
    end: datetime
    lanes: list[Lane]
    lanes_left_out: int  # How many lanes did not fit. The longest quiet are left out first.


def timeline(log: Log, until: int, start: int, end: int, zone: str) -> Timeline:
    column = max(1, (end - start) // COLUMNS)
    after = min(log.position_at(start - 1), until)
    if until - after > MAX_EVENTS and (first := log.get(until - MAX_EVENTS + 1)):
        after, start = first.position - 1, first.time
    before = fold(log, after).sessions
    drafts = {id: _Draft(id, each.node, each.parent) for id, each in before.items() if each.turn}
    for id, draft in drafts.items():
        authority = before[id].authority
        draft.lane.turns.append(
            Turns(authority.origin, to_datetime(start), None, authority.kind, authority.taint)
        )
    for record in log.read(after, until):
        id = record.session or ""
        parent = before[id].parent if id in before else None
        # Move this lane to the end, so that the lanes stand in the order of their latest events.
        drafts[id] = drafts.pop(id) if id in drafts else _Draft(record.session, record.node, parent)
        drafts[id].add(record, column)
    _end_cut_off_turns(log, until, drafts)
    active = [draft for draft in drafts.values() if draft.lane.turns or draft.marks]
    lanes = [draft.finish(log, until, column, zone) for draft in active[-MAX_LANES:]]
    lanes.sort(key=lambda lane: (lane.node, lane.parent or lane.session or "", lane.parent is not None))
    return Timeline(until, after, to_datetime(start), to_datetime(end), lanes, len(active) - len(lanes))


class _Draft:
    """A lane while its records are being collected. `finish` merges the marks that share a column."""

    def __init__(self, session: str | None, node: str, parent: str | None) -> None:
        self.lane = Lane(session, node, parent)
        self.marks: dict[int, list[tuple[Kind, Record]]] = {}

    def add(self, record: Record, column: int) -> None:
        turns = self.lane.turns
        running = turns[-1] if turns and turns[-1].end is None else None
        match record.event:
            case sessions.SessionOpened(parent=parent):
                self.lane.parent = parent
            case sessions.TurnStarted():
                turns.append(Turns(record.position, to_datetime(record.time)))
            case sessions.TurnEnded() | sessions.SessionGone() if running:
                running.end = to_datetime(record.time)
            case sessions.TurnExposed() if running and running.taint == "clean":
                running.taint = "exposed"
            case sessions.MessageSeen(authority=authority) | wakes.NoticeDelivered(authority=authority) if (
                running
            ):
                if authority:
                    running.position = running.position if running.lead else record.position
                    running.lead, running.taint = authority.kind, authority.taint
        if kind := _kind_of(record.event):
            self.marks.setdefault(record.time // column, []).append((kind, record))

    def finish(self, log: Log, until: int, column: int, zone: str) -> Lane:
        lane = self.lane
        lane.title = session_title(log, lane.session, until) if lane.session else None
        lane.turns = _merged(lane.turns, column)
        crowds = self.marks.values()
        listed = [sorted(crowd, key=lambda mark: -_WEIGHTS.index(mark[0]))[:MAX_LISTED] for crowd in crowds]
        views = event_views(log, (record for some in listed for _kind, record in some), zone)
        for some, crowd in zip(listed, crowds, strict=True):
            first, *others = (
                Marked(view.position, view.time, kind, view.summary)
                for (kind, _record), view in zip(some, views, strict=False)
            )
            lane.marks.append(Mark(first.position, first.time, first.kind, first.summary, len(crowd), others))
        return lane


def _end_cut_off_turns(log: Log, until: int, drafts: dict[str, _Draft]) -> None:
    """A turn that died with its host is drawn up to the last that was heard of it."""
    running = [id for id, draft in drafts.items() if draft.lane.turns and draft.lane.turns[-1].end is None]
    state = fold(log, until) if running else None
    for id in running:
        if state and (session := state.sessions.get(id)) and is_cut_off(state, session):
            turn = drafts[id].lane.turns[-1]
            turn.end = max(turn.start, to_datetime(session.active_at))


def _kind_of(event: Event) -> Kind | None:
    match event:
        case gate.GateDecided(outcome="deny"):
            return "denied"
        case gate.GateDecided(outcome="ask"):
            return "asked"
        case sessions.MessageSeen(sender="human", channel="prompt"):
            return "said"
        case gate.ApprovalAnswered(answer="approved" | "allowed"):
            return "granted"
        case sessions.TurnEnded(outcome="error") | nodes.BridgeLeft(silent=True):
            return "failed"
    return _KINDS.get(type(event))


def _merged(turns: list[Turns], column: int) -> list[Turns]:
    merged: dict[tuple[object, ...], Turns] = {}
    for turn in turns:
        place = to_instant(turn.start) // column
        first = merged.setdefault((place, turn.lead, turn.taint), turn)
        if first is not turn:
            first.end, first.count = turn.end, first.count + 1
            first.others = [*first.others, TurnStart(turn.position, turn.start)][:MAX_LISTED]
    return list(merged.values())
