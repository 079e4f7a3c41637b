"""Checkpoints around turns, `changes` and `undo`, through the service and its real worker processes."""

import asyncio
import os
import shlex
import subprocess

import psutil
import pytest

from commands.checkpoints import before
from commands.checkpoints.store import database, restoring
from commands.decide.base import Rejected, Said
from commands.decide.checkpoints import StartUndo, start_undo
from commands.hosts import protocol
from eventstore.events.checkpoints import UndoStarted
from projections.moments import BadMoment
from tests.support.cli import json_lines, run
from tests.support.projects import Project, commit_all, git
from tests.support.scenario import standing_alarm
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture
def project(world, tmp_path, monkeypatch):
    """A folder that the world's sessions are opened in. A slow machine must not make a checkpoint late."""
    monkeypatch.setattr(before, "HUMAN_WAIT_SECONDS", PATIENCE_SECONDS)
    monkeypatch.setattr("commands.cli.checkpoints.changes.at_a_terminal", lambda: True)
    project = Project(tmp_path, home=world.home.path)
    world.cwd = str(project.path)
    return project


def catch_up(world):
    """Run the service's background work until no finished turn or undo is left unrecorded."""

    async def until_done():
        background = asyncio.create_task(world.service.run_background())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while world.runtime.state.checkpoints.open or world.runtime.state.checkpoints.undos:
                await world.runtime.changed(1)
        background.cancel()
        await asyncio.wait([background])

    world.run(until_done())


def edits(session, project, files):
    with session.human_says("Edit it") as turn:
        assert turn.call("bash", command="make edits").ok
        project.write(files)
    catch_up(session.world)


def undo(world, **fields):
    return world.act("undo", **fields, confirm=world.act("undo", **fields).ids[0]).text


def without_service(world, *arguments, **options):
    world.stop()
    try:
        return run(*arguments, **options)
    finally:
        world.start()


def test_a_woken_turns_changes_are_shown_everywhere_and_undone_from_the_session(world, project, tmp_path):
    project.write({"app.py": "a = 1\n", ".env": "PIN=4711\n"})
    start = commit_all(project.path)
    chat = standing_alarm(world, "coding,outward", every_seconds=3600)
    with chat.woken(hours=1) as turn:
        assert turn.call("bash", command="git push origin work").ok
        project.write({"app.py": "a = 2\nb = 3\n", ".env": "PIN=4712\n", "<b>\x1b[2J\n.txt": ""})
        git(project.path, "switch", "-q", "-c", "work")
        commit_all(project.path, "Change a")
    catch_up(world)

    headline = "Files: 1 added, 2 changed · +3 -2 lines · 1 new commit · 2 git refs moved"
    listed, story = run("changes", "--patch"), run("replay")
    for text in (listed, story):
        assert headline in text and "changed app.py  +2 -1" in text and "Change a" in text
        assert "added   <b>\\x1b[2J\\n.txt" in text
    assert "-a = 1\n+a = 2\n" in listed and "471" not in listed.partition("--- a/.env")[2]
    run("replay", "--html", tmp_path / "report.html")
    assert "&lt;b&gt;" in (report := (tmp_path / "report.html").read_text()) and headline in report
    (changes,) = json_lines("changes")
    (scene,) = [each for each in json_lines("replay") if each["lead"] == "wake"]
    assert scene["summary"]["changes"] == [changes] == json_lines("changes", "--turn", scene["position"])

    preview = chat.slash("/wake undo").text
    assert "restore  app.py" in preview and "cannot be taken back:\n  bash “git push origin work”" in preview
    assert (project / "app.py").read_text() == "a = 2\nb = 3\n"
    assert chat.slash(preview.split("`")[-2]).text.startswith("Undone. Files: 2 changed, 1 removed")
    assert git(project.path, "branch", "--show-current") == "work"
    for line in preview.splitlines():
        if line.startswith("  git -C"):
            subprocess.run(shlex.split(line), check=True, env={"PATH": os.environ["PATH"]})
    assert git(project.path, "status", "--short", "--branch") == "## main"
    assert git(project.path, "rev-parse", "--all") == start

    (finished,) = world.records("undo.finished")
    assert "/wake undo confirm=" in run("why", finished.position)
    assert json_lines("changes")[0]["undone_by"] == [finished.cause]
    with chat.human_says("Go on") as told, chat.human_says("And on") as not_again:
        assert ["app.py" in text for text in told.added if "undo" in text] == [True]
        assert not any("undo" in text for text in not_again.added)


