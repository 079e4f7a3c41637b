"""Live calls get the workspace's facts. The tests make the files, since no gated command is run."""

import os
import shutil
import time

import pytest
from click.testing import CliRunner

from commands.cli.gate.check import check
from commands.gate.evidence import screen_again
from commands.gate.shell import survey
from commands.hosts.dsh.tools import TOOLS
from tests.commands.gate.shell.test_workspace import make_shop


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SECONDS", 60)
    return make_shop(tmp_path)


@pytest.fixture(autouse=True)
def _at_home(world, tmp_path, monkeypatch):
    """The service learns the home folder when it starts."""
    monkeypatch.setenv("HOME", str(tmp_path))
    world.restart()


def put(path):
    """Write a file at the time of the scenario's clock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x")
    os.utime(path, (time.time(), time.time()))


def test_decisions_that_rest_on_facts_come_back_the_same_without_the_workspace(world, agent, project):
    agent.bash("mkdir stage")
    put(project / "stage/a.txt")
    allowed = ("git reset --hard", "rm -rf absent", "rm -rf stage", "python site.py", "rm -rf dist")
    stopped = ("rm -rf bin", "rm -rf build/", "git clean -fd")
    assert [agent.bash(command).outcome for command in allowed + stopped] == ["allow"] * 5 + ["deny"] * 3
    assert agent.bash("rm a.jpg", workdir="../Photos").rule == "delete-file"
    shutil.rmtree(project)

    for record in world.records("gate.decided"):
        text = world.runtime.log.text(record.position)
        again = screen_again(record.event, text, world.runtime.settings, TOOLS.get(record.event.tool))
        assert again == (record.event.screening, None)


def test_a_session_may_remove_or_overwrite_what_it_made_and_another_may_not(world, agents, agent, project):
    agent.bash("mkdir -p stage/deep && echo A=1 > .env && sqlite3 trial.db 'create table a (b)'")
    agent.call("write", file_path=str(project / "run.log"), content="x")
    for name in ("stage/deep/a.txt", ".env", "trial.db", "run.log"):
        put(project / name)
    commands = (
        "rm -rf stage",
        "echo A=2 > .env",
        "rm .env trial.db",
        ": > run.log",
        "sqlite3 trial.db 'drop table a'",
    )
    assert {agent.bash(command).outcome for command in commands} == {"allow"}
    other = agents("other")
    assert {other.bash(command).outcome for command in commands} == {"deny"}


def test_a_clone_and_a_database_that_a_program_was_given_are_the_sessions_too(agent, project):
    agent.bash("git clone https://a.example/theme.git && python seed.py demo.db")
    put(project / "theme/a.css")
    put(project / "demo.db")
    assert agent.bash("rm -rf theme demo.db").outcome == "allow"


def test_touching_what_was_there_already_does_not_make_it_the_sessions(agent, project):
    put(project / "notes/a.txt")
    put(project / ".env")
    agent.bash("mkdir -p notes && echo B=1 >> .env")
    assert [agent.bash(command).outcome for command in ("rm -rf notes", "rm .env")] == ["deny", "deny"]


def test_a_folder_is_no_longer_scratch_once_the_users_files_are_in_it(world, agent, project):
    agent.bash("mkdir moved older later kept")
    for folder in ("moved", "older", "later", "kept"):
        put(project / folder / "own.txt")
    agent.bash("mv README.md moved/")
    os.utime(project / "older/own.txt", (1, 1))
    agent.turn.end()
    world.jump(seconds=5)
    put(project / "later/theirs.txt")
    world.jump(seconds=5)
    agent.turn = world.session("chat").human_says("clean up")
    outcomes = [agent.bash(f"rm -rf {folder}").outcome for folder in ("moved", "older", "later", "kept")]
    assert outcomes == ["deny", "deny", "deny", "allow"]


def test_a_denial_does_not_forbid_the_safer_way_that_it_offers(agent):
    agent.bash("rm -rf src")
    told = str(agent.reply)
    assert "Move the folder aside" in told and "You may take the safer way" in told
    assert "work around" not in told


def test_check_is_lenient_only_when_told_to_look_on_disk(project):
    def status(*words):
        return CliRunner().invoke(check, ["--no-judge", "--cwd", str(project), *words]).exit_code

    assert [status("git reset --hard"), status("--on-disk", "git reset --hard")] == [3, 0]
    assert [status("rm -rf bin"), status("--on-disk", "rm -rf bin")] == [3, 3]
