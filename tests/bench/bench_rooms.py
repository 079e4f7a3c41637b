"""Workload W1, dsh-technocore-watch's benchmark, on the real scheduler and beside a naive wait loop.

Two sessions follow three rooms each and share one. In fifteen minutes come a trickle, a burst, a flood,
a restart and three lone messages. It runs in virtual time against the fake server. With --real it runs
once on the wall clock and over HTTP, against TECHNOCORE_TEST_URL if that is set.
"""

import asyncio
import os
import random
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean, median, quantiles
from tempfile import TemporaryDirectory

import httpx

from commands.config.watching import TechnocoreSettings
from commands.home import Home
from commands.triggers.rooms.client import Client
from tests.support import virtual_time
from tests.support.technocore import Technocore, served
from tests.support.technocore_rig import seqs, watching
from tests.support.technocore_world import field, live_world

SESSIONS = {"one": "abc", "two": "ade"}
RESTART, END = 600, 935
SHIFTED_RUNS = 20
LATENCY = 0.002  # Seconds of virtual time that a request on loopback takes.


def workload(shift):
    """(time, room, kind) of each post. `shift()` delays each event."""
    posts = [(time + shift(), "c", "trickle") for time in range(45, 900, 45)]
    burst, flood = 180 + shift(), 240 + shift()
    posts += [(burst, "a", "burst")] * 8
    posts += [(flood + n * 300 / 1490, "b", "flood") for n in range(1490)]
    posts += [(time + shift(), room, "lone") for time, room in ((690, "d"), (765, "e"), (840, "c"))]
    return sorted(posts)


class Counting(httpx.AsyncBaseTransport):
    def __init__(self, inner, latency):
        self.inner, self.latency, self.reads = inner, latency, []

    async def handle_async_request(self, request):
        if request.url.path.startswith("/r/"):
            self.reads.append(asyncio.get_running_loop().time())
        await asyncio.sleep(self.latency)
        return await self.inner.handle_async_request(request)


async def scheduler(run, **settings):
    async with watching(run.transport, **settings) as rig:
        for session, rooms in SESSIONS.items():
            rig.follow(session, *(run.prefix + room for room in rooms))
        await run.until(RESTART)
        await rig.stop()
        rig.start()
        await run.until(END)
    for notice in rig.notices:
        run.requests += 1
        for room, news in notice.news.items():
            run.told += [(notice.session, room, seq, notice.time) for seq in seqs(news)]


async def naive_loop(run):
    """Each session's model waits on its rooms in turn, at one model request a wait."""
    client = Client(TechnocoreSettings("http://127.0.0.1", read_budget_fraction=1), run.transport)

    async def lane(session, rooms):
        heads = defaultdict(lambda: 1)
        for room in cycle(run.prefix + room for room in rooms):
            run.requests += 1
            for message in (await client.read(room, heads[room], wait=10)).messages:
                heads[room] = message.seq
                run.told.append((session, room, message.seq, run.now()))

    with suppress(TimeoutError):
        async with asyncio.timeout_at(run.began + END):
            await asyncio.gather(*(lane(*item) for item in SESSIONS.items()))


class Run:
    def __init__(self, transport, post):
        self.transport, self.post, self.prefix = transport, post, f"w1-{os.urandom(4).hex()}-"
        self.posted, self.told, self.requests = {}, [], 0

    async def begin(self, seed=None):
        """Each room gets a message, and then the workload starts in the background."""
        for room in "abcde":
            await self.post(self.prefix + room)
        self.now = asyncio.get_running_loop().time
        self.began = self.now()
        random.seed(seed or 0)
        self.posting = asyncio.create_task(self._play(workload(lambda: random.uniform(0, 25) if seed else 0)))

    async def until(self, time):
        await asyncio.sleep(self.began + time - self.now())

    async def _play(self, posts):
        for time, room, kind in posts:
            await self.until(time)
            seq = await self.post(self.prefix + room)
            self.posted[self.prefix + room, seq] = (self.now(), kind)


