"""What the machine can do to a running service."""

import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from uuid import uuid4

import pytest

from commands.service.assembly import RESTART_SECONDS
from eventstore.log import open_log
from eventstore.urls import file_url
from eventstore.verify import verify
from tests.support.deployment import Deployment
from tests.support.disk import full_disk
from tests.support.logs import read_only
from tests.support.service import Client, Refused, serving_forked
from tests.support.waiting import until

KILLS = 200 if os.environ.get("SOAK") else 6
SESSIONS = [f"session-{number}" for number in range(8)]


@pytest.fixture
def deployment(tmp_path):
    with Deployment(tmp_path) as made:
        yield made


def gate(client, session, key):
    return client.call("gate", session, "read", key, file_path=key)


@pytest.mark.soak
def test_kill_9_under_load_loses_no_acknowledged_call_and_repeats_none(deployment):
    acknowledged = {session: [] for session in SESSIONS}
    unanswered = {}

    def call_until_killed(session):
        client = Client(deployment)
        with suppress(OSError, HTTPException):
            while True:  # As the bridge does, it first retries the call that was cut off.
                key = unanswered.setdefault(session, uuid4().hex)
                assert gate(client, session, key)["ok"]
                acknowledged[session].append(unanswered.pop(session))

    for kill in range(KILLS):
        with ThreadPoolExecutor(len(SESSIONS)) as pool, serving_forked(deployment):
            client = Client(deployment).hello()
            for session in SESSIONS if kill == 0 else []:
                client.open_turn(session)
            enough = len(acknowledged[SESSIONS[0]]) + 2
            callers = pool.map(call_until_killed, SESSIONS)
            until(lambda enough=enough: len(acknowledged[SESSIONS[0]]) > enough, "some calls")
            time.sleep(random.uniform(0, 0.1))
        list(callers)

    with open_log(file_url(deployment.home / "log.db")) as log:
        assert verify(log).fault is None
        for session, keys in acknowledged.items():
            recorded = [record.event.call_id for record in log.read(session=session, types=["gate.decided"])]
            assert recorded in (keys, [*keys, unanswered[session]])


def wal_bytes(deployment):
    return (deployment.home / "log.db-wal").stat().st_size


def test_a_disk_that_takes_no_more_is_loud_until_it_does(deployment):
    with serving_forked(deployment) as process:
        client = Client(deployment).hello()
        client.open_turn("chat")
        with full_disk(process.pid, wal_bytes(deployment)):
            with pytest.raises(Refused, match=r"503.*Cannot write to the log.*Check that the disk has space"):
                gate(client, "chat", "refused")
            assert "Cannot write to the log" in deployment.run("status", exits=3)

        assert gate(client, "chat", "accepted")["ok"]
        until(lambda: not client.problems(), "the problem to go")
    assert [event.call_id for event in deployment.events("gate.decided")] == ["accepted"]


def test_a_check_that_met_a_full_disk_names_it_and_fires_as_soon_as_there_is_room(deployment, tmp_path):
    (file := tmp_path / "train.log").touch()
    with serving_forked(deployment) as process:
        client = Client(deployment).hello()
        client.open_turn("chat")
        deployment.run("watch", "files", file, "--match", "ERROR", "--session", "chat", typed="")
        with full_disk(process.pid, wal_bytes(deployment)):
            file.write_text("ERROR\n")
            told = "Background work failed and will start again: Cannot write to the log"
            until(lambda: any(each.startswith(told) for each in client.problems()), "the check to fail")

        assert gate(client, "chat", "accepted")["ok"]
        until(lambda: not client.problems(), "the check to start again", seconds=RESTART_SECONDS / 2)
        deployment.wait_for("check.fired")


def test_a_read_only_home_is_named_and_can_still_be_read(deployment):
    deployment.run("pause")
    with read_only(deployment.home) as prefix:
        deployment.program = [*prefix, *deployment.program]
        refusal = deployment.run("serve", exits=1)
        assert "intact" in deployment.run("verify")
    assert f"Cannot write to {deployment.home}: Permission denied" in refusal


def test_a_second_service_is_turned_away_and_the_first_goes_on(deployment, tmp_path):
    with serving_forked(deployment), Deployment(tmp_path / "other") as other:
        assert "running already" in deployment.run("serve", exits=1)
        other.env["WAKELEDGER_DB"] = file_url(deployment.home / "log.db")
        assert "Another wakeledger is writing to the log" in other.run("serve", exits=1)
        assert Client(deployment).hello().open_turn("chat")


def test_a_port_in_use_is_named(deployment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} cannot be used" in deployment.run("serve", "--port", port, exits=1)
