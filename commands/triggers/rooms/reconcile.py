"""Pure functions that work out what a server's reply means for one subscription.

They keep one promise: every message number (seq) that the cursor's head passes is either announced once or
named in a gap. Three things about the server make that hard. A read returns the newest messages, not the next
ones, so it can leave a hole that an export must fill. An empty room, a missing room and a cursor past the end
all look alike. And a room can restart at seq 1 without saying so, which shows only in the anchor: the digest
of the message at the head.
"""

from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from commands.triggers.rooms.protocol import Export, Message, Page, find
from eventstore.events.watches import Change, Cursor, Gap, GapReason, Hole

STALE_REPLIES = 3
MAX_SENDERS = 1000


class Need(IntEnum):
    """The extra read needed to settle a doubt about the room's state. Both kinds of read bypass caches."""

    NOTHING = 0
    PROBE = 1  # Read from just below the head, to compare the anchor.
    NEWEST = 2  # Read without a cursor, to see where the room ends.


class News(Struct, frozen=True):
    """What has happened in a room and has not been announced yet."""

    spans: tuple[tuple[int, int], ...] = ()
    gaps: tuple[Gap, ...] = ()
    change: Change | None = None
    senders: frozenset[str] = frozenset()
    latest: Message | None = None

    def __bool__(self) -> bool:
        return bool(self.spans or self.gaps or self.change)

    def above(self, seq: int) -> "News":
        return replace(
            self, spans=tuple((max(first, seq + 1), last) for first, last in self.spans if last > seq)
        )


class Progress(Struct, frozen=True):
    """A subscription's cursor, its unannounced news, and any doubt that a further read must settle."""

    cursor: Cursor
    news: News = News()
    need: Need = Need.NOTHING
    stale: int = 0  # Replies in a row from an earlier generation.


def start_now(newest: Page) -> Cursor:
    """A cursor past every message in the room.

    An empty room does not reveal its last seq, so the cursor stays at 0: an open start.
    """
    cursor = Cursor(newest.generation or 0)
    if not newest.messages:
        return cursor
    last = newest.messages[-1]
    return replace(cursor, head=last.seq, anchor=last.anchor, handled=last.seq)


def on_page(progress: Progress, page: Page) -> Progress:
    """Apply a page. It must have been read from the cursor's head or below, since the cursor last moved."""
    cursor = progress.cursor
    generation = cursor.generation if page.generation is None else page.generation
    if cursor.head == 0:
        return progress if page.since is None else _advance(progress, page, generation)
    older = generation < cursor.generation
    stale = progress.stale + 1 if older else 0
    if older and stale < STALE_REPLIES:
        return replace(progress, need=Need.PROBE, stale=stale)

    relabelled = older or generation > max(cursor.generation, 1)
    if page.since == cursor.head:  # This page leaves out the anchor's message, so it settles no doubt.
        if relabelled or progress.need or page.last_seq < cursor.head:
            return replace(progress, need=Need.PROBE, stale=stale)
        return _advance(progress, page, generation)

    progress = replace(progress, need=Need.NOTHING, stale=stale)
    anchored = find(page.messages, cursor.head)
    newest = page.messages[-1].seq if page.messages else 0
    if anchored and anchored.anchor != cursor.anchor:
        return _restart(progress, generation)
    if newest < cursor.head:
        if page.since is not None and (page.since or newest or older):
            return replace(progress, need=Need.NEWEST)
        # With no messages at all, the room was deleted or has expired. It may still continue from our head.
        return _restart(progress, generation) if newest or older else progress
    if page.since is None and not anchored:
        return replace(progress, need=Need.PROBE)
    if older and not anchored:
        return _restart(progress, generation)
    if relabelled and not older:
        progress = replace(progress, news=replace(progress.news, change=progress.news.change or "recreated"))
    return _advance(progress, page, generation)


def on_export(progress: Progress, export: Export, asked: Cursor, max_records: int) -> Progress:
    """Fill the holes in `asked`, the cursor at the time the export was requested. Newer holes remain."""
    cursor, messages = progress.cursor, export.messages
    if cursor.restarts != asked.restarts:
        return progress
    head = find(messages, asked.head)
    if export.generation not in (None, cursor.generation) or (head and head.anchor != asked.anchor):
        return replace(progress, need=Need.PROBE)
    if not export.capped and (not messages or messages[-1].seq < asked.head):
        # The export was most likely cut short, so the messages that it lacks are not counted as lost.
        return replace(progress, need=Need.PROBE)

    holes = asked.holes
    for index, hole in reversed(list(enumerate(holes))):
        before = find(messages, hole.first - 1)
        if before and before.anchor != hole.anchor:
            # The room restarted before the read that left this hole, and had already grown past our head.
            old = Progress(replace(cursor, head=before.seq), progress.news)
            news = replace(_restart(old, cursor.generation).news, spans=progress.news.above(before.seq).spans)
            later = tuple(other for other in cursor.holes if other.first > hole.first)
            progress = Progress(replace(cursor, restarts=cursor.restarts + 1, handled=0, holes=later), news)
            holes = (Hole(1, hole.last, ""), *holes[index + 1 :])
            break
    for hole in holes:
        found, gaps = recover(hole, export, max_records, cursor.generation)
        progress = _close_hole(progress, hole, found, gaps)
    return progress


