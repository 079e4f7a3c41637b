"""Sentences about rooms, files and webhooks."""

from eventstore.events import watches
from projections.language import _
from projections.views.names import Words
from projections.views.phrases import quoted
from projections.views.sentences import sentence
from projections.views.triggers.rooms import gap_phrase


@sentence.register
def _advanced(event: watches.RoomAdvanced, text: Words, zone: str) -> str:
    spans = ", ".join(f"{first}-{last}" if first < last else str(first) for first, last in event.spans)
    wording = (
        _("The watch {id} saw new messages: {spans}.") if spans else _("The watch {id} is at message {head}.")
    )
    changes = {
        "recreated": _("The room was recreated."),
        "restarted": _("The room's numbering restarted at 1."),
    }
    return " ".join(
        [
            wording.format(id=text.name(event.trigger), spans=spans, head=event.cursor.head),
            *([changes[event.change]] if event.change else []),
            *map(gap_phrase, event.gaps),
        ]
    )


@sentence.register
def _read(event: watches.RoomRead, text: Words, zone: str) -> str:
    wording = (
        _("The user read what the watch {id} saw, up to message {seq}.")
        if event.by == "human"
        else _("The agent read what the watch {id} saw, up to message {seq}.")
    )
    return wording.format(id=text.name(event.trigger), seq=event.through)


@sentence.register
def _paused(event: watches.RoomPaused | watches.RoomResumed, text: Words, zone: str) -> str:
    paused = isinstance(event, watches.RoomPaused)
    wording = _("The watch {id} was paused.") if paused else _("The watch {id} was resumed.")
    return wording.format(id=text.name(event.trigger))


@sentence.register
def _watch_fired(event: watches.FilesChanged | watches.WebhookReceived, text: Words, zone: str) -> str:
    files = isinstance(event, watches.FilesChanged)
    wording = (
        _("The watch {id} saw files change: {content}") if files else _("The webhook {id} received {content}")
    )
    return wording.format(id=text.name(event.trigger), content=quoted(text.get("content")))