def test_only_a_turn_that_can_write_gets_a_checkpoint_and_only_one(world, project):
    chat = world.session()
    with chat.human_says("Look") as turn:
        turn.call("read", file_path="a")
        turn.call("alarm_list")
        assert not turn.call("bash", command="rm -rf ~").ok
    assert not world.home.checkpoints.exists()

    with chat.human_says("Work") as turn:
        turn.call("mcp__files__save")
        turn.call("write", file_path="a")
        with turn.spawn("child") as child:
            child.call("bash", command="make")
    with chat.human_says("Clean up") as turn:
        assert turn.call("bash", command="git reset --hard", human="yes").ok and turn.question
    catch_up(world)

    assert [each.session for each in world.records("checkpoint.taken")] == ["chat", "chat"]
    assert run("changes").startswith("No checkpoint shows a change.")


@pytest.mark.parametrize(("turns", "taken"), [("all", 2), ("unattended", 1), ("none", 0)])
def test_the_setting_chooses_the_turns(world, project, turns, taken):
    world.configure(f'checkpoints.turns = "{turns}"')
    world.settle()
    chat = standing_alarm(world, "coding", every_seconds=3600)
    edits(chat, project, {"a": "1"})
    with chat.woken(hours=1) as turn:
        turn.call("edit", file_path="a")
    catch_up(world)

    assert len(world.events("checkpoint.taken")) == taken


def test_a_turn_whose_checkpoint_is_late_goes_ahead_unprotected_and_is_never_restored_from(
    world, project, monkeypatch
):
    chat = world.session()
    edits(chat, project, {"a": "1"})
    with monkeypatch.context() as patch, database.opened(project.place), chat.human_says("Again") as turn:
        patch.setattr(before, "HUMAN_WAIT_SECONDS", 0.05)
        assert turn.call("bash", command="make").ok and turn.call("bash", command="make").ok
        project.write({"b": "1"})

    (missed,) = world.records("checkpoint.missed")
    assert "Unprotected: the checkpoint was not ready in time" in run("replay")
    with pytest.raises(Rejected, match=r"nothing to undo.*not ready in time"):
        world.act("undo", turn=missed.position)
    assert "These turns have no checkpoint" in undo(world)
    assert set(project.tree()) == {"b"}


def test_a_home_folder_and_an_outage_are_reported_with_the_reason(world, project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(project.path))
    edits(chat := world.session(), project, {"a": "1"})
    with chat.human_says("More"):
        call = protocol.ToolCall("key", "chat", "call", "bash", {"command": "make"}, world.cwd)
        world.send("late", protocol.LateCalls([protocol.LateCall(call, 1, True)]))

    assert [each["unprotected"] for each in json_lines("changes")] == ["broad", "outage"]
    assert "the project is a home folder" in run("changes")


def test_a_turn_lasts_until_its_subagents_end_and_a_jobs_writes_go_with_its_report(world, project):
    chat = standing_alarm(world, "coding", every_seconds=3600)
    with chat.woken(hours=1) as turn:
        child = turn.spawn("child")
        child.call("write", file_path="by-child")
        turn.start_job("job-1")
    with pytest.raises(Rejected, match="nothing to undo"):
        world.act("undo")
    project.write({"by-child": ""})
    child.end()
    catch_up(world)
    project.write({"by-job": ""})
    with chat.job_finishes("job-1"):
        pass
    catch_up(world)

    listed = json_lines("changes", "--session", "child")
    assert [[file["path"] for file in each["files"]] for each in listed] == [["by-child"], ["by-job"]]
    undo(world, **{"from": "2h ago"})
    assert project.tree() == {}


def test_undo_is_refused_while_a_turn_runs_there_and_overlapping_sessions_are_flagged(world, project):
    chat, other = world.session(), world.session("other")
    with other.human_says("Work") as turn:
        turn.call("bash", command="make")
        with chat.human_says("Work too") as second:
            second.call("bash", command="make")
            project.write({"a": "1"})
        with pytest.raises(Rejected, match="A turn of session other is running in that project"):
            world.act("undo")

    assert "may be the work of another session" in world.act("undo", session="chat").text


