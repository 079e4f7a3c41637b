"""The CPU time of five watches on one folder of 10,000 files, and how soon a change is recorded."""

import tempfile
import time
from pathlib import Path

import psutil

from tests.support.deployment import Deployment
from tests.support.service import Client, serving
from tests.support.waiting import until

SECONDS = 85  # Long enough to hold a listing that no event asked for.
PATTERNS = ("*.txt", "*.csv", "*.json", "d1/*", None)


def share(process, seconds):
    before = sum(process.cpu_times()[:2])
    time.sleep(seconds)
    return (sum(process.cpu_times()[:2]) - before) / seconds


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as root,
        Deployment(Path(root)) as deployment,
        serving(deployment) as process,
    ):
        folder = Path(root, "inbox")
        for number in range(9_999):
            (folder / f"d{number % 100}").mkdir(parents=True, exist_ok=True)
            (folder / f"d{number % 100}" / f"{number}.txt").touch()
        client, service = Client(deployment).hello(), psutil.Process(process.pid)
        client.attach("chat")
        time.sleep(2)
        idle = share(service, 15)
        for pattern in PATTERNS:
            client.act("watch", session="chat", path=str(folder), pattern=pattern)
        time.sleep(8)
        watching = share(service, SECONDS)
        began = time.monotonic()
        (folder / "d7" / "new.csv").touch()
        until(lambda: deployment.events("files.changed"), "the change")
        print(
            f"Share of one core: {watching:.2%} with five watches on 10,000 files, {idle:.2%} with none. "
            f"A new file was recorded after {time.monotonic() - began:.1f} s."
        )
