"""The scheduler against the fake server, in virtual time."""

import asyncio
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eventstore.events.watches import Cursor
from tests.support import virtual_time
from tests.support.technocore import NEW, NEWEST, OLD, Technocore, altered, cut_short, fail, garble
from tests.support.technocore_rig import seqs, watching
from tests.support.virtual_time import in_virtual_time

any_version = pytest.mark.parametrize("version", [OLD, NEW, NEWEST], ids=["0.7", "0.13", "0.14"])


async def started(rig, *rooms, session="one"):
    rig.follow(session, *rooms)
    await asyncio.sleep(1)


async def flood(fake, room, per_second, seconds):
    for _ in range(per_second * seconds):
        fake.post(room)
        await asyncio.sleep(1 / per_second)


def longest_unwatched(fake, room):
    reads = [read for read in fake.reads if read.path == f"/r/{room}" and read.time > 30]
    return max(b.time - a.time - float(a.query.get("wait", 0)) for a, b in pairwise(reads))


@any_version
@in_virtual_time
async def test_a_burst_is_one_notice_within_about_a_second(version):
    fake = Technocore(version)
    fake.post("demo")
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        await flood(fake, "demo", 8, 1)
        await asyncio.sleep(60)
    [notice] = rig.notices
    assert seqs(notice.news["demo"]) == list(range(2, 10))
    assert notice.time < 2 + 1.2
    assert {request.method for request in fake.requests} == {"GET"}


@pytest.mark.parametrize(("rooms", "reads_a_minute", "unwatched"), [(1, 7, 0.1), (5, 20, 7.5), (16, 58, 17)])
@in_virtual_time
async def test_idle_rooms_take_turns_in_three_long_polls(rooms, reads_a_minute, unwatched):
    fake = Technocore()
    names = [f"room-{n}" for n in range(rooms)]
    async with watching(fake.transport()) as rig:
        await started(rig, *names)
        await asyncio.sleep(290)
    assert rig.notices == []
    assert fake.most_waiters == min(3, rooms)
    assert len(fake.reads) <= 5 * reads_a_minute
    assert max(longest_unwatched(fake, name) for name in names) <= unwatched


@pytest.mark.parametrize(("long_polls", "server_allows", "used"), [(4, 4, 4), (3, 2, 1), (2, 4, 2)])
@in_virtual_time
async def test_one_long_poll_is_left_for_other_tools_unless_four_are_asked_for(
    long_polls, server_allows, used
):
    fake = Technocore(max_waiters=server_allows)
    async with watching(fake.transport(), long_polls=long_polls) as rig:
        await started(rig, *"abcde")
        await asyncio.sleep(30)
        assert fake.waiters == used


@in_virtual_time
async def test_sessions_share_one_poll_and_each_hears_from_its_own_head():
    fake = Technocore()
    fake.post_many("demo", 3)
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        rig.follow("two", "demo", cursor=Cursor())
        await asyncio.sleep(20)
        fake.post("demo")
        await asyncio.sleep(20)
    assert (rig.announced("one", "demo"), rig.announced("two", "demo")) == ([4], [1, 2, 3, 4])
    assert fake.most_waiters == 1


@in_virtual_time
async def test_a_flood_costs_one_read_for_each_notice():
    fake = Technocore()
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        await flood(fake, "demo", 5, 84)
        reads = len(fake.reads)
        await asyncio.sleep(10)
    assert rig.announced("one", "demo") == list(range(1, 421))
    assert len(rig.notices) == 11
    assert reads <= 11 + 6


@in_virtual_time
async def test_a_fast_flood_is_read_before_it_overflows_a_page():
    fake = Technocore(OLD)
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        await flood(fake, "demo", 60, 30)
        await asyncio.sleep(10)
    assert (rig.announced("one", "demo"), rig.gaps("one", "demo")) == (list(range(1, 1801)), [])


@in_virtual_time
async def test_one_rooms_notice_does_not_hold_up_anothers():
    fake = Technocore()
    async with watching(fake.transport()) as rig:
        await started(rig, "a", "b")
        for room in "aba":
            fake.post(room)
            await asyncio.sleep(2)
        await asyncio.sleep(10)
    assert [after.time - before.time for before, after in pairwise(rig.notices)] == pytest.approx(
        [2, 8.4], abs=0.5
    )


