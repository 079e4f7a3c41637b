"""Copying what is sound of a damaged log: every event up to the damage."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import bindparam, select

from eventstore import chain
from eventstore.chain import Head
from eventstore.codec import decode_digests
from eventstore.database import Database, Row
from eventstore.errors import LogError, Unreachable
from eventstore.events.texts import TextErased
from eventstore.log import PAGE
from eventstore.postgres import Postgres
from eventstore.records import Entry, Record
from eventstore.schema import events, not_erased, texts
from eventstore.sqlite import SQLiteSalvager
from eventstore.stored import Stored
from eventstore.transfer import new_file
from eventstore.urls import file_url, locate
from eventstore.writer import open_writer

_EVENT = select(events).where(events.c.position == bindparam("position"))
_WORDS = select(texts).where(texts.c.position == bindparam("position"), not_erased)


class Salvaged(NamedTuple):
    head: Head  # The last event that was copied.
    time: int  # That event's time.
    lost_slots: int  # Words of the copied events that could not be read.


def salvage(url: str, path: Path) -> Salvaged:
    """Write the unbroken start of a log's chain to a new SQLite file. The damaged log is not changed.

    Words that cannot be read are recorded as erased, in one more event, so that the copy verifies.
    """
    place = locate(url)
    source = SQLiteSalvager(place) if isinstance(place, Path) else Postgres(place)
    absent: set[tuple[int, str]] = set()
    with closing(source), new_file(path) as draft, open_writer(file_url(draft)) as writer:

        def copy() -> None:
            page: list[Stored] = []
            for event in _sound_events(source):
                kept = {slot for _, slot, *_rest in event.texts}
                absent.update((event.row[0], slot) for slot in decode_digests(event.row[-2]).keys() - kept)
                absent.difference_update(event.erases())
                page.append(event)
                if len(page) == PAGE:
                    writer.insert(page)
                    page = []
            if page:
                writer.insert(page)

        writer.database.transact(copy, long=True)
        if not (head := writer.head()).position:
            raise LogError(
                f"Not even the first event of the log at {source.name} can be read. Restore a backup."
            )
        ((_, time, _, _, node, *_rest),) = writer.database.query(_EVENT, position=head.position)
        if absent:
            erased, position = TextErased(tuple(sorted(absent))), head.position + 1
            writer.append([Entry(Record(position, time, node, None, None, position, erased), {})])
    return Salvaged(head, time, len(absent))


def _sound_events(source: Database) -> Iterator[Stored]:
    """Each event is asked for by itself, so that reading ahead never meets the damage early."""
    position, link = chain.EMPTY
    while rows := _readable(source, position + 1, words=False):
        (row,) = rows
        if row[-1] != chain.link(link, row[:-1]):
            return
        position, link = row[0], row[-1]
        digests = decode_digests(row[-2])
        found = _readable(source, position, words=True) if digests else []
        yield Stored(row, [each for each in found if _matches(each, digests)])


def _readable(source: Database, position: int, words: bool) -> list[Row]:
    try:
        return source.query(_WORDS if words else _EVENT, position=position)
    except Unreachable:
        raise
    except LogError:
        return []


def _matches(row: Row, digests: dict[str, str]) -> bool:
    _, slot, salt, words = row
    with suppress(TypeError, AttributeError):  # Damage can leave a value of any type.
        return digests.get(slot) == chain.digest(salt, words)
    return False
