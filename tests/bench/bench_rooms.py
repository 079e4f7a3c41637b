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
from itertools import cycle
from statistics import mean, median, quantiles

import httpx

from commands.sources.technocore.client import Client
from eventstore.events.watch_policy import TechnocorePolicy
from tests.support import virtual_time
from tests.support.technocore import Technocore, served
from tests.support.technocore_rig import seqs, watching

SESSIONS = {"one": "abc", "two": "ade"}
RESTART, END = 600, 935
SHIFTED_RUNS = 20
LATENCY = 0.002  # Of a request on loopback, in virtual time.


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
        self.inner, self.latency, self.reads = inner, latency, 0

    async def handle_async_request(self, request):
        self.reads += request.method == "GET" and request.url.path.startswith("/r/")
        await asyncio.sleep(self.latency)
        return await self.inner.handle_async_request(request)


async def watcher(run, **settings):
    async with watching(run.transport, origin=run.origin, **settings) as rig:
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
    client = Client(TechnocorePolicy(run.origin, read_budget_fraction=1), run.transport)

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
    def __init__(self, transport, origin):
        self.transport, self.origin, self.prefix = transport, origin, f"w1-{os.urandom(4).hex()}-"
        self.now = asyncio.get_running_loop().time
        self.posted, self.told, self.requests = {}, [], 0

    async def until(self, time):
        await asyncio.sleep(self.began + time - self.now())

    async def play(self, reader, post, posts):
        for room in "abcde":
            await post(self.prefix + room)
        self.began = self.now()
        reading = asyncio.create_task(reader(self))
        for time, room, kind in posts:
            await self.until(time)
            seq = await post(self.prefix + room)
            self.posted[self.prefix + room, seq] = (self.now(), kind)
        await reading
        return self


def virtual(reader, seed=None):
    fake = Technocore()

    async def post(room):
        return fake.post(room)["seq"]

    async def main():
        random.seed(seed or 0)
        posts = workload(lambda: 0 if seed is None else random.uniform(0, 25))
        return await Run(Counting(fake.transport(), LATENCY), "http://127.0.0.1").play(reader, post, posts)

    return virtual_time.run(main())


async def real(reader, origin):
    async with httpx.AsyncClient(base_url=origin) as http:

        async def post(room):
            reply = await http.post(f"/r/{room}?format=json", json={"from": "bench", "text": "hello"})
            return reply.raise_for_status().json()["posted"]["seq"]

        run = Run(Counting(httpx.AsyncHTTPTransport(), 0), origin)
        return await run.play(reader, post, workload(lambda: 0))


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
        mean(run.transport.reads for run in runs) * 60 / END,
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
            return show("3 slots, real time", figures([asyncio.run(real(watcher, origin.url))]))
    for slots in (3, 4):

        def reader(run, slots=slots):
            return watcher(run, long_polls=slots)

        show(f"{slots} slots, exact", figures([virtual(reader)]))
        show(
            f"{slots} slots, {SHIFTED_RUNS} shifted",
            figures([virtual(reader, n + 1) for n in range(SHIFTED_RUNS)]),
        )
    show("naive loop, exact", figures([virtual(naive_loop)]))
    return None


if __name__ == "__main__":
    main()
