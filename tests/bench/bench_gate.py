"""Measures a real service: the gate's round trip, the cost of idling, and how fast the CLI starts."""

import json
import multiprocessing
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.bench.bench_store import raw_appender
from tests.bench.measure import interleaved, ratio, row, seconds
from tests.support.deployment import Deployment
from tests.support.service import Client, new_key, serving

# Only data: the gate rules on them, and nothing runs them.
CALLS = {
    "read": {"file_path": "src/app.py"},
    "bash": {"command": "git status --short && pytest -q tests/unit", "description": "Run the unit tests"},
}
IDLE_SECONDS = 20


class Caller:
    """A minimal HTTP client, so that the client's own time does not make a ratio look better than it is."""

    def __init__(self, port, token):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.head = f"POST /host/gate HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\n"

    @classmethod
    def of(cls, client):
        return cls(client.connection.port, client.tokens["host"])

    def round_trip(self, session, tool):
        key = new_key()
        body = json.dumps(
            {"key": key, "session": session, "call_id": key, "tool": tool, "arguments": CALLS[tool]}
        )
        request = f"{self.head}Content-Length: {len(body)}\r\n\r\n{body}".encode()
        start, answer = time.perf_counter(), b""
        self.socket.sendall(request)
        while not answer.endswith(b"}"):
            answer += self.socket.recv(65536) or sys.exit("The server hung up.")
        assert answer.endswith(b'{"ok":true}'), answer
        return time.perf_counter() - start


def bare_server(listener, path):
    append = raw_appender(path)
    connection, _ = listener.accept()
    while connection.recv(65536):
        append()
        connection.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\n{"ok":true}')


def round_trips(deployment, client):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        multiprocessing.Process(
            target=bare_server, args=(listener, deployment.root / "raw.db"), daemon=True
        ).start()
        ours, bare = Caller.of(client), Caller(listener.getsockname()[1], "")

        def median(caller, tool):
            return lambda: statistics.median(caller.round_trip("chat", tool) for _ in range(100))

        taken = interleaved(21, bare=median(bare, "bash"), **{tool: median(ours, tool) for tool in CALLS})
    for tool in CALLS:
        row(
            f"Gate round trip for `{tool}`, commit included", f"{statistics.median(taken[tool]) * 1e3:.2f} ms"
        )
        row(
            "  against a bare socket server and raw sqlite3",
            f"{ratio(taken[tool], taken['bare']):.2f}x",
            "at most 3x",
        )


def idle(process):
    before = sum(process.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    row(
        "Idle service, share of a core",
        f"{(sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS:.2%}",
        "under 1%",
    )
    row("Idle service, resident memory", f"{process.memory_info().rss / 1e6:.0f} MB", "under 100 MB")


def cli_start():
    def help_of(script):
        command = [sys.executable, "-P", "-c", script, "--help"]
        return lambda: seconds(lambda: subprocess.run(command, check=True, capture_output=True))

    taken = interleaved(
        15,
        ours=help_of("from commands.cli import main; main()"),
        bare=help_of("import click; click.command('bare')(print)()"),
    )
    row(
        "`wakeledger --help` against a bare click program",
        f"{ratio(taken['ours'], taken['bare']):.2f}x",
        "at most 1.5x",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        deployment.run("resume", typed="")  # The run that creates a log loads Alembic; later ones do not.
        with serving(deployment) as service:
            client = Client(deployment).hello()
            client.open_turn("chat")
            round_trips(deployment, client)
            idle(psutil.Process(service.pid))
    cli_start()
