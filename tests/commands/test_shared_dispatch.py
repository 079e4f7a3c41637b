"""What a PostgreSQL server can do to the services that share its log."""

import asyncio
import threading

import pytest
from freezegun import freeze_time

from commands.home import Home
from eventstore.errors import LogError, Unreachable
from eventstore.verify import verify
from tests.support.logs import tamper
from tests.support.postgres import postgres, postgres_url  # noqa: F401
from tests.support.scenario import START, World


@pytest.fixture
def machine(postgres_url, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("WAKELEDGER_DB", postgres_url)
    started = []
    with freeze_time(START, real_asyncio=True) as clock, asyncio.Runner() as runner:

        def start(name):
            started.append(World(Home(tmp_path / name), clock, runner))
            return started[-1]

        yield start
        for world in started:
            world.stop()


@pytest.mark.parametrize("written_since", [0, 1, 3])
def test_a_service_whose_events_a_failover_lost_says_so_and_adds_nothing(machine, written_since):
    east, west = machine("east"), machine("west")
    kept = west.runtime.state.position
    east.session("lost")
    tamper(
        east.home.log_url, *(f"DELETE FROM {name} WHERE position > {kept}" for name in ("texts", "events"))
    )
    for number in range(written_since):
        west.session(f"other-{number}")

    with pytest.raises(LogError, match="restored or has failed over"):
        east.act("pause")
    east.run(east.service.tick())

    assert any("restored or has failed over" in problem for problem in east.service.problems())
    assert verify(west.runtime.log).fault is None and west.events("wakes.paused") == []
    east.restart()
    assert east.act("pause").text.startswith("Paused")


def test_commands_that_queued_behind_an_unreachable_server_fail_with_the_first(machine, monkeypatch):
    dispatcher = (east := machine("east")).runtime.dispatcher
    attempts, queued = [], threading.Event()

    def unreachable(batch):
        attempts.append(batch)
        queued.wait()
        raise Unreachable("no answer")

    async def two_in_a_row():
        first = asyncio.create_task(dispatcher.submit(print, None))
        while not attempts:
            await asyncio.sleep(0)
        second = asyncio.create_task(dispatcher.submit(print, None))
        await asyncio.sleep(0)
        queued.set()
        return await asyncio.gather(first, second, return_exceptions=True)

    with monkeypatch.context() as patch:
        patch.setattr(dispatcher, "_commit", unreachable)
        assert [str(error) for error in east.run(two_in_a_row())] == ["no answer"] * 2
    assert len(attempts) == 1
    east.run(east.service.tick())
    assert east.act("pause").text.startswith("Paused")
