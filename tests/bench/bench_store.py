"""Durable appends, beside raw sqlite3 on the same tables and beside `eventsourcing`."""

import os
import sqlite3
import statistics
import tempfile
import uuid
from itertools import count
from pathlib import Path

import msgspec
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from eventstore.codec import encode
from eventstore.events.gate import GateDecided, Screening
from eventstore.records import Entry, Record
from eventstore.urls import file_url
from eventstore.writer import open_writer
from tests.bench.measure import interleaved, ratio, row, seconds

DECIDED = GateDecided("call_0123456789", "bash", "allow", "allow", "authority", "human", Screening("f" * 32))
FACTS = msgspec.to_builtins(DECIDED)
ARGUMENTS = '{"command":"git status --short && pytest -q tests/unit","description":"Run the unit tests"}'
ANSWER = b'{"outcome":"allow"}'


class PeerSession(Aggregate):
    @event("Decided")
    def decide(self, facts, arguments):
        pass


def peer_application(path):
    return Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": str(path)})


def peer_appender(application):
    session = PeerSession()

    def append():
        session.decide(FACTS, ARGUMENTS)
        application.save(session)

    return append


def our_appender(writer):
    positions = count(1)

    def append():
        position = next(positions)
        record = Record(position, position, "laptop", "session-1", 1, position, DECIDED)
        writer.append([Entry(record, {"arguments": ARGUMENTS})], {uuid.uuid4().hex: ANSWER})

    return append


def raw_appender(path):
    """The same rows into the same tables, with nothing encoded, masked or hashed."""
    open_writer(file_url(path)).close()
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.execute("PRAGMA synchronous = FULL")
    positions, body, digests = count(1), encode(DECIDED), encode({"arguments": "0" * 64})

    def append():
        at = next(positions)
        stored = (at, at, DECIDED.type, 1, "laptop", "session-1", 1, at, body, digests, bytes(32))
        with connection:
            connection.execute("INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?,?,?)", stored)
            connection.execute("INSERT INTO texts VALUES (?,?,?,?)", (at, "arguments", b"s" * 16, ARGUMENTS))
            connection.execute("INSERT INTO answers VALUES (?,?)", (uuid.uuid4().hex, ANSWER))

    return append


def each(append, times=200):
    return lambda: seconds(lambda: [append() for _ in range(times)]) / times


def one_writer(folder):
    with open_writer(file_url(folder / "ours.db")) as writer:
        taken = interleaved(
            31,
            ours=each(our_appender(writer)),
            raw=each(raw_appender(folder / "raw.db")),
            peer=each(peer_appender(peer_application(folder / "peer.db"))),
        )
    row("One append, with its words and key", f"{statistics.median(taken['ours']) * 1e6:.0f} µs")
    row("  against raw sqlite3", f"{ratio(taken['ours'], taken['raw']):.2f}x", "at most 1.6x")
    row(
        "  against eventsourcing's Application.save",
        f"{ratio(taken['ours'], taken['peer']):.2f}x",
        "under 1x",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        one_writer(Path(temporary))
