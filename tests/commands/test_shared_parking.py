"""Two machines on one PostgreSQL log, under a clock that the test moves."""

import asyncio

from freezegun import freeze_time

from commands.home import Home
from tests.support.postgres import postgres, postgres_url  # noqa: F401
from tests.support.scenario import START, World


def test_acting_on_another_machines_parked_session_leaves_it_with_that_machine(
    postgres_url,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    monkeypatch.setenv("WAKELEDGER_DB", postgres_url)
    with freeze_time(START, real_asyncio=True) as clock, asyncio.Runner() as runner:
        east = World(Home(tmp_path / "east"), clock, runner)
        west = World(Home(tmp_path / "west"), clock, runner)
        try:
            east.session()
            east.jump(days=2)
            west.run(west.service.tick())
            assert west.runtime.state.sessions == {}

            west.act("grant", session="chat", tools=["read"])

            east.run(east.service.tick())
            assert east.runtime.state.sessions["chat"].node == east.runtime.node != west.runtime.node
            east.jump(days=400)
            assert [record.node for record in east.records("grant.expired")] == [east.runtime.node]
        finally:
            east.stop()
            west.stop()
