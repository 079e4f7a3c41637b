"""Reading a log. Nothing here creates or changes anything."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain as flatten
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import zstandard
from sqlalchemy import BindParameter, Select, bindparam, func, literal, select

from eventstore import chain, schema
from eventstore.chain import Head
from eventstore.codec import decode_digests, decoder
from eventstore.database import Database, Row
from eventstore.errors import Damaged, LogError, NoLog, UnknownEvent
from eventstore.postgres import Postgres
from eventstore.records import Record
from eventstore.schema import events, snapshots, spans, texts
from eventstore.sqlite import SQLiteReader
from eventstore.urls import locate

__all__ = ["Head", "Log", "Snapshot", "open_log"]

PAGE = 256
END = 2**63 - 1

_position = events.c.position
_in_range = (_position > bindparam("after")) & (_position <= bindparam("until"))
_HEAD = select(_position, events.c.link).where(_in_range).order_by(_position.desc()).limit(1)
_ROW = select(events).where(_position == bindparam("position"))
_BODY = select(events.c.version, events.c.body).where(_position == bindparam("position"))
_LAST_SPAN = select(func.max(spans.c.last)).where(spans.c.earliest <= bindparam("time"))
_LAST_EVENT = select(func.max(_position)).where(_in_range, events.c.time <= bindparam("time"))
_SNAPSHOT = (
    select(snapshots.c.position, snapshots.c.seal, snapshots.c.state)
    .where(snapshots.c.fold_version == bindparam("fold_version"), snapshots.c.position <= bindparam("until"))
    .order_by(snapshots.c.position.desc())
    .limit(1)
)


@lru_cache(maxsize=128)
def _page_query(matching: tuple[str, ...], types: tuple[str, ...], newest_first: bool) -> Select[Any]:
    query = select(*list(events.c)[:9]).where(_in_range)
    query = query.where(*(events.c[name] == bindparam(name) for name in matching))
    if types:
        # Adding "" hides the index on type, so the planner keeps to the narrower one on session or cause.
        query = query.where((events.c.type + "").in_([literal(tag) for tag in types]))
    return query.order_by(_position.desc() if newest_first else _position).limit(bindparam("size"))


@lru_cache(maxsize=PAGE)
def _texts_query(count: int) -> Select[Any]:
    return (
        select(_position, events.c.digests, texts.c.slot, texts.c.words)
        .outerjoin(texts, (texts.c.position == _position) & schema.not_erased)
        .where(_position.in_(numbered_parameters(count)))
    )


def numbered_parameters(count: int) -> list[BindParameter[Any]]:
    """The parameters of an `IN` list, as `Log._look_up` names them."""
    return [bindparam(str(index)) for index in range(count)]


class Snapshot(NamedTuple):
    position: int
    state: bytes


class StoredBody(NamedTuple):
    version: int
    fields: dict[str, Any]


class Log:
    """A log opened for reading. Threads may share it, and no read holds the database beyond one page."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.exclusive = database.exclusive  # If False, other machines append too, and must be polled.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def head(self, until: int | None = None) -> Head:
        """The last event's position and link, now or as of a position."""
        rows = self.database.query(_HEAD, after=0, until=_bound(until))
        return Head(*rows[0]) if rows else chain.EMPTY

    def read(
        self,
        after: int = 0,
        until: int | None = None,
        *,
        session: str | None = None,
        types: Collection[str] | None = None,
        cause: int | None = None,
        node: str | None = None,
        limit: int | None = None,
        newest_first: bool = False,
    ) -> Iterator[Record]:
        """The events in (after, until] that match every filter given."""
        filters = {"session": session, "cause": cause, "node": node}
        match = {name: value for name, value in filters.items() if value is not None}
        size = PAGE if limit is None else min(limit, PAGE)

        def rows(match: dict[str, Any], tags: tuple[str, ...] = ()) -> Iterator[Row]:
            query = _page_query(tuple(match), tags, newest_first)
            pages = self._pages(query, _bound(after), _bound(until), size, newest_first, match)
            return flatten.from_iterable(pages)

        found: Iterable[Row]
        if types is None:
            found = rows(match)
        elif types and (session is not None or cause is not None):
            found = rows(match, tuple(sorted(types)))
        else:
            # The index is in order only within one type, so walk it once for each type and merge.
            each = [rows({**match, "type": tag}) for tag in set(types)]
            found = heapq.merge(*each, key=itemgetter(0), reverse=newest_first)
        return self._records(islice(found, limit))

    def get(self, position: int) -> Record | None:
        return next(self.read(position - 1, position), None)

    def stored_body(self, position: int) -> StoredBody:
        """The body of an event that exists, as it was written: not converted to today's version."""
        ((version, body),) = self.database.query(_BODY, position=position)
        return StoredBody(version, msgspec.json.decode(body))

    def text(self, position: int) -> dict[str, str | None]:
        """An event's words, by slot. An erased slot holds None."""
        return self.texts([position])[position]

    def texts(self, positions: Iterable[int]) -> dict[int, dict[str, str | None]]:
        found: dict[int, dict[str, str | None]] = {position: {} for position in positions}
        for position, digests, slot, words in self._look_up(_texts_query, map(_bound, found)):
            try:
                found[position] = found[position] or dict.fromkeys(decode_digests(digests))
            except msgspec.DecodeError as error:
                raise self._unreadable(position, error) from error
            if slot in found[position]:
                found[position][slot] = words
        return found

    def position_at(self, time: int) -> int:
        """The highest position whose time is not after `time`; 0 if there is none."""
        head, time = self.head().position, max(-END, min(time, END))
        try:
            (span,) = self.database.query(_LAST_SPAN, time=time)[0]
        except Damaged:  # The table only saves a scan.
            return int(self.database.query(_LAST_EVENT, after=0, until=END, time=time)[0][0] or 0)
        for last in (head - head % schema.SPAN + schema.SPAN, span or 0):
            (position,) = self.database.query(_LAST_EVENT, after=last - schema.SPAN, until=last, time=time)[0]
            if position:
                return int(position)
        return 0

    def snapshot(self, fold_version: str, until: int | None = None) -> Snapshot | None:
        """The newest snapshot that is intact and was made from this log's own history."""
        with suppress(Damaged):  # A snapshot only saves time.
            while rows := self.database.query(_SNAPSHOT, fold_version=fold_version, until=_bound(until)):
                position, seal, packed = rows[0]
                if seal == chain.seal(self.head(position), fold_version, packed):
                    return Snapshot(position, zstandard.decompress(packed))
                until = position - 1
        return None

    def _look_up(self, query: Callable[[int], Select[Any]], wanted: Iterator[object]) -> Iterator[Row]:
        while some := {str(index): value for index, value in enumerate(islice(wanted, PAGE))}:
            yield from self.database.query(query(len(some)), **some)

    def _pages(
        self, query: Select[Any], after: int, until: int, size: int, newest_first: bool, match: dict[str, Any]
    ) -> Iterator[list[Row]]:
        while page := self.database.query(query, after=after, until=until, size=size, **match):
            yield page
            if len(page) < size:
                return
            if newest_first:
                until = page[-1][0] - 1
            else:
                after = page[-1][0]

    def _records(self, rows: Iterable[Row]) -> Iterator[Record]:
        for position, time, tag, version, node, session, cause, batch, body in rows:
            try:
                event = decoder(tag, version)(body)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise self._unreadable(position, error) from error
            yield Record(position, time, node, session, cause, batch, event)

    def _unreadable(self, position: int, error: Exception) -> LogError:
        """Tell a newer release's event from damage: only the first still matches its link."""
        ((*columns, link),) = self.database.query(_ROW, position=position)
        if link == chain.link(self.head(position - 1).link, columns):
            return UnknownEvent(position, columns[2])
        return LogError(
            f"Event {position} of the log at {self.database.name} cannot be read: {error}. "
            "Run `wakeledger verify`."
        )


def _bound(position: int | None) -> int:
    """The position, clamped to fit the database's integers. None means the end of the log."""
    return END if position is None else max(-1, min(position, END))


def open_log(url: str) -> Log:
    place = locate(url)
    database = SQLiteReader(place) if isinstance(place, Path) else Postgres(place)
    try:
        if database.format() is None:
            raise NoLog(f"There is no log at {database.name}. `wakeledger serve` starts one.")
    except BaseException:
        database.close()
        raise
    return Log(database)