def give_up(progress: Progress, asked: Cursor) -> Progress:
    """Turn the holes in `asked` into gaps, because the server has no export or never finishes one."""
    for hole in asked.holes:
        if hole in progress.cursor.holes:
            gaps = _gaps(progress.cursor.generation, (hole.first, hole.last, "unreachable"))
            progress = _close_hole(progress, hole, (), gaps)
    return progress


def recover(
    hole: Hole, export: Export, max_records: int, generation: int
) -> tuple[tuple[Message, ...], tuple[Gap, ...]]:
    """Split a hole into the messages that the export holds, at most the newest `max_records`, and gaps."""
    oldest = export.messages[0].seq if export.messages else hole.first
    retained = min(max(oldest, hole.first), hole.last + 1)
    wanted = max(retained, hole.last + 1 - max_records)
    found = tuple(message for message in export.messages if wanted <= message.seq <= hole.last)
    first, last = (found[0].seq, found[-1].seq) if found else (hole.last + 1, hole.last)
    return found, _gaps(
        generation,
        (hole.first, retained - 1, "lost"),
        (retained, first - 1, "not_fetched"),
        (last + 1, hole.last, "not_fetched"),
    )


def _advance(progress: Progress, page: Page, generation: int) -> Progress:
    cursor = replace(progress.cursor, generation=generation)
    fresh = tuple(message for message in page.messages if message.seq > cursor.head)
    if not fresh:
        return Progress(cursor, progress.news)
    hole = Hole(cursor.head + 1, fresh[0].seq - 1, cursor.anchor)
    # If a full page left out the anchor's message, record even an empty hole: its export checks the anchor.
    anchor_cut_off = page.full and page.messages[0] is fresh[0] and (page.since or 0) < cursor.head
    if _is_open_start(cursor, hole) and not page.full:
        cursor = replace(cursor, handled=hole.last)
    elif hole.first <= hole.last or anchor_cut_off:
        cursor = replace(cursor, holes=(*cursor.holes, hole))
    news = replace(_add_messages(progress.news, fresh), latest=fresh[-1])
    return Progress(replace(cursor, head=fresh[-1].seq, anchor=fresh[-1].anchor), news)


def _restart(progress: Progress, generation: int) -> Progress:
    old = progress.cursor
    unread = _gaps(old.generation, (old.handled + 1, old.head, "restarted"))
    return Progress(Cursor(generation, old.restarts + 1), News((), progress.news.gaps + unread, "restarted"))


def _close_hole(
    progress: Progress, hole: Hole, found: tuple[Message, ...], gaps: tuple[Gap, ...]
) -> Progress:
    cursor = replace(progress.cursor, holes=tuple(other for other in progress.cursor.holes if other != hole))
    if _is_open_start(cursor, hole) and gaps and gaps[0].reason == "lost":
        cursor, gaps = replace(cursor, handled=max(cursor.handled, gaps[0].last)), gaps[1:]
    news = _add_messages(progress.news, found)
    return replace(progress, cursor=cursor, news=replace(news, gaps=news.gaps + gaps))


def _is_open_start(cursor: Cursor, hole: Hole) -> bool:
    """Whether a hole comes before the first message that the subscription ever saw.

    Messages that the room dropped from such a hole predate the subscription, so they are not reported as
    lost.
    """
    return cursor.restarts == 0 and hole.first == 1


def _add_messages(news: News, messages: tuple[Message, ...]) -> News:
    spans: list[tuple[int, int]] = []
    for first, last in sorted([*news.spans, *((message.seq, message.seq) for message in messages)]):
        spans.append((spans.pop()[0] if spans and spans[-1][1] + 1 == first else first, last))
    senders = {message.sender for message in messages} if len(news.senders) < MAX_SENDERS else set()
    return replace(news, spans=tuple(spans), senders=news.senders | senders)


def _gaps(generation: int, *ranges: tuple[int, int, GapReason]) -> tuple[Gap, ...]:
    return tuple(Gap(first, last, reason, generation) for first, last, reason in ranges if first <= last)
