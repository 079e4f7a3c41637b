"""What the companion carries from session to session. Its memories are too many to be live state."""

from msgspec import Struct

from eventstore.events.sessions import Taint


class Note(Struct, frozen=True):
    position: int  # Where its words are.
    time: int
    taint: Taint


class Companion(Struct):
    visited_at: int | None = None
    note: Note | None = None
    wishes: dict[str, Note] = {}  # The open ones.
    announced: str | None = None  # The newest release that any session was told of.