def test_the_command_asks_needs_a_terminal_and_works_without_the_service(world, project, monkeypatch):
    chat = world.session()
    edits(chat, project, {f"many/{n}": "x\n" for n in range(250)})
    made = project.tree()
    assert len(json_lines("changes")[0]["files"]) == 250

    assert "Nothing was done." in without_service(world, "undo", input="n\n", exits=1)
    assert project.tree() == made
    assert "nothing to undo" in without_service(world, "undo", "--from", "2030-01-01", "--yes", exits=2)
    done = without_service(world, "undo", "--from", "1h ago", input="y\n")
    assert project.tree() == {}
    assert "as they were already" in without_service(world, "undo", "--yes")
    without_service(world, *done.split("`")[-2].split()[1:], "--yes")
    assert project.tree() == made
    monkeypatch.setattr("commands.cli.checkpoints.changes.at_a_terminal", lambda: False)
    assert "needs a terminal" in run("undo", "--yes", exits=2)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"turn": 1}, "part of no turn"),
        ({"turn": 10**30}, "There is no position"),
        ({"from": "soon"}, "is not a moment"),
        ({"session": "nobody"}, "There is no session nobody"),
        ({"overwrite": ["../x"]}, "is not inside"),
        ({"overwrite": ["a", "b"]}, "those turns did not change b"),
        ({"confirm": "0123456789"}, "have changed since that preview"),
    ],
)
def test_a_bad_request_names_its_cause_and_changes_nothing(world, project, fields, complaint):
    edits(world.session(), project, {"a": "1"})

    with pytest.raises((Rejected, BadMoment), match=complaint):
        world.act("undo", **fields)
    assert set(project.tree()) == {"a"}


def test_the_slash_command_takes_quoted_values_and_a_position_as_it_is_shown(world, project):
    name, chat = "Ann's  notes.txt", world.session()
    project.write({name: "old"})
    edits(chat, project, {name: "by the agent"})
    project.write({name: "by the user"})
    (compared,) = world.events("checkpoint.compared")

    assert "cannot be merged" in chat.slash(f"/wake undo #{compared.turn}").text
    assert "does not take 'ago'" in chat.slash("/wake undo from=8h ago").text
    preview = chat.slash(f'/wake undo from="8h ago" overwrite="{name}"').text
    assert chat.slash(preview.split("`")[-2]).text.startswith("Undone.")
    assert (project / name).read_text() == "old"
    assert "To go further back" in chat.slash("/wake undo").text


def test_a_killed_worker_and_a_restart_in_mid_turn_or_mid_undo_lose_nothing(world, project):
    chat, strangers = world.session(), set(psutil.Process().children())
    with chat.human_says("Work") as turn:
        turn.call("bash", command="make")
        project.write({"a": "1"})
        world.restart()
        turn.call("bash", command="make")
    catch_up(world)
    for worker in set(psutil.Process().children()) - strangers:
        worker.kill()
        worker.wait()
    token = world.act("undo").ids[0]
    (compared,) = world.records("checkpoint.compared")

    # The service dies just after it has recorded the human's confirmation.
    restoring.prepare(project.place, [compared.event.checkpoint], (), token, "u", "chat", world.runtime.now())
    started = UndoStarted("u", compared.event.store, (compared.position,), ("chat",))
    world.run(world.runtime.submit(start_undo, StartUndo(Said("cli", "m", "undo"), started, world.cwd, ())))
    assert "is not finished" in without_service(world, "status", exits=3)
    catch_up(world)

    assert project.tree() == {} and world.at().health.problems == []
    assert world.events("undo.finished")[0].counts.removed == 1


def test_a_turn_whose_host_went_away_is_compared_and_can_be_undone(world, project):
    world.session().human_says("Work").call("bash", command="make")
    project.write({"a": "1"})
    world.send("goodbye", protocol.Goodbye("bridge"))

    undo(world)

    assert project.tree() == {}


def test_erase_reaches_the_store_and_backups_and_doctor_mention_it(world, project, tmp_path):
    secret, diary = os.urandom(24), os.urandom(24)
    edits(world.session(), project, {".env": secret, "diary": diary})
    assert "are not included" in run("backup", tmp_path / "copy.db")
    assert "are not included" in run("export", "-o", tmp_path / "copy.jsonl")
    assert secret not in (tmp_path / "copy.db").read_bytes()
    assert "of 2000 MB" in (advice := run("doctor", exits=3)) and "14 days. Projects copied: 1." in advice

    assert "erased: 1." in without_service(world, "erase", "--path", project / ".env")
    assert (secret in (held := project.place.file.read_bytes()), diary in held) == (False, True)
    assert "Checkpoints erased: 1." in world.act("erase", session="chat").text
    assert diary not in project.place.file.read_bytes()
    assert "diary" not in run("changes", "--patch")
    with pytest.raises(Rejected, match="the copies were erased"):
        world.act("undo")
