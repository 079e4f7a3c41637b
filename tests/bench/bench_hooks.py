"""Measures what our hooks add to a tool call on the real Claude Code and Codex.

The rival is the least that a command hook can do: `curl` to a server that answers at once. It is set on the
same two events, before and after the call. The model answers at once, and a call's time runs from one of its
requests to the next.
"""

import json
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

from tests.bench.measure import interleaved, row
from tests.support.deployment import Deployment
from tests.support.hook_hosts import Claude, Codex
from tests.support.model import Model

CALLS_PER_TURN = 30
ROUNDS = 7


class _NoDecision(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.calls += 1
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), _NoDecision) as server:
        server.calls = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def add_curl_hooks(host, port):
    curl = {"type": "command", "command": f"curl -fsS --data-binary @- http://127.0.0.1:{port}/ || exit 2"}
    hooks = {"hooks": {event: [{"hooks": [curl]}] for event in ("PreToolUse", "PostToolUse")}}
    (host.home / ("settings.json" if host.kind == "claude" else "hooks.json")).write_text(json.dumps(hooks))
    return ["--dangerously-bypass-hook-trust"] if host.kind == "codex" else []


def time_per_call(host, options):
    """The median over one turn of a new session."""
    asked = []

    def reply(request):
        asked.append(time.perf_counter())
        return host.shell(f"echo {len(asked)}") if len(asked) <= CALLS_PER_TURN else "Done."

    host.model.forget()
    host.model.on("Work now", *[reply] * (CALLS_PER_TURN + 1), once=True)
    done = host.headless("Work now", options=options)
    assert done.returncode == 0 and len(asked) == CALLS_PER_TURN + 1, done.stderr
    return statistics.median(later - earlier for earlier, later in pairwise(asked))


def compare(kind, rounds):
    with ExitStack() as stack:
        root, model = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(Model())
        server = stack.enter_context(receiver())
        hosts = {
            name: kind(stack.enter_context(Deployment(root / name)), model)
            for name in ("ours", "curl", "bare")
        }
        hosts["ours"].install()
        options = {"curl": add_curl_hooks(hosts["curl"], server.server_port)}
        rivals = {name: lambda name=name: time_per_call(hosts[name], options.get(name, [])) for name in hosts}
        taken = interleaved(rounds, **rivals)
        calls = (rounds + 1) * CALLS_PER_TURN
        assert len(hosts["ours"].ledger.events("call.ended", status="ok")) == calls == server.calls / 2
    ours, curl, bare = (statistics.median(taken[name]) * 1e3 for name in hosts)
    row(
        f"A shell call on the real {kind.kind}: our hooks, curl's, none",
        f"{ours:.0f}, {curl:.0f}, {bare:.0f} ms",
    )
    row("  what ours add against what curl's add", f"{(ours - bare) / (curl - bare):.2f}x", "at most 2x")


if __name__ == "__main__":
    for each in (Claude, Codex):
        compare(each, int(sys.argv[1]) if sys.argv[1:] else ROUNDS)
