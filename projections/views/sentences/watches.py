"""Sentences about rooms, files and webhooks."""

from eventstore.events import watches
from projections.language import _
from projections.views.phrases import Text, quoted
from projections.views.sentences import sentence
from projections.views.triggers.rooms import gap_phrase


@sentence.register
def _advanced(event: watches.RoomAdvanced, text: Text, zone: str) -> str:
    spans = ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in event.spans)
    wording = (
        _("The room of {id} has new messages: {spans}.") if spans else _("The room of {id} is at seq {head}.")
    )
    changes = {
        "recreated": _("The room was recreated."),
        "restarted": _("The room's numbering restarted at 1."),
    }
    return " ".join(
        [
            wording.format(id=event.trigger, spans=spans, head=event.cursor.head),
            *([changes[event.change]] if event.change else []),
            *map(gap_phrase, event.gaps),
        ]
    )


@sentence.register
def _read(event: watches.RoomRead, text: Text, zone: str) -> str:
    wording = (
        _("The user read the room of {id} up to seq {seq}.")
        if event.by == "human"
        else _("The agent read the room of {id} up to seq {seq}.")
    )
    return wording.format(id=event.trigger, seq=event.through)


@sentence.register
def _paused(event: watches.RoomPaused | watches.RoomResumed, text: Text, zone: str) -> str:
    paused = isinstance(event, watches.RoomPaused)
    wording = _("The room of {id} was paused.") if paused else _("The room of {id} was resumed.")
    return wording.format(id=event.trigger)


@sentence.register
def _watch_fired(event: watches.FilesChanged | watches.WebhookReceived, text: Text, zone: str) -> str:
    files = isinstance(event, watches.FilesChanged)
    wording = (
        _("The files of {id} changed: {content}") if files else _("The webhook of {id} received {content}")
    )
    return wording.format(id=event.trigger, content=quoted(text.get("content")))
