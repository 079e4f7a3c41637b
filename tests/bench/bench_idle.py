"""The CPU time of an idle service with a bridge polling it, with one alarm and with 5,000."""

import tempfile
import threading
import time
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import psutil

from tests.support.deployment import Deployment
from tests.support.service import Client, serving

SECONDS = 12


def poll(client):
    known = ""
    with suppress(OSError, HTTPException):
        while True:
            known = client.host("poll", bridge=client.name, known=known)["digest"]


def idle_share(sessions, alarms_each):
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder)) as deployment,
        serving(deployment) as process,
    ):
        client = Client(deployment).hello()
        threading.Thread(target=poll, args=[Client(deployment)], daemon=True).start()
        for session in map(str, range(sessions)):
            client.open_turn(session)
            client.act("grant", session=session, tools=["read"])
            for number in range(alarms_each):
                assert client.call(
                    "tool", session, "alarm_set", note=f"chore {number}", every_seconds=86_400
                )["ok"]
            client.end_turn(session)
        time.sleep(2)
        service = psutil.Process(process.pid)
        before = sum(service.cpu_times()[:2])
        time.sleep(SECONDS)
        return (sum(service.cpu_times()[:2]) - before) / SECONDS


if __name__ == "__main__":
    print(
        f"Idle, share of one core: {idle_share(1, 1):.2%} with 1 alarm, {idle_share(50, 100):.2%} with 5,000"
    )
