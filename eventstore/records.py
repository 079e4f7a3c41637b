"""An event in its envelope."""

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


class Entry(NamedTuple):
    """A record on its way into the log, with the words for its slots."""

    record: Record
    text: Mapping[str, str]
