"""A real service that is suspended, or whose log is harmed, never reports that all is well."""

import os
import signal

import pytest
from click.testing import CliRunner

from commands.cli import main
from tests.support.damage import overwrite_page, replace_first
from tests.support.deployment import Deployment
from tests.support.programs import missing
from tests.support.service import Client, Refused, serving, serving_forked
from tests.support.waiting import PATIENCE_SECONDS, until


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path) as made:
        yield made


def in_a_turn(deployment):
    client = Client(deployment).hello()
    client.open_turn("chat")
    return client


def run(deployment, *arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), env=deployment.env)


def test_a_suspended_service_is_not_called_stopped_and_serves_nobody_when_it_resumes(deployment, monkeypatch):
    if not hasattr(signal, "SIGSTOP"):
        missing("this system has no SIGSTOP")
    monkeypatch.setattr("commands.cli.client.HEALTH_SECONDS", 0.2)
    monkeypatch.setattr("commands.cli.service.serving.STOP_SECONDS", 0.2)
    with serving_forked(deployment) as process:
        client = in_a_turn(deployment)
        os.kill(process.pid, signal.SIGSTOP)
        stop, status = run(deployment, "stop"), run(deployment, "status")
        assert (stop.exit_code, stop.stdout) == (1, "") and "still running" in stop.stderr
        assert status.exit_code == 3 and "is running, but does not answer" in status.stdout

        os.kill(process.pid, signal.SIGCONT)
        with pytest.raises((Refused, ConnectionError)):
            client.call("gate", "chat", "bash", command="ls")
        process.join(PATIENCE_SECONDS)
        assert process.exitcode == 0
    assert deployment.events("gate.decided") == []
    assert run(deployment, "stop").stdout.startswith("Stopped")


def test_a_log_that_is_emptied_takes_no_calls_and_is_not_replaced_in_silence(deployment):
    with serving_forked(deployment):
        client = in_a_turn(deployment)
        os.truncate(deployment.home / "log.db", 0)
        assert "was cut short" in client.problems()[0]
        with pytest.raises(Refused, match="503"):
            client.call("gate", "chat", "read", file_path="x")
    assert "was emptied" in run(deployment, "pause").stderr

    for name in ("log.db", "log.db-wal", "log.db-shm"):
        (deployment.home / name).unlink()
    refusals = [run(deployment, verb).output for verb in ("pause", "status", "doctor", "verify")]
    for refusal in (*refusals, deployment.run("serve", exits=1)):
        assert "missing or empty" in refusal and "--new-log" in refusal
    assert not (deployment.home / "log.db").exists()
    with serving(deployment, "--new-log"):
        assert in_a_turn(deployment).call("gate", "chat", "read", file_path="x")["ok"]


def test_the_service_heals_a_disposable_table_and_reports_other_damage(deployment, tmp_path):
    log = deployment.home / "log.db"
    assert run(deployment, "pause").exit_code == 0
    for table in ("snapshots", "answers", "spans"):
        overwrite_page(log, table)
    verdict = run(deployment, "verify")
    assert verdict.exit_code == 3 and "a table that only saves time is damaged" in verdict.stdout

    with serving_forked(deployment):
        client = in_a_turn(deployment)
        assert client.call("gate", "chat", "read", file_path="x")["ok"]
        until(lambda: "intact" in run(deployment, "verify").stdout, "every table to be rebuilt")
        assert client.problems() == []
    run(deployment, "resume")  # A clean close moves every page out of the WAL.

    with serving_forked(deployment):
        overwrite_page(log, "events_by_cause")
        problems = until(lambda: Client(deployment).problems(), "the damage to show")
        assert "wakeledger salvage" in problems[0]
    assert run(deployment, "verify").exit_code == 1
    assert "It lacks whatever came later" in run(deployment, "salvage", tmp_path / "sound.db").stdout
    assert "intact" in run(deployment, "verify", "--db", tmp_path / "sound.db").stdout


def test_damage_to_an_outdated_page_of_the_wal_loses_no_call_in_a_crash(deployment):
    wal = deployment.home / "log.db-wal"
    with serving_forked(deployment):
        client = in_a_turn(deployment)
        for name in ("first-file", "second-file", "third-file"):
            assert client.call("gate", "chat", "read", file_path=name)["ok"]
        replace_first(wal, "first-file", "wrong-file")
        until(lambda: wal.stat().st_size == 0, "the WAL to be emptied into the file")
        assert client.problems() == []
    assert "intact" in run(deployment, "verify").stdout
    assert len(deployment.events("gate.decided")) == 3


def test_a_changed_byte_inside_an_event_is_noticed_under_the_service(deployment):
    assert run(deployment, "pause").exit_code == 0
    with serving_forked(deployment):
        client = in_a_turn(deployment)
        client.act("erase", session="chat")  # Erasing moves every page out of the WAL.
        replace_first(deployment.home / "log.db", '"time_zone"', '"time_zonk"')
        assert "is damaged" in until(client.problems, "the damage to show")[0]
        with pytest.raises(Refused, match="503"):
            client.call("gate", "chat", "read", file_path="x")
