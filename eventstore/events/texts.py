"""The event that records an erasure of words."""

from eventstore.events.base import Event


class TextErased(Event, frozen=True):
    """The words in these (position, slot) pairs are gone. Their digests stay, so the chain holds."""

    type = "text.erased"
    slots: tuple[tuple[int, str], ...]
