"""The events that led to an event."""

from collections.abc import Iterator
from itertools import islice

from eventstore.events.gate import ApprovalAnswered, GateDecided, Waiver
from eventstore.events.grants import GrantBound
from eventstore.events.teaching import AlwaysAllowed
from eventstore.events.triggers import TriggerArmed, TriggerFired
from eventstore.events.wakes import Activity, NoticeAttached, WakeAdmitted
from eventstore.log import Log
from eventstore.records import Record
from projections.queries.kinds import WHY_EVENTS

MAX_CAUSES = 200
MAX_SEARCHED = 1000
MAX_FIRES_PER_TRIGGER = 5


def chain_to(log: Log, record: Record) -> tuple[list[Record], bool]:
    """The record's causes, oldest first, and then the record. Also whether those are all of its causes."""
    found = {record.position: record}
    # Depth first, so that the human's words are reached even when a wake merged hundreds of fires.
    unexplained = [record]
    while unexplained and len(found) < MAX_CAUSES:
        for position in _causes(log, unexplained.pop()):
            if position not in found and (cause := log.get(position)):
                found[position] = cause
                unexplained.append(cause)
    return [found[each] for each in sorted(found)], not unexplained


def _causes(log: Log, record: Record) -> Iterator[int]:
    if record.cause:
        yield record.cause
    match record.event:
        case WakeAdmitted(activity=merged) | NoticeAttached(activity=merged):
            for activity in merged:
                yield from _fires(log, record, activity)
        case GrantBound(proposal=int(earlier)) | TriggerArmed(asked=int(earlier)):
            yield earlier
        case GateDecided(outcome="allow", layer="shell" | "judge", waived=Waiver(lessons=lessons)) if lessons:
            kept = log.read(
                until=record.position, types=[AlwaysAllowed.type], newest_first=True, limit=MAX_SEARCHED
            )
            yield from (
                each.position
                for each in kept
                if isinstance(each.event, AlwaysAllowed) and each.event.id in lessons
            )
        case GateDecided(layer="pass", approval=approval):
            answers = log.read(
                until=record.position, types=[ApprovalAnswered.type], newest_first=True, limit=MAX_SEARCHED
            )
            yield from (
                each.position
                for each in answers
                if each.event == ApprovalAnswered(approval or "", "approved")
            )


def _fires(log: Log, record: Record, activity: Activity) -> Iterator[int]:
    """Yield the positions of a trigger's first few fires and its last, each with its watch event if any.

    The fires between are skipped, because they lead back to the same causes.
    """
    between = log.read(activity.first - 1, activity.last, session=record.session, limit=MAX_SEARCHED)
    own = (
        each.position
        for each in between
        if isinstance(each.event, TriggerFired) and each.event.trigger == activity.trigger
    )
    for fire in (*islice(own, MAX_FIRES_PER_TRIGGER - 1), activity.last):
        yield fire
        if (seen := log.get(fire + 1)) and isinstance(seen.event, WHY_EVENTS) and seen.batch <= fire:
            yield seen.position