@pytest.mark.parametrize("switch", [{"max_waiters": 0}, {"max_wait": 0}])
@any_version
@in_virtual_time
async def test_a_server_that_will_not_wait_is_not_hammered(version, switch):
    fake = Technocore(version, **switch)
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        await asyncio.sleep(100)
        fake.post("demo")
        await asyncio.sleep(20)
    assert rig.announced("one", "demo") == [1]
    assert len(fake.reads) <= 18


@in_virtual_time
async def test_a_replayed_reply_repeats_nothing_and_causes_no_burst_of_reads():
    fake = Technocore()
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        fake.max_wait = 0
        fake.read_faults.extend([altered(messages=fake.post_many("demo", 3), last_seq=3)] * 100)
        await asyncio.sleep(60)
    assert rig.announced("one", "demo") == [1, 2, 3]
    assert len(fake.reads) <= 12


@in_virtual_time
async def test_an_outage_is_retried_with_jittered_backoff_and_loses_nothing():
    fake = Technocore()
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        fake.down = True
        fake.post_many("demo", 3)
        await asyncio.sleep(600)
        assert "503" in rig.watcher.rooms["demo"].error
        pauses = [after.time - before.time for before, after in pairwise(fake.reads[2:])]
        fake.down = False
        await asyncio.sleep(80)
        assert rig.watcher.rooms["demo"].error is None
    assert pauses[:6] == sorted(pauses[:6])
    assert all(48 <= pause <= 72.1 for pause in pauses[7:])
    assert len({round(pause, 2) for pause in pauses[7:]}) > 1
    assert rig.announced("one", "demo") == [1, 2, 3]


@in_virtual_time
async def test_a_small_read_budget_is_never_overdrawn():
    fake = Technocore(rate_read=20)
    async with watching(fake.transport()) as rig:
        await started(rig, *"abcdefgh")
        await asyncio.sleep(600)
    assert fake.rate_limited == 0
    assert len(fake.reads) <= 8 + 11 * 10


@in_virtual_time
async def test_a_cold_backlog_is_one_notice_without_a_hole():
    fake = Technocore()
    fake.post("demo")
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        await rig.stop()
        fake.post_many("demo", 230)
        rig.start()
        await asyncio.sleep(30)
    assert [seqs(notice.news["demo"]) for notice in rig.notices] == [list(range(2, 232))]


@pytest.mark.parametrize(("faults", "gaps"), [(2, []), (6, [(2, 31, "unreachable")])])
@in_virtual_time
async def test_a_cut_export_is_retried_across_a_restart_but_not_for_ever(faults, gaps):
    fake = Technocore()
    fake.post("demo")
    fake.export_faults.extend([fail(502)] + [cut_short] * faults)
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        fake.post_many("demo", 230)
        await asyncio.sleep(1.5)
        assert rig.announced("one", "demo") == list(range(32, 232))
        await rig.stop()
        rig.start()
        await asyncio.sleep(200)
    assert rig.gaps("one", "demo") == gaps
    assert sorted(rig.announced("one", "demo")) == list(range(32 if gaps else 2, 232))


@in_virtual_time
async def test_an_old_server_that_recreates_a_room_is_detected():
    fake = Technocore(OLD)
    fake.post_many("demo", 6)
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        fake.reap("demo")
        await asyncio.sleep(330)
        fake.post_many("demo", 2)
        await asyncio.sleep(3)
    [notice] = rig.notices
    assert (notice.news["demo"].change, seqs(notice.news["demo"])) == ("restarted", [1, 2])


@in_virtual_time
async def test_a_gap_alone_can_wait_for_the_next_message():
    fake = Technocore()
    fake.post_many("demo", 6)
    async with watching(fake.transport(), wake_on_gap=False) as rig:
        await started(rig, "demo")
        fake.wipe()
        await asyncio.sleep(60)
        assert rig.notices == []
        fake.post("demo")
        await asyncio.sleep(3)
    assert rig.notices[0].news["demo"].change == "restarted"


