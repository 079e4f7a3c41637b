"""Why an event happened: its causes, back to a human's words."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from eventstore.events.gate import ApprovalAnswered, GateDecided
from eventstore.events.grants import GrantBound
from eventstore.events.triggers import TriggerArmed, TriggerFired
from eventstore.events.wakes import Activity, NoticeAttached, WakeAdmitted
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _
from projections.moments import BadMoment
from projections.views.events import EventView, event_line, event_views

MAX_EVENTS = 200
MAX_FIRES_PER_TRIGGER = 5


class Why(Struct):
    event: EventView
    causes: list[EventView]  # Oldest first.
    complete: bool  # False if there were more causes than are shown.


def why(log: Log, position: int, zone: str) -> Why:
    if (asked := log.get(position)) is None:
        raise BadMoment(
            _("There is no position {at}: the log ends at {head}.").format(
                at=position, head=log.head().position
            )
        )
    found = {position: asked}
    # Depth first, so that the human's words are reached even when a wake merged hundreds of fires.
    unexplained = [asked]
    while unexplained and len(found) < MAX_EVENTS:
        for cause in _causes(log, unexplained.pop()):
            if cause not in found and (record := log.get(cause)):
                found[cause] = record
                unexplained.append(record)
    *causes, event = event_views(log, (found[each] for each in sorted(found)), zone)
    return Why(event, causes, complete=not unexplained)


def why_text(explained: Why, zone: str) -> str:
    lines = [event_line(event, zone) for event in (*explained.causes, explained.event)]
    if not explained.complete:
        lines.append(_("There are more causes than these {n}.").format(n=len(explained.causes)))
    return "\n".join(lines)


def _causes(log: Log, record: Record) -> Iterator[int]:
    if record.cause:
        yield record.cause
    match record.event:
        case WakeAdmitted(activity=merged) | NoticeAttached(activity=merged):
            for activity in merged:
                yield from _fires(log, record, activity)
        case GrantBound(proposal=int(earlier)) | TriggerArmed(asked=int(earlier)):
            yield earlier
        case GateDecided(layer="pass", approval=approval):
            answers = log.read(
                until=record.position, types=[ApprovalAnswered.type], newest_first=True, limit=1000
            )
            yield from (
                each.position
                for each in answers
                if each.event == ApprovalAnswered(approval or "", "approved")
            )


def _fires(log: Log, record: Record, activity: Activity) -> Iterator[int]:
    """The first few and the last: those between were armed by the same events."""
    between = log.read(activity.first - 1, activity.last, session=record.session, types=[TriggerFired.type])
    own = (
        each
        for each in between
        if isinstance(each.event, TriggerFired) and each.event.trigger == activity.trigger
    )
    yield from (fire.position for fire in islice(own, MAX_FIRES_PER_TRIGGER - 1))
    yield activity.last
