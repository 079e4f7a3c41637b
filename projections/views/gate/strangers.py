"""Whether a stranger's text opened the turn that made a call, and what that text said."""

from eventstore.events.sessions import MessageSeen
from eventstore.events.wakes import NoticeDelivered
from eventstore.events.watches import RoomRead
from eventstore.log import Log
from projections.language import _
from projections.queries.kinds import WHY_EVENTS
from projections.views.phrases import excerpt
from projections.views.replay.causes import chain_to

MAX_QUOTED_CHARS = 1200
_OUTSIDE_SLOTS = ("page", "preview", "content")


def was_led(log: Log, call: int) -> bool:
    record = log.get(call)
    origin = log.get(record.cause) if record and record.cause else None
    authority = (
        origin.event.authority if origin and isinstance(origin.event, MessageSeen | NoticeDelivered) else None
    )
    return authority is not None and authority.taint == "led"


def strangers_words(log: Log, call: int) -> str | None:
    """The latest text from outside that the turn got before the call. None if none is on record."""
    if (record := log.get(call)) is None:
        return None
    reads = log.read(record.cause or call, call, session=record.session, types=[RoomRead.type], limit=100)
    brought = [each for each in chain_to(log, record)[0] if isinstance(each.event, WHY_EVENTS)]
    texts = (log.text(each.position) for each in reversed([*brought, *reads]))
    said = next((words for text in texts for slot in _OUTSIDE_SLOTS if (words := text.get(slot))), None)
    return said and excerpt(said, MAX_QUOTED_CHARS)


def stranger_warning() -> str:
    return _("A stranger may have dictated this call.")
