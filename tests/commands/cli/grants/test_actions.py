"""The verbs that act: under the service's lock, and through a running service."""

from io import StringIO
from types import SimpleNamespace

import pytest

from commands.cli.client import at_a_terminal
from tests.support.cli import json_lines, run
from tests.support.deployment import Deployment
from tests.support.scenario import standing_alarm
from tests.support.service import Client, serving


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr("commands.cli.grants.actions.require_terminal", lambda: None)


@pytest.fixture
def cli(world):
    """Runs a verb while the service is stopped."""

    def run_alone(*arguments, **options):
        world.stop()
        try:
            return run(*arguments, **options)
        finally:
            world.start()

    return run_alone


@pytest.fixture
def chat(world):
    """An hourly alarm has woken it once, and the call that it made waits as a1."""
    chat = standing_alarm(world, id="session-4f2a", every_seconds=3600)
    with chat.woken(hours=1) as turn:
        turn.call("bash", command="make deploy")
    return chat


def test_widening_needs_a_terminal_and_narrowing_does_not(world, chat, cli):
    position = world.runtime.state.position
    for widening in (
        ["grant", "--session", chat.id],
        ["grant", "--renew", "g1"],
        ["approve", "a1"],
        ["resume"],
    ):
        assert "needs a terminal" in cli(*widening, exits=2)
    assert world.runtime.state.position == position

    assert cli("ack") == "Marked as seen.\n"
    assert cli("revoke", "a1") == "Rejected bash “make deploy”.\n"
    assert cli("revoke", "--session", "4f2a") == "Revoked “check”.\n"
    assert [event.channel for event in world.events("message.seen")][-3:] == ["cli"] * 3


def test_on_windows_input_from_nul_is_no_terminal(monkeypatch):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("sys.stderr", StringIO())

    assert at_a_terminal("linux") and not at_a_terminal("win32")


def test_a_grant_is_given_as_typed_and_can_be_renewed_and_moved(world, cli, terminal):
    world.session("session-4f2a"), world.session("session-9c1d")

    given = cli("grant", "--session", "4f2a", "--tools", "read, bash", "--days", 0.5, "--wakes", 3)
    cli("grant", "--renew", "g1", "--wakes", 9)
    cli("grant", "--move", "g2", "--session", "9c1d")

    assert "tools: read, bash; 3 wakes in all" in given and "until 2026-10-05 20:00 UTC" in given
    assert [(g.session, g.wakes) for g in world.at().grants if g.state == "live"] == [("session-9c1d", 9)]


def test_the_commands_that_status_suggests_work(world, chat, cli, terminal):
    with chat.human_says("every day") as turn:
        turn.call("alarm_set", note="n", cron="@daily", tools=["coding"])
    shown = cli("status", exits=3)
    assert "`wakeledger approve a1`" in shown and "`wakeledger grant --confirm g2`" in shown

    cli("approve", "a1")
    cli("grant", "--confirm", "g2")

    assert [trigger.id for trigger in world.at().triggers if trigger.grant == "g2"] == ["t2"]
    with chat.woken() as turn:
        assert turn.call("bash", command="make deploy").ok


def test_a_pause_holds_even_an_approved_call_until_its_own_resume(world, chat, cli, terminal):
    cli("pause", "--session", "4f2a")

    assert "waits for a resume" in cli("approve", "a1")
    assert "were paused separately: session-4f2a" in cli("resume")
    assert chat.admit() is None
    cli("resume", "--session", "4f2a")
    assert "make deploy" in chat.admit().text


def test_alarms_are_listed_and_cancelled(chat, cli):
    assert "session-4f2a  t1  every 1 hour" in cli("alarm", "list", "--session", "4f2a")
    assert [each["id"] for each in json_lines("alarm", "list")] == ["t1"]

    cli("alarm", "cancel", "t1")

    assert cli("alarm", "list") == ""


def test_bad_input_is_named_and_appends_nothing(world, chat, cli, terminal):
    position = world.runtime.state.position
    for arguments, cause in {
        ("grant",): "Give --session",
        ("grant", "--session", "nobody"): "There is no session nobody",
        ("grant", "--session", "4f2a", "--quiet-hours", "night"): "quiet_hours",
        ("grant", "--confirm", "g9"): "no such proposal",
        ("grant", "--move", "g1"): "name the session",
        ("revoke",): "Give an id",
        ("approve", "a9"): "no such call",
        ("ack", "n9"): "no notice n9",
    }.items():
        assert cause in cli(*arguments, exits=2)
    assert world.runtime.state.position == position


def test_status_before_the_first_start_says_that_nothing_runs_and_makes_nothing(home):
    assert "The service is not running" in run("status", exits=3)
    assert json_lines("status", exits=3)[0]["health"]["service"] == "stopped"
    assert not home.path.exists()


def test_verbs_reach_a_running_service_and_stop_ends_it(tmp_path, monkeypatch, terminal):
    deployment = Deployment(tmp_path)
    monkeypatch.setenv("WAKELEDGER_HOME", str(deployment.home))
    with serving(deployment) as process:
        Client(deployment).hello().attach("chat")

        assert "Grant g1" in run("grant", "--session", "chat", "--days", 0.5)
        assert "days" in run("grant", "--session", "chat", "--days", "nan", exits=2)
        assert "cannot be sent" in run("revoke", "g\udcff", exits=2)
        assert "g1  chat  live" in run("status")
        run("stop")

        assert process.wait() == 0
    assert (deployment.home / "stopped").exists()
