"""Checks wait on the system, so time is real here."""

import subprocess
import sys

import pytest

from tests.commands.triggers.checks.steps import configure
from tests.support.checks import serving_page
from tests.support.technocore_world import live_world


@pytest.fixture
def world(home, server, monkeypatch):
    monkeypatch.setattr("commands.triggers.checks.REVIEW_SECONDS", 0.02)
    with live_world(home, server.transport(), loop_factory=None) as world:
        monkeypatch.setattr("commands.dispatch.evolve", world.evolve_and_remember)
        configure(world)
        yield world
        assert [problem for problem in world.service.problems() if problem.startswith("Background")] == []
        world.check_history()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "status").write_text("build: running\nlint: ok\n")
    return folder


@pytest.fixture
def page():
    with serving_page() as page:
        yield page


@pytest.fixture
def process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()
