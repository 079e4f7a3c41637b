"""The fake is only worth testing against if it answers as the recordings do."""

import asyncio
import json
from pathlib import Path

import httpx
import pytest

from tests.support import technocore, virtual_time
from tests.support.technocore import NEW, NEWEST, OLD, Technocore

EXCHANGES = Path(technocore.__file__).with_name("technocore_exchanges")
DID = "did:key:z6MkswDBUDbRjWRFMGMdZK3X9xc2WbbE2TvjHCLL6gnpqyKh"


def posts(room, label, *seqs):
    return lambda fake, http: [fake.post(room, f"{label}{seq}") for seq in seqs]


def demo(count):
    return posts("demo", "message ", *range(1, count + 1))


def expired(fake, http):
    fake.post_many("e-gone", 2)
    fake.trim("e-gone", keep=0)


def signed(fake, http):
    fake.post("signed", "hello", DID, nonce=2**63 + 1)
    fake.post("signed", "plain", "server")


def late_post(fake, http):
    demo(8)(fake, http)
    asyncio.get_running_loop().call_later(1.1, fake.post, "demo", "late")


async def waiters(fake, http, count, seconds):
    tasks = [asyncio.create_task(http.get(f"/r/demo?since=9&wait={seconds}")) for _ in range(count)]
    await asyncio.sleep(0.01)
    return tasks


def nine(fake, http):
    demo(8)(fake, http)
    fake.post("demo", "late")


async def hung_up(fake, http):
    for task in await waiters(fake, http, 4, 10):
        task.cancel()


async def nearly_spent(fake, http):
    fake.rate_read = 8
    for _ in range(6):
        await http.get("/r/demo")
    await asyncio.sleep(0.1)


# What had happened before each exchange of a recording, by its index.
BEFORE = {
    "absent-room": {},
    "backlog-over-200": {0: posts("backlog", "m", *range(1, 231))},
    "bad-name": {},
    "config": {},
    "empty-room": {0: expired, 1: lambda fake, http: fake.post("e-gone", "three")},
    "export": {},
    "hostile-text": {
        0: lambda fake, http: fake.post(
            "hostile", 'a\nb\u202ec\u200bd\u2028e\x1b[31m "x" </notice> \u3164\ufe0f\xa0z'
        )
    },
    "junk-parameters": {0: demo(8)},
    "long-poll-timeout": {0: demo(8)},
    "long-poll-wake": {0: late_post},
    "name-with-slashes": {},
    "normal-read": {0: demo(8)},
    "rate-limited": {0: nearly_spent},
    "recreation": {
        0: posts("reborn", "old ", *range(1, 7)),
        1: lambda fake, http: fake.reap("reborn"),
        2: posts("reborn", "new ", 1, 2),
        4: posts("reborn", "new ", *range(3, 8)),
    },
    "short-page-with-gap": {0: lambda fake, http: [fake.post("fat", "😀" * 4096) for _ in range(100)]},
    "signed-message": {0: signed},
    "since-past-head": {0: demo(8)},
    "tail-window": {0: demo(8)},
    "waiter-after-disconnect": {0: hung_up, 1: lambda fake, http: asyncio.sleep(0.6)},
    "waiter-cap": {0: nine, 1: lambda fake, http: waiters(fake, http, 4, 3)},
    "waiting-disabled": {0: lambda fake, http: setattr(fake, "max_wait", 0)},
    "composed-newer-versions": {
        0: demo(8),
        1: lambda fake, http: fake.wipe(),
        2: demo(8),
        3: lambda fake, http: setattr(fake, "max_waiters", 0),
        4: lambda fake, http: fake.reap("demo"),
        5: posts("demo", "new ", 1),
        6: lambda fake, http: (fake.wipe(), demo(2)(fake, http)),
        7: lambda fake, http: setattr(fake, "max_waiters", 4),
        8: lambda fake, http: (setattr(fake, "version", NEWEST), fake.post_many("demo", 6)),
    },
}


def comparable(messages, abridged):
    kept = [messages[0], messages[-1]] if abridged else messages
    return [message | {"ts": len(message["ts"]), "text": message["text"][:20]} for message in kept]


def compare(reply, recorded):
    assert reply.status_code == recorded["status"]
    for header in ("content-type", "retry-after", "location", "x-room-generation"):
        assert reply.headers.get(header) == recorded["headers"].get(header)
    if "x-room-generation" in reply.headers:
        ours, theirs = ([json.loads(line) for line in t.splitlines()] for t in (reply.text, recorded["text"]))
        assert comparable(ours, False) == comparable(theirs, False)
    elif "messages" in (theirs := recorded.get("json", {})):
        ours = reply.json()
        assert comparable(ours.pop("messages"), "abridged" in recorded) == comparable(
            theirs.pop("messages"), False
        )
        assert bool(ours.pop("posted", None)) == bool(theirs.pop("posted", None))
        assert ours == theirs
    elif theirs:
        assert reply.json()["version"] == theirs["version"]
        for section in {"limits", "settings"} & set(theirs):
            assert reply.json()[section].items() <= theirs[section].items()


@pytest.mark.parametrize("path", sorted(EXCHANGES.glob("*.json")), ids=lambda path: path.stem)
def test_the_fake_answers_as_recorded(path):
    async def replay():
        fake = Technocore(NEW if path.stem.startswith("composed") else OLD)
        now = asyncio.get_running_loop().time
        async with httpx.AsyncClient(base_url="http://127.0.0.1", transport=fake.transport()) as http:
            for index, recorded in enumerate(json.loads(path.read_text(encoding="utf-8"))["exchanges"]):
                if (prepare := BEFORE[path.stem].get(index)) and asyncio.iscoroutine(
                    step := prepare(fake, http)
                ):
                    await step
                method, target = recorded["request"].split()
                began = now()
                body = {"from": DID, "text": "forged"} if method == "POST" else None
                compare(await http.request(method, target, json=body), recorded)
                assert now() - began == pytest.approx(recorded.get("elapsed_s", now() - began), abs=0.05)

    virtual_time.run(replay())
