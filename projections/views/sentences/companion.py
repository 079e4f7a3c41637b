"""Sentences about the companion's memory and notes."""

from eventstore.events import companion, memories
from projections.language import _
from projections.memory.entries import CORE
from projections.views.phrases import Text, excerpt, quoted, when
from projections.views.sentences import sentence


@sentence.register
def _written_or_moved(event: memories.MemoryWritten | memories.MemoryMoved, text: Text, zone: str) -> str:
    path = CORE if event.core else excerpt(text.get("path"))
    if isinstance(event, memories.MemoryWritten):
        said = _("Remembered in {path}: {words}").format(path=path, words=quoted(text.get("text")))
    else:
        said = _("Memory #{id} moved to {path}.").format(id=event.entry, path=path)
    return f"{said} {_('It is held back until a human accepts it.')}" if event.held else said


@sentence.register
def _changed(
    event: memories.MemoryRevised | memories.MemoryAccepted | memories.MemoryForgotten, text: Text, zone: str
) -> str:
    match event:
        case memories.MemoryRevised():
            wording = _("Memory #{id} now reads {words}")
        case memories.MemoryAccepted():
            wording = _("A human accepted memory #{id}.")
        case memories.MemoryForgotten():
            wording = _("Memory #{id} was forgotten.")
    return wording.format(id=event.entry, words=quoted(text.get("text")))


@sentence.register
def _note_or_wish(
    event: companion.StateNoted | companion.WishAdded | companion.WishDone | companion.VisitImported,
    text: Text,
    zone: str,
) -> str:
    match event:
        case companion.StateNoted():
            return _("The companion's note to itself: {words}").format(words=quoted(text.get("text")))
        case companion.WishAdded():
            return _("Wish {id}: {words}").format(id=event.wish, words=quoted(text.get("text")))
        case companion.WishDone():
            return _("Wish {id} is done.").format(id=event.wish)
        case companion.VisitImported():
            return _("The user last spoke to dsh-aiyayi at {time}.").format(time=when(event.time, zone))
