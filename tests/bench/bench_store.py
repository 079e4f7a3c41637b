"""Times durable appends against raw sqlite3 on the same tables, and against the `eventsourcing` library."""

import asyncio
import operator
import os
import sqlite3
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count
from pathlib import Path

import msgspec
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from commands.clock import wall_clock
from commands.decide.base import Decision, Fact
from commands.dispatch import Dispatcher
from commands.idempotency import Key
from eventstore.codec import encode
from eventstore.events.gate import GateDecided, Screening
from eventstore.events.sessions import SessionOpened
from eventstore.records import Answer, Entry, Record
from eventstore.urls import file_url
from eventstore.writer import open_writer
from projections.folds.state import State
from tests.bench.measure import interleaved, ratio, row, seconds
from tests.support.postgres import running_server
from tests.support.service import new_key

DECIDED = GateDecided("call_0123456789", "bash", "allow", "allow", "authority", "human", Screening("f" * 32))
FACTS = msgspec.to_builtins(DECIDED)
ARGUMENTS = '{"command":"git status --short && pytest -q tests/unit","description":"Run the unit tests"}'
ANSWER = b'{"outcome":"allow"}'
WRITERS = 16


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
        writer.append(
            [Entry(record, {"arguments": ARGUMENTS})], {new_key(): Answer(ANSWER, "0" * 32, record.time)}
        )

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
            connection.execute(
                "INSERT INTO answers VALUES (?,?,?,?)", (new_key(), ANSWER, "0" * 32, time.time_ns() // 1000)
            )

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


def decide(state: State, arguments: str, now: int) -> Decision[bool]:
    yield Fact(DECIDED, "session-1", 1, {"arguments": arguments})
    return True


def open_session(state: State, command: None, now: int) -> Decision[None]:
    if not state.sessions:
        yield Fact(SessionOpened("host", 1, 0), "session-1")


async def submit_for(dispatcher, writers, duration):
    """Events a second, from writers that each wait for one answer before they send the next command."""
    await dispatcher.submit(open_session, None)

    async def write():
        done = 0
        while time.perf_counter() < start + duration:
            done += await dispatcher.submit(decide, ARGUMENTS, Key("gate", new_key(), "0" * 32))
        return done

    start = time.perf_counter()
    return sum(await asyncio.gather(*(write() for _ in range(writers)))) / (time.perf_counter() - start)


def many_writers(folder):
    application = peer_application(folder / "peer-16.db")
    peers = [each(peer_appender(application), 40) for _ in range(WRITERS)]
    with open_writer(file_url(folder / "ours-16.db")) as writer, ThreadPoolExecutor(WRITERS) as pool:
        dispatcher = Dispatcher(writer, "laptop", wall_clock)
        rates = interleaved(
            11,
            ours=lambda: asyncio.run(submit_for(dispatcher, WRITERS, 0.3)),
            peer=lambda: 40 * WRITERS / seconds(lambda: list(pool.map(operator.call, peers))),
        )
    row(f"{WRITERS} writers through the dispatcher and folds", f"{statistics.median(rates['ours']):,.0f}/s")
    row("  against eventsourcing", f"{ratio(rates['ours'], rates['peer']):.1f}x", "at least 6x")


def machine(url, writers):
    with open_writer(url) as writer:
        return asyncio.run(submit_for(Dispatcher(writer, str(os.getpid()), wall_clock), writers, 3))


def shared_log():
    with running_server() as server:
        for machines, writers in [(1, 1), (1, WRITERS), (4, 1), (4, WRITERS)]:
            url = server.new_url()
            open_writer(url).close()
            with ProcessPoolExecutor(machines) as pool:
                rates = list(pool.map(machine, [url] * machines, [writers] * machines))
            label = f"One PostgreSQL log, machines x writers: {machines} x {writers}"
            row(label, f"{sum(rates):,.0f}/s", f"the slowest machine had {min(rates) / sum(rates):.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        one_writer(Path(temporary))
        many_writers(Path(temporary))
    shared_log()
