import asyncio
import json

import httpx
import pytest

from commands.config.watching import TechnocoreSettings
from commands.decide.base import Rejected
from commands.triggers.rooms.client import Client, TechnocoreError
from commands.triggers.rooms.protocol import ServerSettings
from tests.support.technocore import NEW, OLD, Reply, Technocore, altered, fail, garble, served
from tests.support.virtual_time import in_virtual_time


def client_of(fake, **settings):
    return Client(TechnocoreSettings("http://127.0.0.1", **settings), fake.transport())


@pytest.mark.parametrize(
    "name",
    [
        "demo/say/bot/hello",
        "demo%2Fsay%2Fbot%2Fhi",
        "demo\n",
        "Demo",
        "",
        "-x",
        "..",
        "a" * 49,
        "demo?x",
        "ａ",
    ],
)
@in_virtual_time
async def test_a_name_that_is_not_a_room_never_reaches_the_server(name):
    fake = Technocore()
    for request in (client_of(fake).read(name, 0), client_of(fake).export(name)):
        with pytest.raises(Rejected, match="is not a room name"):
            await request
    assert fake.requests == []


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (garble, "not Technocore's JSON"),
        (altered(messages=[{"seq": "one"}]), "not Technocore's JSON"),
        (altered(room="other"), "another room"),
        (altered(messages=[{"seq": n, "ts": "", "from": "a", "text": ""} for n in (2, 1)]), "out of order"),
        (fail(524), "HTTP 524"),
        (lambda reply: Reply(307, "", {"location": "/r/p-secret/say/bot/hello"}), "HTTP 307"),
    ],
)
@in_virtual_time
async def test_a_bad_reply_is_an_error_that_keeps_the_rooms_name_secret(fault, complaint):
    fake = Technocore()
    fake.read_faults.append(fault)
    with pytest.raises(TechnocoreError, match=complaint) as caught:
        await client_of(fake).read("p-secret", 0)
    assert "secret" not in str(caught.value)
    assert len(fake.requests) == 1


@in_virtual_time
async def test_a_server_that_never_answers_times_out():
    client = Client(
        TechnocoreSettings("http://127.0.0.1"), httpx.MockTransport(lambda _: asyncio.sleep(9999))
    )
    with pytest.raises(TechnocoreError, match="TimeoutError"):
        await client.read("demo", 0, wait=10)


@pytest.mark.parametrize("version", [OLD, NEW])
@in_virtual_time
async def test_settings_are_learned_and_a_refused_wait_is_noticed_on_any_version(version):
    fake = Technocore(version, rate_read=300, max_wait=5)
    client = client_of(fake)
    await client.learn_server_settings()
    assert client.server_settings == ServerSettings(300, 5, 4)
    assert (await client.read("demo", 0, wait=5)).wait_held
    fake.max_waiters = 0
    assert not (await client.read("demo", 0, wait=5)).wait_held


@in_virtual_time
async def test_reads_stay_within_half_the_budget_and_none_can_come_from_a_cache():
    fake = Technocore(rate_read=120)
    client = client_of(fake)
    for _ in range(180):
        await client.read("demo", 0)
    assert fake.reads[-1].time == pytest.approx(120, abs=1)  # A bucket of 60, then one a second.
    assert len({read.query["n"] for read in fake.reads}) == 180


@in_virtual_time
async def test_a_429_pauses_every_room_for_a_little_longer_than_it_says():
    fake = Technocore()
    fake.read_faults.append(fail(429, retry_after="7"))
    client = client_of(fake)
    with pytest.raises(TechnocoreError, match="429"):
        await client.read("demo", 0)
    await client.read("other", 0)
    assert fake.reads[-1].time == pytest.approx(7.5)


@in_virtual_time
async def test_an_export_stops_at_the_byte_bound_on_a_whole_record():
    fake = Technocore()
    fake.post_many("demo", 100)
    export = await client_of(fake, backfill_bytes=1000).export("demo")
    assert (export.capped, export.generation) == (True, 1)
    assert [message.seq for message in export.messages] == list(range(1, 13))


def test_a_read_over_http_gives_the_newest_messages():
    async def read(origin, room):
        client = Client(TechnocoreSettings(origin.url))
        await client.learn_server_settings()
        pages = await client.read(room, 0, limit=2), await client.read(room, 3, wait=1)
        await client.aclose()
        return pages

    with served() as origin:
        origin.post(room := origin.new_room(), "one", "two", "三")
        tail, quiet = asyncio.run(read(origin, room))
    assert ([(m.seq, m.text) for m in tail.messages], tail.full) == ([(2, "two"), (3, "三")], True)
    assert (quiet.messages, quiet.wait_held) == ((), True)


@in_virtual_time
async def test_an_odd_record_does_not_hide_the_others():
    records = [
        {"seq": 1, "from": "ann", "text": "no time"},
        {"ts": "2026", "from": "bob", "text": "no seq"},
        None,
        {"seq": 2, "ts": 17, "from": None, "text": "odd fields"},
        {"seq": 3, "ts": "2026", "from": "cat", "text": "sound"},
    ]

    def answer(request):
        if request.url.path.endswith("/export"):
            return httpx.Response(200, text="".join(f"{json.dumps(each)}\n" for each in records) + "{cut\n")
        return httpx.Response(200, json={"room": "demo", "last_seq": 3, "messages": records})

    client = Client(TechnocoreSettings(origin="http://127.0.0.1:9"), httpx.MockTransport(answer))
    for reply in (await client.read("demo", 0), await client.export("demo")):
        assert [message.text for message in reply.messages] == ["no time", "odd fields", "sound"]
