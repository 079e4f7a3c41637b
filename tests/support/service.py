"""A real `wakeledger serve`, and a client that speaks to it as the bridge and the CLI do."""

import json
import multiprocessing
import os
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from uuid import uuid4

from commands.home import Home
from commands.hosts.protocol import PROTOCOL_VERSION
from tests.support.waiting import PATIENCE_SECONDS


class Refused(Exception):
    """The service answered with an error. The arguments are the HTTP status and the error message."""


def new_key():
    """Make an idempotency key that sorts by time, as the bridge's keys do."""
    return f"{time.time_ns() // 10**6:x}-{os.urandom(16).hex()}"


@contextmanager
def serving(deployment, *options):
    """Yields the process once it listens, and ends it as `kill -9` does."""
    command = [*deployment.program, "serve", *options]
    with subprocess.Popen(command, env=deployment.env, stdout=subprocess.PIPE) as process:
        try:
            assert b"serving at" in process.stdout.readline()
            yield process
        finally:
            process.kill()


@contextmanager
def serving_forked(deployment):
    """Like `serving`, but quicker: the service is forked from a process that has done the imports."""
    context = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    context.set_forkserver_preload(["commands.service.server", "pytest"])
    listening = context.Event()
    process = context.Process(target=_serve, args=(deployment.env, listening))
    process.start()
    try:
        assert listening.wait(PATIENCE_SECONDS)
        yield process
    finally:
        process.kill()
        process.join()


def _serve(environment, listening):
    from commands.service.server import serve

    os.environ.update(environment)
    serve(Home.find(), 0, lambda *_: listening.set())


class Client:
    """A client with one HTTP connection, so each thread needs its own."""

    def __init__(self, deployment):
        self.name = deployment.root.name
        url = json.loads((deployment.home / "service.json").read_bytes())["url"]
        self.connection = HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE_SECONDS)
        self.tokens = {role: (deployment.home / "tokens" / role).read_text() for role in ("host", "operator")}

    def request(self, path, body=None):
        token = self.tokens["host" if path.startswith("/host") else "operator"]
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, path, data, {"Authorization": f"Bearer {token}"})
        response = self.connection.getresponse()
        answer = json.loads(response.read())
        if response.status != 200:
            raise Refused(response.status, answer["error"])
        return answer

    def host(self, route, /, **body):
        return self.request(f"/host/{route}", body)

    def act(self, action, /, **body):
        return self.request(f"/v1/actions/{action}", body)

    def problems(self):
        return self.request("/v1/health")["problems"]

    def hello(self):
        self.host(
            "hello", protocol=PROTOCOL_VERSION, bridge=self.name, host=self.name, profile="web", version="0"
        )
        return self

    def attach(self, session):
        return self.host("attach", bridge=self.name, session=session, created=1, start=0)["next_seq"]

    def report(self, session, *events):
        """Each event is a type and its data."""
        numbered = enumerate(events, self.attach(session))
        reports = [
            {"session": session, "seq": seq, "time": 0, "type": type, "data": data, "step": 1}
            for seq, (type, data) in numbered
        ]
        self.host("observe", events=reports)

    def open_turn(self, session, text="Hello", id=None, kind="user", turn=1):
        message = {
            "id": id or uuid4().hex,
            "source": {"kind": kind},
            "content": [{"type": "text", "text": text}],
        }
        self.report(session, ("turn/start", {"turn": turn}))
        if entered := self.host("step", session=session, turn=turn, step=1, messages=[message])["enter"]:
            self.report(session, ("user/message", message))
        return entered

    def end_turn(self, session, turn=1):
        self.report(session, ("turn/end", {"turn": turn, "reason": {"kind": "completed"}}))

    def call(self, route, session, tool, key=None, /, **arguments):
        key = key or new_key()
        return self.host(route, key=key, session=session, call_id=key, tool=tool, arguments=arguments)
