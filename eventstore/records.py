"""An event together with its position, time, machine, session and cause."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from eventstore.events.base import Event


class Record(Struct, frozen=True, gc=False):
    position: int
    time: int
    node: str
    session: str | None
    cause: int | None
    batch: int  # The position of the first event that the same command appended.
    event: Event


class Answer(NamedTuple):
    """What a command returned, kept under its idempotency key for a retry."""

    value: bytes
    request: str | None = None  # A digest of the request. Format 1 stored none.
    expires: int | None = None  # None keeps the answer for ever.


class Entry(NamedTuple):
    """A record on its way into the log, with the words for its slots."""

    record: Record
    text: Mapping[str, str]
