"""A log of a million events: replaying it, starting on it, and gating while it is replayed."""

import multiprocessing
import random
import statistics
import tempfile
import time
from collections import deque
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

from eventstore.log import open_log
from eventstore.urls import file_url
from eventstore.verify import verify
from projections.folds.registry import evolve
from projections.folds.state import State
from tests.bench import history
from tests.bench.bench_gate import Caller
from tests.bench.bench_store import ARGUMENTS, FACTS, PeerSession, peer_application
from tests.bench.measure import interleaved, ratio, row, seconds
from tests.support.deployment import Deployment
from tests.support.service import Client, serving

EVENTS = 1_000_000
SLICES = 50
SESSIONS = 1000


def replay(log):
    return map(partial(evolve, State()), log.read())


def full_replay(log, folder):
    """Time one full replay in slices, alternating with `eventsourcing` reading a log of one slice's size."""
    size, application, session = EVENTS // SLICES, peer_application(folder / "peer.db"), PeerSession()
    for _ in range(size - 1):
        session.decide(FACTS, ARGUMENTS)
    application.save(session)
    replaying, reading = replay(log), log.read()

    def read_and_map():
        for start in range(1, size, 250):
            for notification in application.recorder.select_notifications(start, 250):
                application.mapper.to_domain_event(notification)

    taken = interleaved(
        SLICES - 1,
        ours=lambda: seconds(lambda: deque(islice(replaying, size), 0), time.process_time),
        reading=lambda: seconds(lambda: deque(islice(reading, size), 0), time.process_time),
        peer=lambda: seconds(read_and_map, time.process_time),
    )
    row("Full replay through all folds, CPU time", f"{statistics.median(taken['ours']) * SLICES:.1f} s")
    row(
        "  faster than eventsourcing reads and maps",
        f"{ratio(taken['peer'], taken['ours']):.1f}x",
        "at least 3x",
    )
    row("  the same without folds, as eventsourcing is", f"{ratio(taken['peer'], taken['reading']):.1f}x")


def start(deployment):
    """Seconds until the first call is gated, and the memory in use by then."""
    began = time.perf_counter()
    with serving(deployment) as service:
        client = Client(deployment).hello()
        client.open_turn("first")
        assert client.call("gate", "first", "read", file_path="x")["ok"]
        return time.perf_counter() - began, psutil.Process(service.pid).memory_info().rss


def starts(small, large):
    measured = interleaved(7, small=lambda: start(small), large=lambda: start(large))
    times, memories = ({name: [each[i] for each in runs] for name, runs in measured.items()} for i in (0, 1))
    row("Start to first answer", f"{statistics.median(times['large']):.2f} s")
    row("  against ten thousand events", f"{ratio(times['large'], times['small']):.2f}x", "at most 1.3x")
    row("  and its memory", f"{ratio(memories['large'], memories['small']):.2f}x", "at most 1.3x")


def replay_for_ever(url):
    with open_log(url) as log:
        while True:
            deque(replay(log), 0)


def gate_during_replay(deployment, url):
    replayer = multiprocessing.get_context("spawn").Process(target=replay_for_ever, args=[url], daemon=True)
    replayer.start()
    with serving(deployment):
        client, sessions = Client(deployment).hello(), [f"live-{number}" for number in range(SESSIONS)]
        for session in sessions:
            client.open_turn(session)
        caller, process = Caller.of(client), psutil.Process(replayer.pid)

        def p95(set_replayer):
            set_replayer()
            taken = [caller.round_trip(random.choice(sessions), "bash") for _ in range(300)]
            return statistics.quantiles(taken, n=20)[-1]

        taken = interleaved(15, idle=lambda: p95(process.suspend), busy=lambda: p95(process.resume))
    replayer.kill()
    row(f"Gate p95 with {SESSIONS:,} live sessions", f"{statistics.median(taken['idle']) * 1e3:.2f} ms")
    row("  during a full replay", f"{ratio(taken['busy'], taken['idle']):.2f}x", "at most 2x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        small, large = Deployment(folder / "small"), Deployment(folder / "large")
        history.build(small.home / "log.db", 10_000)
        history.build(file := large.home / "log.db", EVENTS)
        row("A million events, with words and snapshots", f"{file.stat().st_size / 1e6:.0f} MB")
        with open_log(file_url(file)) as log:
            full_replay(log, folder)
            row("Verifying them", f"{seconds(lambda: verify(log)):.1f} s")
        starts(small, large)
        gate_during_replay(large, file_url(file))
