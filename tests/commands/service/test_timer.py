"""The real timer and APScheduler, under a wall clock that is set while the monotonic one runs on."""

import asyncio
import time
from datetime import timedelta

import pytest

from commands.decide import upkeep
from commands.locales import choose_language_for
from commands.service.timer import Timer
from tests.support.scenario import standing_alarm


@pytest.fixture
def beat(world, monkeypatch):
    """`beat(n)` lets the watchdog beat n times."""
    monkeypatch.setattr("commands.service.timer.BEAT_SECONDS", 0.005)
    monkeypatch.setattr("commands.service.timer.time", Monotonic)
    beats = asyncio.Queue()

    async def start():
        timer = Timer(world.service.upkeep, world.runtime.now, lambda: beats.put(None))
        return asyncio.create_task(timer.run())

    async def wait(count):
        while not beats.empty():
            beats.get_nowait()
        for _ in range(count + 1):
            await beats.get()

    running = world.run(start())
    yield lambda count=3: world.run(wait(count))
    running.cancel()
    world.run(asyncio.wait([running]))


class Monotonic:
    """Stands still, so that every move of the frozen clock is a step."""

    monotonic_ns = staticmethod(lambda: 0)


def fires(world):
    return [event.count for event in world.events("trigger.fired")]


def test_after_the_clock_steps_back_alarms_fire_and_the_config_loads(world, beat):
    world.clock.tick(timedelta(hours=-1))
    standing_alarm(world, "read", after_seconds=600)
    world.configure("[wakes]\nper_day = 7")
    beat()
    assert (fires(world), world.runtime.policy.wakes.per_day) == ([], 7)

    world.clock.tick(timedelta(minutes=10))
    beat()
    assert fires(world) == [1]


def test_a_jump_of_a_year_is_one_fire(world, beat):
    standing_alarm(world, "read", every_seconds=86_400)
    beat()
    world.clock.tick(timedelta(days=365))
    beat()
    assert fires(world) == [365]


def test_an_idle_watchdog_looks_at_no_trigger(world, beat, monkeypatch):
    standing_alarm(world, "read", every_seconds=600)
    beat()
    looked_at = []
    monkeypatch.setattr(upkeep, "_firing", lambda trigger, agenda: looked_at.append(trigger))
    beat(10)
    assert looked_at == []


def test_apscheduler_rings_at_the_due_moment_without_the_watchdog(monkeypatch):
    monkeypatch.setattr("commands.service.timer.BEAT_SECONDS", 3600)

    def now():
        return time.time_ns() // 1000

    class DueSoon:
        outdated, next_due = False, now() + 300_000

        def __init__(self):
            self.done = asyncio.Future()

        async def attempt(self, chore=None):
            pass

        look_outside = attempt

        async def do_what_is_due(self):
            self.done.set_result(now() - self.next_due)
            self.next_due = None

    async def lateness():
        due = DueSoon()
        running = asyncio.create_task(Timer(due, now, None).run())
        try:
            return await asyncio.wait_for(due.done, 30)
        finally:
            running.cancel()

    assert asyncio.run(lateness()) >= 0


def test_a_trigger_that_raises_is_named_and_stops_no_other(world, monkeypatch):
    standing_alarm(world, "read", "broken", cron="*/10 * * * *")
    standing_alarm(world, "read", "sound", every_seconds=600)

    def lost_zone(*_):
        raise KeyError("no such zone")

    with monkeypatch.context() as patch:
        patch.setattr("projections.queries.schedules.CronSim", lost_zone)
        world.jump(minutes=10)
        assert [event.trigger for event in world.events("trigger.fired")] == ["t2"]
        assert "Trigger t1 cannot fire (KeyError('no such zone'))" in world.service.problems()[0]
    world.settle()
    assert (len(fires(world)), world.service.problems()) == (2, [])


@pytest.mark.parametrize(
    "toml",
    ["x = " + "[" * 2000 + "]" * 2000, "language = " + "{a=" * 2000, "[" + ".".join("a" * 2000) + "]"],
    ids=["arrays", "language", "tables"],
)
def test_a_config_that_is_nested_too_deeply_stops_no_alarm(world, toml):
    standing_alarm(world, "read", every_seconds=600)
    world.configure(toml)
    world.jump(minutes=10)
    (problem,) = world.service.problems()
    assert fires(world) == [1] and "The last good configuration stays in force" in problem
    choose_language_for(world.home)
    world.restart()


def test_a_long_backlog_is_worked_off_in_several_commits(world):
    for id in "abc":
        standing_alarm(world, "read", id, cron="*/5 * * * *")
    world.jump(days=1)
    assert fires(world) == [288] * 3
    assert len({record.batch for record in world.records("trigger.fired")}) == 3
