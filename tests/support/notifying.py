"""A real ntfy server on loopback with a phone that uses it, and a server that takes Apprise's webhooks."""

import json
import socket
import subprocess
from contextlib import contextmanager, suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx

from commands.decide.agenda import Agenda
from commands.notify.addresses import address_of
from commands.notify.courier import Courier
from commands.notify.listener import Listener
from tests.support.programs import require
from tests.support.waiting import until

_http = httpx.Client(trust_env=False, verify=False, timeout=30)


class Ntfy:
    def __init__(self, folder):
        self._program, self._cache = require("ntfy"), folder / "ntfy.db"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{self._address}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        options = ["--listen-http", self._address, "--cache-file", self._cache, "--config", "/dev/null"]
        options += ["--visitor-request-limit-exempt-hosts", "127.0.0.1", "--log-level", "error"]
        self._process = subprocess.Popen([self._program, "serve", *options], env={})
        until(self._listens, "ntfy to listen")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _listens(self):
        with suppress(httpx.TransportError):
            return _http.get(f"{self.url}/v1/health").is_success


class Phone:
    """What the ntfy app does with the address that `notify phone` prints."""

    def __init__(self, printed):
        self.address = next(line for line in printed.splitlines() if line.startswith("http://127.0.0.1:"))

    def received(self):
        lines = _http.get(f"{self.address}/json?poll=1&since=all").raise_for_status().text.splitlines()
        return list(map(json.loads, lines))

    def shown(self, title=""):
        """The messages on the screen, without the greeting: the latest of each name, unless withdrawn."""
        screen = {}
        for each in self.received()[1:]:
            screen[each.get("sequence_id", each["id"])] = each
        return [each for each in screen.values() if each["event"] == "message" and title in each["title"]]

    def tap(self, message, label, body=None):
        """Make the button's request. Returns the body that was sent."""
        action = next(each for each in message["actions"] if each["label"] == label)
        assert action["action"] == "http" and action["url"].startswith("http://127.0.0.1:")
        _http.request(action["method"], action["url"], content=body or action["body"]).raise_for_status()
        return body or action["body"]


class ScenarioPhone(Phone):
    """A scenario runs no background work, so this takes the workers' steps for them."""

    def __init__(self, world, server):
        self.world = world
        done = world.act("notify_phone", server=server.url)
        self.id = done.ids[0]
        super().__init__(done.text)

    def after(self, title="", **delta):
        """Let time pass, by default long enough for a burst to be merged, and look at the screen."""
        world = self.world
        world.run(world.service.tick())
        world.clock.tick(timedelta(**(delta or {"seconds": 30})))
        world.settle() if world.host_is_up else world.run(world.service.tick())
        for id in list(world.runtime.state.outbox.channels):
            while world.run(Courier(world.runtime).deliver(id, Agenda(world.runtime.now()))):
                pass
        return self.shown(title)

    def tap(self, message, label, body=None):
        runtime = self.world.runtime
        address = address_of(runtime.home, runtime.state.outbox.channels[self.id])
        self.world.run(Listener(runtime).hear(self.id, address, super().tap(message, label, body)))


def labels(message):
    return [action["label"] for action in message.get("actions", ())]


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.status == 200:
            self.server.taken.append(json.loads(body))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    """Yields a server with `address`, the JSON bodies that it has `taken`, and the `status` that it gives."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hook) as server:
        server.address, server.taken, server.status = f"127.0.0.1:{server.server_port}", [], 200
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
