"""Appending to a log."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

import zstandard
from sqlalchemy import bindparam, delete, func, insert, select

from eventstore import chain, schema
from eventstore.codec import encode
from eventstore.database import Database, Row
from eventstore.errors import Conflict, LogError, NoLog
from eventstore.events.texts import TextErased
from eventstore.log import Log, open_log
from eventstore.masking import mask
from eventstore.postgres import Postgres
from eventstore.records import Entry
from eventstore.schema import SPAN, events, snapshots, spans, texts
from eventstore.sqlite import SQLiteWriter
from eventstore.urls import locate

_ADD_EVENTS, _ADD_TEXTS, _ADD_ANSWERS, _ADD_SNAPSHOT = map(insert, (events, texts, schema.answers, snapshots))
_ADD_SPAN = insert(spans).from_select(
    ["last", "earliest"],
    select(func.max(events.c.position), func.min(events.c.time)).where(
        events.c.position.between(bindparam("first"), bindparam("last"))
    ),
)
_ERASE = delete(texts).where(texts.c.position == bindparam("position"), texts.c.slot == bindparam("slot"))
_DROP_SNAPSHOT = delete(snapshots).where(
    snapshots.c.fold_version == bindparam("fold_version"), snapshots.c.position == bindparam("position")
)

# UTF-8 has no lone surrogates, and PostgreSQL's text has no NUL.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Writer(Log):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._last = chain.EMPTY  # Our latest append, which saves reading the head for the next.
        self._scrubbed = True

    def append(self, entries: Sequence[Entry], answers: Mapping[str, bytes] = MappingProxyType({})) -> None:
        """Commit entries numbered from head + 1, their words, and answers by idempotency key: all or none."""
        erased = [
            slot
            for record, _ in entries
            if isinstance(record.event, TextErased)
            for slot in record.event.slots
        ]

        def write() -> chain.Head:
            head = self._last
            if entries:
                event_rows, text_rows = _rows(entries, self._head_before(entries[0].record.position))
                self.insert(event_rows, text_rows)
                head = chain.Head(event_rows[-1][0], event_rows[-1][-1])
            self.database.execute_many(_ADD_ANSWERS, list(answers.items()))
            self.database.execute_many(_ERASE, erased)
            return head

        try:
            self._last = self.database.transact(write)
        except (UnicodeError, OverflowError) as error:
            raise LogError(f"An event holds a value that cannot be stored: {error}.") from error
        if erased:
            self._scrubbed = False
        self.scrub()

    def insert(self, event_rows: Sequence[Row], text_rows: Sequence[Row]) -> None:
        """Add rows as they are stored, inside a transaction."""
        self.database.execute_many(_ADD_EVENTS, event_rows)
        self.database.execute_many(_ADD_TEXTS, text_rows)
        first, last = event_rows[0][0], event_rows[-1][0]
        for end in range(first + -first % SPAN, last + 1, SPAN):
            self.database.execute(_ADD_SPAN, first=end - SPAN + 1, last=end)

    def scrub(self) -> bool:
        """Whether erased words are off the disk. Until they are, each call and append tries again."""
        if not self._scrubbed:
            # The erasure is committed, so a failure here must not look like a failed append.
            with suppress(LogError):
                self._scrubbed = self.database.scrub()
        return self._scrubbed

    def save_snapshot(self, position: int, fold_version: str, state: bytes) -> None:
        packed = zstandard.compress(state)
        seal = chain.seal(self.head(position), fold_version, packed)

        def replace() -> None:
            self.database.execute(_DROP_SNAPSHOT, fold_version=fold_version, position=position)
            self.database.execute_many(_ADD_SNAPSHOT, [(fold_version, position, seal, packed)])

        with suppress(Conflict):  # Another machine has just saved the same one.
            self.database.transact(replace)

    def _head_before(self, position: int) -> chain.Head:
        head = self._last if self._last.position == position - 1 else self.head()
        if head.position >= position:
            raise Conflict(f"Another writer added event {position} to the log first. Try again.")
        return head


def _rows(entries: Sequence[Entry], head: chain.Head) -> tuple[list[Row], list[Row]]:
    position, link = head
    event_rows: list[Row] = []
    text_rows: list[Row] = []
    for record, text in entries:
        position += 1
        if record.position != position:
            raise LogError(
                f"Event {record.position} cannot follow event {position - 1}. "
                "If the log was restored from a backup, restart wakeledger."
            )
        digests = {}
        for slot, raw in text.items():
            salt, words = os.urandom(chain.SALT_BYTES), mask(_UNSTORABLE.sub("\ufffd", raw))
            digests[slot] = chain.digest(salt, words)
            text_rows.append((position, slot, salt, words))
        event = record.event
        fields = (
            position,
            record.time,
            event.type,
            event.version,
            record.node,
            record.session,
            record.cause,
            record.batch,
            encode(event),
            encode(digests),
        )
        link = chain.link(link, fields)
        event_rows.append((*fields, link))
    return event_rows, text_rows


def open_writer(url: str) -> Writer:
    """Open a log for writing, creating it or bringing its tables up to date."""
    # Look first, so that a newer log or a stranger's file is refused untouched.
    with suppress(NoLog):
        open_log(url).close()
    place = locate(url)
    database = SQLiteWriter(place) if isinstance(place, Path) else Postgres(place)
    try:
        if database.format() != schema.FORMAT:
            database.migrate()
    except BaseException:
        database.close()
        raise
    return Writer(database)
