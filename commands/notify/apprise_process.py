"""Runs Apprise in a process of its own for each message.

Its plugins take about 50 MB, and block while they send. A process gives the memory back, and can be ended
at a deadline. The URL goes through a pipe, because anyone can read a command line.
"""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE

import msgspec
from msgspec import Struct

from commands.notify.addresses import SendFailed
from eventstore.events.notifications import SendFailure

DEADLINE_SECONDS = 40


class Job(Struct):
    url: str
    title: str = ""
    body: str = ""  # Without one, the URL is only read.


class Outcome(Struct):
    service: str | None  # None if Apprise cannot use the URL.
    failure: SendFailure | None = None
    status: int | None = None
    detail: str = ""


async def run(job: Job) -> Outcome:
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "commands.notify.apprise_worker", stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            output, _errors = await worker.communicate(msgspec.json.encode(job))
    except TimeoutError:
        raise SendFailed("timeout") from None
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    if worker.returncode:
        raise SendFailed("failed", detail=f"Apprise: exit {worker.returncode}")
    return msgspec.json.decode(output, type=Outcome)


async def send(job: Job) -> None:
    outcome = await run(job)
    if outcome.failure:
        raise SendFailed(outcome.failure, outcome.status, outcome.detail)
