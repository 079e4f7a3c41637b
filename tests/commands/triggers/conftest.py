import pytest

from tests.support.technocore import Technocore
from tests.support.technocore_world import live_world


@pytest.fixture
def server():
    return Technocore()


@pytest.fixture
def world(home, server, monkeypatch):
    with live_world(home, server.transport()) as world:
        monkeypatch.setattr("commands.dispatch.evolve", world.evolve_and_remember)
        yield world
        assert [problem for problem in world.service.problems() if problem.startswith("Background")] == []
        world.check_history()


@pytest.fixture
def chat(world):
    return world.session()
