"""Fetching a subscription's next unread messages, oldest first."""

from typing import NamedTuple

from commands.decide.base import Rejected
from commands.triggers.rooms.client import Client, NotFound, TechnocoreError
from commands.triggers.rooms.protocol import Message
from commands.triggers.rooms.reconcile import Progress, on_page, recover
from eventstore.events.watches import Cursor, Gap, Hole
from projections.language import _

EXPORT_TRIES = 3


class Unread(NamedTuple):
    messages: tuple[Message, ...]
    gaps: tuple[Gap, ...]
    more: bool = False  # There are later messages than these.


class RoomChanged(Rejected):
    """The room no longer matches the subscription's cursor, most likely because it has restarted."""


class Pager:
    """Fetches unread messages, and keeps the latest backlog so that paging through it takes one export."""

    def __init__(self) -> None:
        self._backlog_key: tuple[str, int] | None = None
        self._backlog: tuple[Message, ...] = ()
        self._failures = 0

    async def unread(
        self, client: Client, trigger: str, room: str, cursor: Cursor, max_records: int
    ) -> Unread:
        key = trigger, cursor.restarts  # Each subscription has its own count of a room's restarts.
        if self._backlog_key != key:
            self._backlog_key, self._backlog, self._failures = key, (), 0
        backlog = tuple(message for message in self._backlog if message.seq > cursor.handled)
        if backlog and backlog[0].seq == cursor.handled + 1:
            return Unread(backlog, (), more=True)

        page = await client.read(room, max(0, min(cursor.handled, cursor.head - 1)))
        seen = on_page(Progress(cursor), page)
        if seen.cursor.restarts != cursor.restarts or (seen.need and page.messages):
            raise RoomChanged(
                _("The room seems to have restarted. Read it after the notice about the restart arrives.")
            )
        tail = tuple(message for message in page.messages if message.seq > cursor.handled)
        hole = Hole(cursor.handled + 1, tail[0].seq - 1 if tail else cursor.head, "")
        found: tuple[Message, ...] = ()
        gaps: tuple[Gap, ...] = ()
        unsettled = cursor.head == 0 or any(each.first == 1 for each in cursor.holes)
        open_start = unsettled and cursor.restarts == cursor.handled == 0
        if hole.first <= hole.last and tail and (page.full or not open_start):
            found, gaps = await self._fill(client, room, hole, max_records, seen.cursor.generation)
        elif hole.first <= hole.last:
            gaps = (Gap(hole.first, hole.last, "lost", cursor.generation),)
        if self._backlog_key == key:
            self._backlog = found
        if open_start:  # Messages dropped before the subscription began are not a gap.
            gaps = tuple(gap for gap in gaps if gap.reason != "lost")
        return Unread(found + tail, gaps)

    async def _fill(
        self, client: Client, room: str, hole: Hole, max_records: int, generation: int
    ) -> tuple[tuple[Message, ...], tuple[Gap, ...]]:
        try:
            export = await client.export(room)
            if not export.capped and (not export.messages or export.messages[-1].seq < hole.last):
                raise TechnocoreError(_("the room's export was cut short"))
        except TechnocoreError as error:
            self._failures += 1
            if self._failures < EXPORT_TRIES and not isinstance(error, NotFound):
                raise
            self._failures = 0
            return (), (Gap(hole.first, hole.last, "unreachable", generation),)
        self._failures = 0
        return recover(hole, export, max_records, generation)
