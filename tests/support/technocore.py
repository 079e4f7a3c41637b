"""A fake Technocore server: an ASGI app with switches for its version and for faults.

It is tested against recordings of the real 0.7.0 in technocore_exchanges/. The behaviour of later versions
follows their source and changelog. Set TECHNOCORE_TEST_URL to run `served()` tests against a real server.
"""

import asyncio
import json
import os
import re
import socket
import threading
import unicodedata
from collections import defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import parse_qsl

import httpx
import uvicorn

from tests.support.waiting import until

OLD, NEW, NEWEST = (0, 7, 0), (0, 13, 0), (0, 14, 5)
NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,47}")
SCAN_BYTES = 1 << 20
TEXT = "text/plain; charset=utf-8"


class Reply(NamedTuple):
    status: int
    body: str
    headers: dict


class Request(NamedTuple):
    time: float
    method: str
    path: str
    query: dict


def text_reply(status, body="", **headers):
    return Reply(status, f"{status} {body}", {"content-type": TEXT, **headers})


def json_reply(value, **headers):
    return Reply(200, json.dumps(value, ensure_ascii=False), {"content-type": "application/json", **headers})


@dataclass
class Room:
    records: list = field(default_factory=list)
    last_seq: int = 0
    generation: int = 0
    exists: bool = False


