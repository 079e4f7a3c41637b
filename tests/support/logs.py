"""Helpers that fill a log by hand, and that change its tables directly, bypassing the store."""

import os
from contextlib import contextmanager

import sqlalchemy

from eventstore.events.base import Event
from eventstore.events.texts import TextErased
from eventstore.records import Entry, Record
from tests.support.programs import require


class Counted(Event, frozen=True):
    type = "test.counted"
    number: int


def entry(position, event=None, *, time=None, node="laptop", session=None, cause=None, **text):
    time = position * 10 if time is None else time
    return Entry(Record(position, time, node, session, cause, position, event or Counted(position)), text)


def erasure(position, *slots):
    return entry(position, TextErased(slots))


def fill(writer, count):
    first = writer.head().position + 1
    writer.append([entry(position, note=f"note {position}") for position in range(first, first + count)])


@contextmanager
def connection(url):
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    try:
        with engine.begin() as connected:
            yield connected
    finally:
        engine.dispose()


def sql(url, statement, **values):
    with connection(url) as connected:
        result = connected.execute(sqlalchemy.text(statement), values)
        return result.all() if result.returns_rows else None


def tamper(url, *statements):
    """Run SQL as someone with full rights over the database could, first removing the protective triggers."""
    if url.startswith("sqlite"):
        unguard = [f"DROP TRIGGER events_{name}" for name in ("in_order", "no_update", "no_delete")]
    else:
        unguard = ["ALTER TABLE events DISABLE TRIGGER USER"]
    for statement in (*unguard, *statements):
        sql(url, statement)


@contextmanager
def read_only(folder):
    """Make `folder` read-only. Yields a command prefix that makes this hold even for root."""
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        yield [require("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)
