"""Measures what a user feels: the time per tool call on the real `dsh`, with the bridge and without.

The model answers at once, so a call's time is all the host's and ours. It runs from one model request to
the next.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from threading import Event

import psutil

from tests.bench.measure import interleaved, ratio, row
from tests.support.deployment import Deployment
from tests.support.dsh import Sdk
from tests.support.model import Model, bash, call
from tests.support.waiting import PATIENCE_SECONDS

CALLS_PER_TURN = 20
ROUNDS = 15
# No two calls of a turn are alike, since DSH adds a reminder after repeats.
CALLS = {
    "bash": lambda number: bash(f"ls -l && grep -c {number} notes.txt"),
    "read": lambda number: call("read", file_path="notes.txt", offset=number + 1),
}


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def time_per_call(host, tool):
    """The median over one turn of a new session."""
    asked, results, done = [], [], Event()

    def reply(request):
        asked.append(time.perf_counter())
        results.extend(request.results)
        if len(asked) <= CALLS_PER_TURN:
            return CALLS[tool](len(asked))
        done.set()
        return "Done."

    host.model.forget()
    host.model.on("Work", *[reply] * (CALLS_PER_TURN + 1))
    session = host.session()
    session.send("Work")
    assert done.wait(PATIENCE_SECONDS), host.output()
    session.turn(1)
    assert not any(result.startswith("Error") for result in results), results
    return statistics.median(later - earlier for earlier, later in pairwise(asked))


def compare(tool, hosts, processes, rounds):
    before = {name: cpu_seconds(processes[name]) for name in hosts}
    rivals = {name: lambda host=host: time_per_call(host, tool) for name, host in hosts.items()}
    taken = interleaved(rounds, **rivals)
    cpu = {name: cpu_seconds(processes[name]) - before[name] for name in hosts}
    bridged, bare = (statistics.median(taken[name]) * 1e3 for name in ("bridged", "bare"))
    row(f"A `{tool}` call on the real dsh: bridged, bare", f"{bridged:.1f}, {bare:.1f} ms")
    row("  bridged against bare", f"{ratio(taken['bridged'], taken['bare']):.2f}x", "at most 1.1x")
    row("  the same in CPU time, the service's included", f"{cpu['bridged'] / cpu['bare']:.2f}x")


def main(rounds):
    with ExitStack() as stack:
        root, model = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(Model())
        ledger = stack.enter_context(Deployment(root / "bridged"))
        hosts = {
            name: stack.enter_context(Sdk(root / name, model, env=ledger.env)) for name in ("bridged", "bare")
        }
        ledger.attach(hosts["bridged"])
        hosts["bare"].start()
        processes = {name: [psutil.Process(host.process.pid)] for name, host in hosts.items()}
        processes["bridged"].append(ledger.service())
        for host in hosts.values():
            (host.cwd / "notes.txt").write_text("".join(f"line {number}\n" for number in range(50)))
        for tool in CALLS:
            compare(tool, hosts, processes, rounds)
        assert len(ledger.events("gate.decided", layer="authority")) == (
            len(CALLS) * (rounds + 1) * CALLS_PER_TURN
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROUNDS)