def against_the_fake():
    fake = Technocore()

    async def post(room):
        return fake.post(room)["seq"]

    return Run(Counting(fake.transport(), LATENCY), post)


def over_http(origin):
    http = httpx.AsyncClient(base_url=origin)

    async def post(room):
        reply = await http.post(f"/r/{room}?format=json", json={"from": "bench", "text": "hello"})
        return reply.raise_for_status().json()["posted"]["seq"]

    return Run(Counting(httpx.AsyncHTTPTransport(), 0), post)


@virtual_time.in_virtual_time
async def alone(reader, seed=None):
    run = against_the_fake()
    await run.begin(seed)
    await reader(run)
    return run


def in_the_service(run, backoff=False, **options):
    """Run the workload through the whole service. Latency is measured until a notice enters its turn."""

    def heard(turn):
        run.requests += 1
        for room in field(turn.session.notices[-1], "rooms_json"):
            first, last = room["seq"]
            run.told += [(turn.session.id, room["room"], seq, run.now()) for seq in range(first, last + 1)]

    with TemporaryDirectory() as folder, live_world(Home(Path(folder)), run.transport, **options) as world:
        world.configure("" if backoff else "technocore.max_unread_backoff_seconds = 0")
        world.settle()
        world.run(run.begin())
        for name, rooms in SESSIONS.items():
            session = world.session(name)
            session.on_wake = heard
            for room in rooms:
                session.slash(f"/technocore-watch add {run.prefix}{room}")
        world.wait(run.began + RESTART - run.now())
        world.restart()
        world.wait(run.began + END - run.now())
        if backoff:
            world.wait(3600)  # For what is still held back.
        run.posting.result()
    return run


def figures(runs):
    waits, faults = defaultdict(list), 0
    for run in runs:
        told = Counter((session, room, seq) for session, room, seq, _ in run.told)
        due = {
            (s, room, seq) for room, seq in run.posted for s, rooms in SESSIONS.items() if room[-1] in rooms
        }
        faults += sum(abs(told[key] - (key in due)) for key in due | set(told))
        for _, room, seq, time in run.told:
            posted, kind = run.posted[room, seq]
            waits[kind].append(time - posted)
    every = [wait for kind in waits.values() for wait in kind]
    return [
        faults,
        mean(run.requests for run in runs),
        mean(sum(time < run.began + END for time in run.transport.reads) for run in runs) * 60 / END,
        median(every),
        quantiles(every, n=20)[-1],
        max(every),
        *(median(waits[kind]) for kind in ("burst", "lone", "trickle")),
    ]


def show(label, cells):
    print(
        f"{label:32}" + "".join(f"{round(c, 2):>9g}" if not isinstance(c, str) else f"{c:>9}" for c in cells)
    )


def main():
    show("W1, seconds", ["lost/dup", "requests", "reads/m", "p50", "p95", "max", "burst", "lone", "trickle"])
    show("aim: at most", [0, 54, 24, 4.3, 8.1, "", 1.2, 1.2, ""])
    show("dsh-technocore-watch, published", [0, 54, 30.6, 4.4, 8.1, 10.9, 2.1, 6.4, 2.2])
    if "--real" in sys.argv:
        with served() as origin:
            run = in_the_service(over_http(origin.url), origin=origin.url, loop_factory=None)
        show("3 polls, service, real time", figures([run]))
        return
    for long_polls in (3, 4):
        reader = partial(scheduler, long_polls=long_polls)
        show(f"{long_polls} polls, exact", figures([alone(reader)]))
        show(
            f"{long_polls} polls, {SHIFTED_RUNS} shifted",
            figures([alone(reader, n + 1) for n in range(SHIFTED_RUNS)]),
        )
    show("naive loop, exact", figures([alone(naive_loop)]))
    show("3 polls, service, exact", figures([in_the_service(against_the_fake())]))
    show("the same, backing off", figures([in_the_service(against_the_fake(), backoff=True)]))
    print("The aims for reads are for 3 long polls; for burst and lone, for shifted runs and for 4 polls.")


if __name__ == "__main__":
    main()
