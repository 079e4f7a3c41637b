"""The views of the past must agree with the log, even on the simulation's random histories."""

import asyncio

import pytest
from freezegun import freeze_time

from projections.folding import fold
from projections.folds.state import State
from projections.views.grants.ledger import ledger, whole_ledger
from projections.views.replay.report import Wordless, report
from projections.views.replay.story import Story
from projections.views.replay.why import why
from projections.views.triggers.why_not import why_not
from tests.simulation.simulator import Simulation
from tests.support.scenario import START


@pytest.fixture(params=[11, 20, 38])
def log(request, home):
    with freeze_time(START, real_asyncio=True, ignore=["_pytest"]) as clock, asyncio.Runner() as runner:
        simulation = Simulation(request.param, home, clock, runner, lambda world: None)
        simulation.run(120)
        yield simulation.world.runtime.log
        simulation.world.stop()


def test_the_views_agree_with_the_log(log):
    records, state = list(log.read()), fold(log)
    calls = sum(record.event.type == "gate.decided" for record in records)

    story = Story(log, State(), "UTC")
    scenes = list(story.scenes(records))
    told = [line.type for scene in scenes for line in scene.lines].count("gate.decided")
    assert told + sum(scene.routine_calls.total() for scene in scenes) == calls

    recent = ledger(log, state, state.time)
    assert {row.grant: row.wakes for row in recent.grants if row.grant in state.grants} == {
        id: grant.spent for id, grant in state.grants.items()
    }
    assert whole_ledger(log, records, state.time).days[-len(recent.days) :] == recent.days

    for record in records[::5]:
        explained = why(log, record.position, "UTC")
        order = [each.position for each in (*explained.causes, explained.event, *explained.followed)]
        assert len(order) == len(set(order))
        assert order == sorted(order) or record.event.type == "turn.started"  # Its opener is reported later.
        if record.session:
            assert why_not(log, fold(log, record.position), record.time, record.session, "UTC").answer

    wordless = Wordless(log.database)
    page = "".join(report(Story(wordless, fold(log, len(records) // 2), "UTC"), records[len(records) // 2 :]))
    words = [text.get("text") for text in log.texts(range(1, len(records) + 1)).values()]
    assert not [each for each in words if each and f"“{each}" in page]
