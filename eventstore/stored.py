"""Events exactly as they are stored, for verifying and copying."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, select

from eventstore.codec import decoder
from eventstore.database import Row
from eventstore.errors import LogError
from eventstore.events.base import Event
from eventstore.events.texts import TextErased
from eventstore.log import PAGE, Log
from eventstore.schema import events, not_erased, texts

_page = (
    select(events)
    .where(events.c.position > bindparam("after"))
    .order_by(events.c.position)
    .limit(bindparam("size"))
    .subquery()
)
_PAGE_WITH_WORDS = (
    select(_page, texts)
    .outerjoin(texts, (texts.c.position == _page.c.position) & not_erased)
    .order_by(_page.c.position)
)
_WIDTH = len(events.c)


class Stored(NamedTuple):
    row: Row  # A row of `events`: the position comes first, and the link last.
    texts: list[Row]

    def event(self) -> Event | None:
        """The decoded event, or None if this release cannot read it."""
        try:
            return decoder(self.row[2], self.row[3])(self.row[8])
        except (msgspec.DecodeError, UnicodeError):
            return None

    def erases(self) -> tuple[tuple[int, str], ...]:
        event = self.event() if self.row[2] == TextErased.type else None
        return event.slots if isinstance(event, TextErased) else ()


def scan(log: Log) -> Iterator[Stored]:
    """Every event, up to wherever the head is when the scan gets there.

    A page and its words come from one statement. So words that are erased during the scan
    are always followed by the event that erased them.
    """
    after, size = 0, PAGE
    while True:
        try:
            rows = log.database.query(_PAGE_WITH_WORDS, after=after, size=size)
        except LogError as error:
            if size == 1:
                raise LogError(f"Event {after + 1} is unreadable. {error}") from error
            size = 1  # To find which event it is.
            continue
        page = [
            Stored(row, [joined[_WIDTH:] for joined in group if joined[_WIDTH] is not None])
            for row, group in groupby(rows, itemgetter(slice(_WIDTH)))
        ]
        yield from page
        if len(page) < size:
            return
        after = page[-1].row[0]
