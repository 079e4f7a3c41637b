"""Measures queries of the past on a million events, against ten thousand with the same live state."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from commands.dispatch import SNAPSHOT_EVERY
from eventstore.log import open_log
from eventstore.urls import file_url
from projections.api import answers
from projections.folding import FOLD_VERSION
from projections.history import state_at
from projections.queries.schedules import to_datetime
from projections.views.finding import Wanted
from tests.bench.history import STANDING, build
from tests.bench.measure import interleaved, ratio, row

SHORT, LONG = 10_000, 1_000_000
SHARES = (0.5, 0.75, 0.9)  # How far into each log to look.


def cpu_seconds(work):
    """Time `work` in CPU seconds: on a busy machine, waiting for a core can outlast the request itself."""
    start = time.process_time()
    work()
    return time.process_time() - start


def requests(path, log, share):
    """The requests to time, at a point midway between two snapshots, so both logs fold as many events."""
    head = log.head().position
    point = log.get(log.snapshot(FOLD_VERSION, int(head * share)).position + SNAPSHOT_EVERY // 2)
    asked = answers.Asked(to_datetime(point.time), head, point.time, "UTC", [])

    def latest(type):
        return next(log.read(until=point.position, types=[type], newest_first=True)).position

    def get(answer, *arguments):
        return partial(answers.encoded, log, answer, asked, *arguments)

    return {
        "status --at a position": partial(state_at, path, point.position),
        "status --at a time": partial(state_at, path, asked.at),
        "/v1/status": get(answers.status_of, None),
        "/v1/ledger": get(answers.ledger_of),
        "/v1/taint": get(answers.taint_of, None, 0, 50),
        "/v1/timeline, 12 hours": get(answers.timeline_of, 12),
        "/v1/timeline, 31 days": get(answers.timeline_of, 744),
        "/v1/events": get(answers.events_of, Wanted(None, None), True, 0, 50),
        "/v1/events, a session": get(answers.events_of, Wanted(STANDING[0], None), True, 0, 50),
        "/v1/events, a session and a rare type": get(
            answers.events_of, Wanted(STANDING[0], ["grant.bound"]), True, 0, 50
        ),
        "/v1/why, a tool call": get(answers.why_of, latest("gate.decided")),
        "/v1/why, the first grant": get(answers.why_of, next(log.read(types=["grant.bound"])).position),
        "/v1/why, a session": get(answers.why_not_of, STANDING[0]),
    }


def looking_back(short, long):
    with open_log(file_url(short)) as short_log, open_log(file_url(long)) as long_log:
        points = [(requests(short, short_log, share), requests(long, long_log, share)) for share in SHARES]
        row("At the worst of three points", "long / short")
        for name in points[0][0]:
            taken = [
                interleaved(7, short=partial(cpu_seconds, few[name]), long=partial(cpu_seconds, many[name]))
                for few, many in points
            ]
            worst = max(taken, key=lambda each: ratio(each["long"], each["short"]))
            label = f"  {name} ({statistics.median(worst['long']) * 1000:.1f} ms)"
            row(label, f"{ratio(worst['long'], worst['short']):.2f}x", "at most 3x")


def peak_memory(path, arguments):
    """Run a CLI command, and return its peak memory in MB and the seconds that it took."""
    command = [sys.executable, "-m", "commands.cli", *arguments, "--db", path]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak, process = time.perf_counter(), 0, psutil.Popen(command, **quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0, command
    return peak / 1e6, time.perf_counter() - start


def streaming(short, long):
    row("Peak memory over the whole log", "long / short")
    report = ["replay", "--html", short.with_name("report.html")]
    for arguments in (["log"], ["replay"], report, ["replay", "--check"], ["ledger", "--csv"]):
        (few, _), (many, taken) = peak_memory(short, arguments), peak_memory(long, arguments)
        row(f"  {' '.join(arguments[:2])} ({many:.0f} MB, {taken:.0f} s)", f"{many / few:.2f}x", "near 1x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        logs = Path(folder, "short.db"), Path(folder, "long.db")
        for log, events in zip(logs, (SHORT, LONG), strict=True):
            build(log, events)
        looking_back(*logs)
        streaming(*logs)
