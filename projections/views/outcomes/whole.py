"""One turn from start to end: every call with its result, and all that was said. It comes in pages."""

from datetime import datetime
from itertools import islice
from typing import Literal

from msgspec import Struct

from eventstore.events.base import SECOND
from eventstore.events.gate import ApprovalAnswered, GateDecided
from eventstore.events.grants import GrantBound, GrantProposed
from eventstore.events.limits import LimitReached
from eventstore.events.memories import MemoryWritten
from eventstore.events.outcomes import CallEnded, CallStatus, JobEnded
from eventstore.events.sessions import MessageSeen, ModelReplied, TurnExposed, TurnRejected
from eventstore.events.triggers import TriggerArmed
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.outcomes import let_through
from projections.language import _
from projections.moments import BadMoment
from projections.views.events import EventView, event_views
from projections.views.finding import family_events
from projections.views.gate.denials import reasons_for
from projections.views.outcomes.summary import TurnSummary, turn_around
from projections.views.phrases import call_summary

_TOLD = (
    GateDecided,
    ApprovalAnswered,
    JobEnded,
    ModelReplied,
    MessageSeen,
    TurnExposed,
    TurnRejected,
    LimitReached,
    GrantProposed,
    GrantBound,
    TriggerArmed,
    MemoryWritten,
)


class CallResult(Struct):
    # `asked` waits for an answer, and `unknown` was let through, but its end has not been reported.
    status: CallStatus | Literal["asked", "unknown"]
    arguments: str | None
    reason: str | None = None  # Why the gate objected.
    exit_code: int | None = None
    output: str | None = None  # The end of it. It is recorded only for a call that did not succeed.
    seconds: float | None = None


class TurnStep(Struct):
    position: int
    time: datetime
    session: str  # A subagent's, if it took the step.
    kind: Literal["call", "reply", "message", "event"]
    text: str
    call: CallResult | None = None


class WholeTurn(Struct):
    position: int
    turn: TurnSummary
    items: list[TurnStep]  # Oldest first.
    next: int | None  # The `cursor` for the page that follows.


def whole_turn(log: Log, position: int, until: int, zone: str, cursor: int, limit: int) -> WholeTurn:
    """The turn in which the event at `position` happened, as of position `until`."""
    record = log.get(position) if position <= until else None
    if (turn := turn_around(log, record, until) if record else None) is None:
        raise BadMoment(_("Event {at} is part of no turn.").format(at=position))
    told = [kind.type for kind in _TOLD]
    records = family_events(log, turn.session, max(cursor, turn.position), turn.ended or until, told)
    page = list(islice(filter(_says_something, records), limit + 1))
    steps = [
        _step(log, record, view, until)
        for record, view in zip(page[:limit], event_views(log, page[:limit], zone), strict=True)
    ]
    return WholeTurn(until, turn, steps, steps[-1].position if len(page) > limit else None)


def _says_something(record: Record) -> bool:
    match record.event:
        case ModelReplied(spoke=False) | MessageSeen(sender="host"):
            return False
    return True


def _step(log: Log, record: Record, view: EventView, until: int) -> TurnStep:
    step = TurnStep(view.position, view.time, view.session or "", "event", view.summary)
    match record.event:
        case GateDecided(tool=tool) as ruling:
            step.kind, step.text = "call", call_summary(tool, view.text.get("arguments"))
            step.call = _result(log, record, ruling, view, until)
        case ModelReplied() if reply := view.text.get("reply"):
            step.kind, step.text = "reply", reply
        case MessageSeen(sender="human", channel="prompt" | "steer") if said := view.text.get("text"):
            step.kind, step.text = "message", said
    return step


def _result(log: Log, record: Record, ruling: GateDecided, view: EventView, until: int) -> CallResult:
    result = CallResult("unknown", view.text.get("arguments"))
    if not let_through(record, ruling):
        result.status = "asked" if ruling.outcome == "ask" else "denied"
        result.reason = reasons_for(ruling, view.text.get("reason"))
    for each in log.read(record.position, until, cause=record.position, types=[CallEnded.type], limit=1):
        if isinstance(ended := each.event, CallEnded):
            result.status, result.exit_code = ended.status, ended.exit_code
            result.output = log.text(each.position).get("output")
            result.seconds = None if ended.micros is None else ended.micros / SECOND
    return result