@dataclass
class Technocore:
    version: tuple = NEW
    rate_read: int = 600
    max_wait: float = 10
    tick: float = 0.5
    max_waiters: int = 4
    sweeps_text: bool = True
    down: bool = False
    # Functions from the true reply to a false one. Each spoils one room read, or one export.
    read_faults: deque = field(default_factory=deque)
    export_faults: deque = field(default_factory=deque)

    def __post_init__(self):
        self.rooms = defaultdict(Room)
        self.requests = []
        self.waiters = self.most_waiters = self.refused_waits = self.rate_limited = 0
        self._posts = 0
        self._bucket = None

    @property
    def reads(self):
        return [r for r in self.requests if r.method == "GET" and r.path.startswith("/r/")]

    def transport(self):
        return httpx.ASGITransport(self)

    def post(self, name, text="hello", sender="alice", **extra):
        room = self.rooms[name]
        if not room.exists:
            room.exists, room.generation = True, room.generation + 1
        if self.sweeps_text:
            invisible = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")
            text = "".join(" " if unicodedata.category(c) in invisible else c for c in text).strip()
        self._posts += 1
        room.last_seq += 1
        ts = datetime(2026, 9, 13, tzinfo=UTC) + timedelta(microseconds=self._posts)
        record = {"seq": room.last_seq, "ts": f"{ts:%Y-%m-%dT%H:%M:%S.%fZ}", "from": sender, "text": text}
        room.records.append(record | extra)
        return room.records[-1]

    def post_many(self, name, count):
        return [self.post(name, f"message {self.rooms[name].last_seq + 1}") for _ in range(count)]

    def trim(self, name, keep):
        """Drop all but the last `keep` messages, as retention does, or expiry in an `e-` room."""
        records = self.rooms[name].records
        del records[: max(0, len(records) - keep)]

    def reap(self, name, *, keep_numbering=True):
        room = self.rooms[name]
        room.records, room.exists = [], False
        if self.version < (0, 11) or not keep_numbering:
            room.last_seq = 0

    def wipe(self):
        """The server comes back with an empty disk."""
        self.rooms.clear()

    async def __call__(self, scope, receive, send):
        body, more = b"", True
        while more:
            part = await receive()
            body, more = body + part.get("body", b""), part.get("more_body")
        query = dict(parse_qsl(scope["query_string"].decode()))
        request = Request(asyncio.get_running_loop().time(), scope["method"], scope["path"], query)
        self.requests.append(request)
        # Like the real server, notice only at the next tick that a waiting caller has hung up.
        hung_up = asyncio.ensure_future(receive())
        try:
            reply = await asyncio.shield(self._route(request, body, hung_up))
        finally:
            hung_up.cancel()
        headers = [(k.replace("_", "-").encode(), v.encode()) for k, v in reply.headers.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": headers})
        await send({"type": "http.response.body", "body": reply.body.encode()})

    async def _route(self, request, body, hung_up):
        version = ".".join(map(str, self.version))
        match request.path.split("/")[1:]:
            case _ if self.down:
                return text_reply(503)
            case ["healthz"]:
                return text_reply(200, "ok")
            case ["config"] if self.version >= (0, 9, 7):
                settings = {"rate_read": self.rate_read, "max_wait": self.max_wait, "wait_poll": self.tick}
                settings["max_waiters_per_ip"] = self.max_waiters
                return json_reply({"service": "technocore-chat", "version": version, "settings": settings})
            case [".well-known", "agent.json"]:
                limits = {"reads_per_minute_per_ip": self.rate_read, "long_poll_seconds": self.max_wait}
                return json_reply({"name": "technocore-chat", "version": version, "limits": limits})
            case ["r", name, ""]:
                return Reply(307, "", {"location": f"/r/{name}?format=json"})
            case ["r", name, *_] if not NAME.fullmatch(name):
                return text_reply(400, "bad name")
            case ["r", name, "say", sender, text]:
                return self._say(name, sender, text)
            case ["r", name] if request.method == "POST":
                return self._say(name, *map(json.loads(body).get, ("from", "text")))
            case ["r", name]:
                reply = self._charge(request) or await self._read(name, request.query, hung_up)
                return self.read_faults.popleft()(reply) if self.read_faults else reply
            case ["r", name, "export"] if self.version >= (0, 11):
                reply = self._charge(request) or self._export(self.rooms[name])
                return self.export_faults.popleft()(reply) if self.export_faults else reply
        return text_reply(404, "no route matched")

    def _say(self, name, sender, text):
        if not NAME.fullmatch(sender):
            return text_reply(400, "bad name")
        posted = self.post(name, text, sender)
        return json_reply(self._view(name, None, 20) | {"posted": posted})

    def _charge(self, request):
        tokens, then = self._bucket or (self.rate_read, request.time)
        tokens = min(self.rate_read, tokens + (request.time - then) * self.rate_read / 60)
        self._bucket = (tokens - 1 if tokens >= 1 else tokens, request.time)
        if tokens >= 1:
            return None
        self.rate_limited += 1
        seconds = max(1, round((1 - tokens) * 60 / self.rate_read))
        return text_reply(429, "rate limited", retry_after=str(seconds))

    async def _read(self, name, query, hung_up):
        since, limit = (int(query[k]) if query.get(k, "").isdecimal() else None for k in ("since", "limit"))
        limit = 50 if limit is None else max(1, min(limit, 200))
        wait = min(float(query.get("wait", 0)), self.max_wait)
        view = self._view(name, since, limit)
        if wait and since is not None and not view["messages"]:
            held = self.waiters < self.max_waiters
            self.refused_waits += not held
            if held:
                view = await self._wait(name, since, limit, wait, hung_up) or view
            if self.version >= (0, 11) and not view["messages"]:
                view["wait_held"] = held
        if self.down:
            return text_reply(503)
        return json_reply(view) if query.get("format") == "json" else text_reply(200, f"# room {name}")

    async def _wait(self, name, since, limit, seconds, hung_up):
        self.waiters += 1
        self.most_waiters = max(self.most_waiters, self.waiters)
        try:
            while seconds > 0:
                await asyncio.sleep(min(self.tick, seconds))
                seconds -= self.tick
                if hung_up.done() or self.down:
                    break
                if (view := self._view(name, since, limit))["messages"]:
                    return view
        finally:
            self.waiters -= 1
        return None

    def _view(self, name, since, limit):
        room, messages, scanned = self.rooms[name], [], 0
        for record in reversed(room.records[-limit:]):
            if (
                record["seq"] <= (since or 0)
                or (scanned := scanned + len(line(record).encode())) > SCAN_BYTES
            ):
                break
            messages.insert(0, record)
        echo = min(since or 0, room.last_seq) if self.version >= (0, 14, 4) else since or 0
        first, last = (messages[0]["seq"], messages[-1]["seq"]) if messages else (None, echo)
        view = {
            "room": name,
            "count": len(messages),
            "first_seq": first,
            "last_seq": last,
            "messages": messages,
        }
        return view | {"generation": room.generation} if self.version >= (0, 11) else view

    def _export(self, room):
        headers = {
            "content-type": "application/x-ndjson; charset=utf-8",
            "x-room-generation": str(room.generation),
        }
        return Reply(200, "".join(map(line, room.records)), headers)


def line(record):
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"


def fail(status, **headers):
    return lambda reply: text_reply(status, **headers)


def garble(reply):
    return reply._replace(body="<html>upstream error</html>")


def cut_short(reply):
    """Drop the second half of a reply's lines, leaving no sign that more were meant to follow."""
    lines = reply.body.splitlines(keepends=True)
    return reply._replace(body="".join(lines[: len(lines) // 2]))


def altered(**fields):
    return lambda reply: json_reply(json.loads(reply.body) | fields) if reply.status == 200 else reply


@contextmanager
def listening(fake):
    """Serve `fake` on loopback, and give its origin."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(fake, lifespan="off", log_config=None, loop="asyncio", interface="asgi3")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started, "the fake Technocore to listen")
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            fake.down = server.should_exit = True
            thread.join()


class Origin(NamedTuple):
    """A server as any client sees it, so it may be a real one."""

    url: str

    def new_room(self):
        return f"test-{os.urandom(5).hex()}"

    def post(self, room, *texts):
        with httpx.Client(base_url=self.url) as http:
            for text in texts:
                http.post(f"/r/{room}", json={"from": "alice", "text": text}).raise_for_status()


@contextmanager
def served(**switches):
    if url := os.environ.get("TECHNOCORE_TEST_URL"):
        yield Origin(url)
    else:
        with listening(Technocore(**switches)) as url:
            yield Origin(url)
