"""The events that led to an event."""

from collections.abc import Iterator
from itertools import islice

from eventstore.events.gate import ApprovalAnswered, GateDecided, Waiver
from eventstore.events.grants import GrantBound, GrantProposed, GrantRevoked
from eventstore.events.memories import MemoryAccepted, MemoryMoved, MemoryRevised
from eventstore.events.sessions import MessageSeen, TurnEnded, TurnStarted
from eventstore.events.teaching import AlwaysAllowed
from eventstore.events.triggers import TriggerArmed, TriggerFired
from eventstore.events.wakes import Activity, NoticeAttached, NoticeDelivered, WakeAdmitted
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
    del found[record.position]
    return [*(found[each] for each in sorted(found)), record], not unexplained


def _causes(log: Log, record: Record) -> Iterator[int]:
    if record.cause:
        yield record.cause
    match record.event:
        case WakeAdmitted(activity=merged) | NoticeAttached(activity=merged):
            for activity in merged:
                yield from _fires(log, record, activity)
        case TurnStarted():
            yield from _opener(log, record)
        case MessageSeen(sender="human", channel=channel) if channel not in ("prompt", "steer"):
            yield from _proposals_answered(log, record)
        case MemoryRevised(entry=entry) | MemoryMoved(entry=entry) | MemoryAccepted(entry=entry):
            yield entry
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


def _opener(log: Log, started: Record) -> Iterator[int]:
    """A host reports a turn's start first, and only then the message or the notice that opened it."""
    kinds = [MessageSeen.type, NoticeDelivered.type, TurnStarted.type, TurnEnded.type]
    for record in log.read(started.position, session=started.session, types=kinds, limit=MAX_SEARCHED):
        if not isinstance(record.event, MessageSeen | NoticeDelivered):
            return
        if record.event.authority:
            yield record.position
            return


def _proposals_answered(log: Log, message: Record) -> Iterator[int]:
    """A yes or a no names no cause. The grant that it bound, or declined, leads to the proposal."""
    for effect in log.read(message.position, cause=message.position, limit=MAX_SEARCHED):
        match effect.event:
            case GrantBound(proposal=int(proposal)):
                yield proposal
            case GrantRevoked(grant):
                kinds = [GrantProposed.type, GrantBound.type]
                made = log.read(until=message.position, types=kinds, newest_first=True, limit=MAX_SEARCHED)
                yield from islice(
                    (each.position for each in made if getattr(each.event, "grant", 0) == grant), 1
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
