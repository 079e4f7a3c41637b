"""Appending to a log."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import zstandard
from sqlalchemy import Select, bindparam, delete, func, insert, select

from eventstore import chain, schema
from eventstore.codec import encode
from eventstore.database import Database, Row
from eventstore.errors import Conflict, LogError, NoLog
from eventstore.log import PAGE, Log, numbered_parameters, open_log
from eventstore.masking import mask
from eventstore.postgres import Postgres
from eventstore.records import Answer, Entry
from eventstore.schema import SPAN, answers, events, snapshots, spans, texts
from eventstore.sqlite import SQLiteWriter
from eventstore.stored import Stored
from eventstore.urls import locate

_ADD_SPAN = insert(spans).from_select(
    ["last", "earliest"],
    select(func.max(events.c.position), func.min(events.c.time)).where(
        events.c.position.between(bindparam("first"), bindparam("last"))
    ),
)
_DROP_SNAPSHOT = delete(snapshots).where(
    snapshots.c.fold_version == bindparam("fold_version"), snapshots.c.position == bindparam("position")
)
_OTHER_FOLDS = (
    select(snapshots.c.fold_version, func.max(snapshots.c.position))
    .where(snapshots.c.fold_version != bindparam("fold_version"))
    .group_by(snapshots.c.fold_version)
)
_DROP_FOLDS = delete(snapshots).where(snapshots.c.fold_version == bindparam("fold_version"))
_EXPIRED = (
    select(answers.c.key)
    .where(answers.c.expires < bindparam("now"))
    .order_by(answers.c.expires)
    .limit(bindparam("size"))
)
_DROP_ANSWER = delete(answers).where(answers.c.key == bindparam("key"))

# Every running machine saves a snapshot each 2,000 events. So on a shared log, folds whose newest snapshot
# is this many events behind are no longer run by anyone.
ABANDONED_AFTER = 5000

# UTF-8 has no lone surrogates, and PostgreSQL's text has no NUL.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@lru_cache(maxsize=PAGE)
def _answers_query(count: int) -> Select[Any]:
    return select(answers).where(answers.c.key.in_(numbered_parameters(count)))


class Writer(Log):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._last = chain.EMPTY  # The head after our latest append, so that the next need not read it.
        self._scrubbed = False  # The writer before us may have died between erasing and scrubbing.
        self.scrub()

    @property
    def appended(self) -> chain.Head:
        """The head after this writer's latest append. It is empty before the first, and after a failure."""
        return self._last

    def append(self, entries: Sequence[Entry], answers: Mapping[str, Answer] = MappingProxyType({})) -> None:
        """Commit entries, their words, and answers by idempotency key, in one transaction.

        The entries must be numbered from the position after the head.
        """

        def write() -> chain.Head:
            head, self._last = self._last, chain.EMPTY  # After a failure, trust only the database.
            if entries:
                first = entries[0].record.position
                if head.position != first - 1:
                    head = self.head()
                if head.position >= first:
                    raise Conflict(f"Another writer added event {first} to the log first. Try again.")
                head = self.insert(_stored(entries, head))
            self.database.insert(schema.answers, [(key, *answer) for key, answer in answers.items()])
            return head

        self._last = self.database.transact(write)
        self.scrub()

    def insert(self, stored: Iterable[Stored]) -> chain.Head:
        """Add ready-made rows, and carry out the erasures among them. Call it inside a transaction."""
        event_rows: list[Row] = []
        text_rows: list[Row] = []
        erased: list[tuple[int, str]] = []
        for event in stored:
            event_rows.append(event.row)
            text_rows += event.texts
            erased += event.erases()
        self.database.insert(events, event_rows)
        self.database.insert(texts, text_rows)
        if erased:
            self.database.execute_many(self.database.erase, erased)
            self._scrubbed = False
        first, last = event_rows[0][0], event_rows[-1][0]
        for end in range(first + -first % SPAN, last + 1, SPAN):
            self.database.execute(_ADD_SPAN, first=end - SPAN + 1, last=end)
        return chain.Head(last, event_rows[-1][-1])

    def answers(self, keys: Iterable[str]) -> dict[str, Answer]:
        """The answers that are stored under any of these idempotency keys."""
        return {key: Answer(*answer) for key, *answer in self._look_up(_answers_query, iter(keys))}

    def forget_answers(self, now: int) -> bool:
        """Delete one page of the answers that have expired. True if more may be left."""
        if expired := self.database.query(_EXPIRED, now=now, size=PAGE):
            self.database.transact(lambda: self.database.execute_many(_DROP_ANSWER, expired))
        return len(expired) == PAGE

    def turn(self) -> AbstractContextManager[None]:
        """Hold the right to write next. Machines that queue for it waste no work on conflicts."""
        return self.database.turn()

    def scrub(self, wait_seconds: float = 0) -> bool:
        """Try to clear erased words off the disk, and say whether they are gone. Each append tries too."""
        if not self._scrubbed:
            # The erasure is committed, so a failure here must not look like a failed append.
            with suppress(LogError):
                self._scrubbed = self.database.scrub(wait_seconds)
        return self._scrubbed

    def close(self) -> None:
        self.scrub(wait_seconds=1)
        super().close()

    def save_snapshot(self, position: int, fold_version: str, state: bytes) -> None:
        packed = zstandard.compress(state)
        seal = chain.seal(self.head(position), fold_version, packed)

        def replace() -> None:
            self.database.execute(_DROP_SNAPSHOT, fold_version=fold_version, position=position)
            for other, newest in self.database.query(_OTHER_FOLDS, fold_version=fold_version):
                if self.exclusive or newest < position - ABANDONED_AFTER:
                    self.database.execute(_DROP_FOLDS, fold_version=other)
            self.database.insert(snapshots, [(fold_version, position, seal, packed)])

        with suppress(Conflict):  # Another machine has just saved the same one.
            self.database.transact(replace)


def _stored(entries: Sequence[Entry], head: chain.Head) -> Iterator[Stored]:
    position, link = head
    for record, text in entries:
        position += 1
        if record.position != position:
            raise LogError(
                f"Event {record.position} cannot follow event {position - 1}. "
                "If the log was restored from a backup, restart wakeledger."
            )
        digests = {}
        text_rows = []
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
        yield Stored((*fields, link), text_rows)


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
