"""The seeded simulation. `SEED=17 pytest tests/simulation -k promises` repeats one run."""

import asyncio
import os
import shutil

import pytest
from freezegun import freeze_time

from commands.decide.authority import Effect
from eventstore.events.sessions import Authority
from projections.folds.registry import evolve
from projections.folds.state import State
from tests.simulation.checker import Broken, Checker
from tests.simulation.simulator import Simulation
from tests.support.scenario import START

RARE_SEEDS = [604, 765, 833]  # They reach states that the first 200 do not.
SEEDS = range(3000) if os.environ.get("SOAK") else [*range(200), *RARE_SEEDS]
BATCHES = 4
STEPS = 120


def compare_with_replay(world):
    replayed = State()
    for record in world.runtime.log.read():
        evolve(replayed, record)
    if replayed != world.runtime.state:
        raise Broken("replay equals live state", f"they differ at {replayed.position}")


def simulate(home, seeds):
    with (
        freeze_time(START, real_asyncio=True, ignore=["_pytest.timing"]) as clock,
        asyncio.Runner() as runner,
    ):
        for seed in seeds:
            clock.move_to(START)
            simulation = Simulation(seed, home, clock, runner, compare_with_replay)
            try:
                simulation.run(STEPS)
                compare_with_replay(simulation.world)
                Checker(simulation.world.runtime.log).check()
                simulation.world.check_decisions()
            except Exception as error:
                error.add_note(f"SEED={seed}; its log is in {home.path}")
                raise
            finally:
                simulation.world.stop()
            shutil.rmtree(home.path)


@pytest.mark.soak
@pytest.mark.parametrize("batch", range(BATCHES))
def test_the_promises_hold_whatever_happens(home, batch):
    simulate(home, [int(os.environ["SEED"])] if "SEED" in os.environ else SEEDS[batch::BATCHES])


def any_pass(state, *_):
    return next((approval for approval in state.approvals.values() if approval.approved), None)


def evolve_with_a_slip(state, record):
    evolve(state, record)
    state.issued["x"] = 1


SABOTAGE = {
    "granted": ("projections.queries.wakes.grant_ended", lambda grant, now: None),
    "within budget": ("projections.folds.grants.Grant.wakes_left", property(lambda grant: 9)),
    "one fire per due time": ("commands.decide.upkeep.next_due_time", lambda schedule, now: now),
    "delivered once": ("projections.folds.triggers.Trigger.wait", lambda trigger, activity: None),
    "no reminder lost in silence": ("commands.decide.notices._failed_untouched", lambda *_: False),
    "no spend past a limit": ("commands.decide.limits.limits_met", lambda *_: iter(())),
    "no unattended turn under a pause": ("projections.queries.limits.is_unattended", lambda *_: False),
    "inside the grant": ("commands.decide.authority._report", lambda sender, *_: Effect(sender)),
    "one use per pass": ("commands.decide.gate.pending_for", any_pass),
    "the timer knows what falls due": ("commands.decide.agenda.Agenda.note", lambda agenda, moment: None),
    "replay equals live state": ("commands.dispatch.evolve", evolve_with_a_slip),
}


@pytest.mark.parametrize("promise", SABOTAGE)
def test_the_checker_notices_when_the_product_breaks_a_promise(home, monkeypatch, promise):
    monkeypatch.setattr(*SABOTAGE[promise])

    with pytest.raises(Broken) as broken:
        simulate(home, range(100))

    assert broken.value.promise == promise


def test_the_checker_notices_when_a_forgotten_job_gets_the_users_authority(home, monkeypatch):
    monkeypatch.setattr(Simulation, "job_floods", 1)
    monkeypatch.setattr("tests.simulation.simulator.TERMS", ["coding"])
    monkeypatch.setattr("commands.decide.authority._unknown", lambda state: Authority("human", 1))

    with pytest.raises(Broken, match="inside the grant"):
        simulate(home, range(100))
