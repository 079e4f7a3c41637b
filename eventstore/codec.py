"""Converting events to the bytes that are stored for them, and back."""

from collections.abc import Callable
from functools import cache

import msgspec

from eventstore.events.base import EVENT_TYPES, Event

encode = msgspec.json.Encoder().encode
decode_digests = msgspec.json.Decoder(dict[str, str]).decode


@cache
def decoder(tag: str, version: int) -> Callable[[bytes], Event]:
    """The function that reads a body of this type and version as today's event.

    An unknown type, version or value raises `msgspec.ValidationError`, here or in that function.
    """
    kind = EVENT_TYPES.get(tag)
    if kind is None or version not in range(1, kind.version + 1):
        raise msgspec.ValidationError(f"there is no event {tag!r} of version {version}")
    if version == kind.version:
        return msgspec.json.Decoder(kind).decode

    def upcast(body: bytes) -> Event:
        fields = msgspec.json.decode(body)
        for older in range(version, kind.version):
            fields = kind.upcast(older, fields)
        return msgspec.convert(fields, kind)

    return upcast


def as_stored(event: Event) -> Event:
    """The event as a replay will see it. Raises if it could be written but never read back."""
    return decoder(event.type, event.version)(encode(event))