@in_virtual_time
async def test_unfollowing_and_stopping_free_every_poll():
    fake = Technocore()
    async with watching(fake.transport()) as rig:
        await started(rig, "a", "b")
        rig.watcher.unfollow("one/a")
        await asyncio.sleep(0.6)
        assert fake.waiters == 1
    reads = len(fake.reads)
    await asyncio.sleep(60)
    assert (fake.waiters, len(fake.reads)) == (0, reads)


STEPS = st.one_of(
    st.tuples(st.just("post"), st.sampled_from([1, 1, 3, 8, 199, 200, 230])),
    st.tuples(st.just("wait"), st.sampled_from([0.1, 0.7, 3, 12])),
    st.tuples(st.just("trim"), st.sampled_from([0, 1, 5, 210])),
    st.tuples(st.just("reap"), st.booleans()),
    st.tuples(
        st.just("read_fault"),
        st.sampled_from([garble, fail(503), fail(429, retry_after="2"), altered(room="x")]),
    ),
    st.tuples(st.just("export_fault"), st.sampled_from([cut_short, fail(502)])),
    st.tuples(st.sampled_from(["restart", "wipe", "join"]), st.none()),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([OLD, NEW, NEWEST]), st.lists(STEPS, max_size=14))
def test_every_message_is_announced_once_or_named_in_a_gap(version, steps):
    virtual_time.run(play(Technocore(version), steps))


async def play(fake, steps):
    """A life is the room from one beginning of its numbering to the next."""
    fake.post("demo")
    async with watching(fake.transport()) as rig:
        await started(rig, "demo")
        starts, trimmed, renumbered = {"one": 1}, 0, False

        async def settle():
            """Check the present life. A server that forgets a life leaves no way to account for it later."""
            await asyncio.sleep(100)
            while fake.read_faults or rig.watcher.rooms["demo"].has_holes:
                await asyncio.sleep(100)
            await asyncio.sleep(100)
            room = fake.rooms["demo"]
            if not room.records:
                return
            for session, start in starts.items():
                reports = rig.reports[session, "demo"]
                gaps = [gap for report in reports for gap in report.news.gaps if gap.reason != "restarted"]
                told = Counter(seq for report in reports for seq in seqs(report.news))
                named = Counter(seq for gap in gaps for seq in range(gap.first, gap.last + 1))
                assert told + named == Counter(range(start + 1, room.last_seq + 1))
                assert all(gap.last <= trimmed for gap in gaps if gap.reason == "lost")

        for step, value in steps:
            room = fake.rooms["demo"]
            renumbers = step == "wipe" or (step == "reap" and (fake.version == OLD or not value))
            hides_anchor = step in ("trim", "reap") or (step == "post" and value > 8 and fake.version == OLD)
            if renumbered and hides_anchor:
                # No client can see a new life whose early messages went out of reach before it looked.
                fake.post("demo")
                await settle()
                renumbered = False
            if renumbers:
                await settle()
                rig.reports.clear()
                starts, trimmed, renumbered = dict.fromkeys(starts, 0), 0, True
                fake.down = True
                await asyncio.sleep(1)
                fake.wipe() if step == "wipe" else fake.reap("demo", keep_numbering=False)
                fake.down = False
            elif step == "post":
                fake.post_many("demo", value)
            elif step == "wait":
                await asyncio.sleep(value)
            elif step in ("trim", "reap"):
                fake.trim("demo", value) if step == "trim" else fake.reap("demo")
                trimmed = room.last_seq - len(room.records)
            elif step == "read_fault":
                fake.read_faults.append(value)
            elif step == "export_fault":
                fake.export_faults.append(value)
            elif step == "restart":
                await rig.stop()
                rig.start()
            elif step == "join" and "two" not in starts and room.records:
                rig.follow("two", "demo")
                while rig.cursors["two", "demo"] is None:
                    await asyncio.sleep(1)
                starts["two"] = room.last_seq
        fake.post("demo")
        await settle()
