"""Sentences about checkpoints and undo."""

from eventstore.events import checkpoints
from projections.language import _
from projections.views.checkpoints.phrases import counts_phrase, unprotected_phrase
from projections.views.phrases import Text, excerpt
from projections.views.sentences import sentence


@sentence.register
def _taken(event: checkpoints.CheckpointTaken, text: Text, zone: str) -> str:
    return _("A checkpoint of {project} was taken before the turn's first write.").format(
        project=excerpt(text.get("project"))
    )


@sentence.register
def _missed(event: checkpoints.CheckpointMissed, text: Text, zone: str) -> str:
    return _("What turn #{turn} wrote cannot be undone. {reason}.").format(
        turn=event.turn, reason=unprotected_phrase(event.reason, text.get("error"))
    )


@sentence.register
def _compared(event: checkpoints.CheckpointCompared, text: Text, zone: str) -> str:
    return _("The project was compared with its checkpoint from turn #{turn}. {counts}.").format(
        turn=event.turn, counts=counts_phrase(event.counts)
    )


@sentence.register
def _undo_started(event: checkpoints.UndoStarted, text: Text, zone: str) -> str:
    return _("The user confirmed an undo in {project}, of the changes at {positions}.").format(
        project=excerpt(text.get("project")),
        positions=excerpt(", ".join(f"#{position}" for position in event.changes)),
    )


@sentence.register
def _undo_finished(event: checkpoints.UndoFinished, text: Text, zone: str) -> str:
    finished = _("The undo is over. {counts}.").format(counts=counts_phrase(event.counts))
    if "error" in text:
        return f"{finished} {_('It was given up: {error}').format(error=excerpt(text['error'], 300))}"
    if event.failed:
        return f"{finished} {_('Paths that could not be put back: {n}.').format(n=event.failed)}"
    return finished
