"""Lists the words that forgetting spared, which wait for a human to confirm their erasure."""

from typing import Literal

from msgspec import Struct

from eventstore.events.companion import StateNoted, WishAdded
from eventstore.events.gate import GateDecided
from eventstore.events.memories import MemoryForgotten
from eventstore.events.sessions import MessageSeen
from eventstore.log import Log
from eventstore.records import Record

RECENT_FORGETTINGS = 100

Holder = Literal["message", "note", "wish", "call", "entry"]


class Leftover(Struct, frozen=True):
    entry: int  # The forgotten entry that the words mention.
    position: int
    holder: Holder
    text: str


def leftovers(log: Log, until: int | None = None) -> list[Leftover]:
    """What the latest forgettings spared and nobody has erased since, newest forgetting first."""
    found = []
    for forgotten in log.read(
        until=until, types=[MemoryForgotten.type], limit=RECENT_FORGETTINGS, newest_first=True
    ):
        assert isinstance(forgotten.event, MemoryForgotten)
        for position, words in log.texts(forgotten.event.spared).items():
            if (text := words.get("text") or words.get("arguments")) and (record := log.get(position)):
                found.append(Leftover(forgotten.event.entry, position, holder_of(record), text))
    return found


def holder_of(record: Record) -> Holder:
    match record.event:
        case MessageSeen():
            return "message"
        case StateNoted():
            return "note"
        case WishAdded():
            return "wish"
        case GateDecided():
            return "call"
    return "entry"
