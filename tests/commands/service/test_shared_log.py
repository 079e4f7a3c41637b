"""Two real services, each with its own home, on one PostgreSQL log."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import text

from eventstore.log import open_log
from eventstore.verify import verify
from eventstore.writer import open_writer
from projections.folding import fold
from tests.support.deployment import Deployment
from tests.support.postgres import postgres  # noqa: F401
from tests.support.service import Client, Refused, serving
from tests.support.waiting import until

WAKES = 3


@pytest.fixture(scope="module")
def fleet(postgres, tmp_path_factory):  # noqa: F811
    url, folder = postgres.new_url(), tmp_path_factory.mktemp("fleet")
    machines = [
        Deployment(folder / "east", {"gate.always_ask": ["glob"]}),
        Deployment(folder / "west", {"gate.always_ask": ["grep"]}),
    ]
    with ExitStack() as stack:
        for machine in machines:
            machine.env["WAKELEDGER_DB"] = url
            stack.enter_context(serving(machine))
            Client(machine).hello()
        log = stack.enter_context(open_log(url))
        yield *machines, log
        assert verify(log).fault is None


def test_racing_for_the_same_wakes_overspends_nothing_and_fires_nothing_twice(fleet):
    east, west, log = fleet
    client = Client(east)
    client.open_turn("raced")
    proposal = client.call("tool", "raced", "alarm_set", note="go", every_seconds=1, wakes=WAKES)
    client.end_turn("raced")
    (grant,) = Client(west).act("confirm", grant=next(iter(fold(log).proposals)))["ids"][:1]
    assert proposal["ok"]

    def events(type):
        return [record.event for record in log.read(session="raced", types=[type])]

    def spent():
        return any("budget_exhausted" in event.reasons for event in events("wake.refused"))

    def race(machine):
        """Keep the log busy, and ask for the session's wakes all the while."""
        client, own, calls, taken = Client(machine), f"busy-{machine.root.name}", 0, set()
        client.open_turn(own)
        while not spent():
            calls += client.call("gate", own, "read", file_path="x")["ok"]
            notice = client.host("wake", session="raced")["notice"]
            if notice and machine is east:
                taken.add(notice["id"])
                assert client.open_turn(
                    "raced", notice["text"], notice["id"], "plugin:wakeledger", len(taken) + 1
                )
                client.end_turn("raced", len(taken) + 1)
        return own, calls

    with ThreadPoolExecutor() as pool:
        calls = dict(pool.map(race, [east, west]))

    assert [event.grants for event in events("wake.admitted")] == [(grant,)] * WAKES
    assert len(events("notice.delivered")) == WAKES
    slots = [event.due for event in events("trigger.fired")]
    assert slots == sorted(set(slots))
    assert Counter(r.session for r in log.read(types=["gate.decided"]) if r.session in calls) == calls


def sessions_of(machine):
    return {session["id"]: session["node"] for session in Client(machine).request("/v1/status")["sessions"]}


def test_each_keeps_its_own_policy_and_shows_both_machines(fleet):
    *machines, _ = fleet
    allowed = []
    for machine in machines:
        client, session = Client(machine), f"own-{machine.root.name}"
        client.open_turn(session)
        allowed += [
            tool for tool in ("glob", "grep") if client.call("gate", session, tool, pattern="x")["ok"]
        ]
    assert allowed == ["grep", "glob"]
    shown = until(lambda: "own-west" in (seen := sessions_of(machines[0])) and seen, "the other's session")
    assert shown["own-east"] != shown["own-west"]


def test_both_outlive_a_restart_of_the_database(fleet, postgres):  # noqa: F811
    *machines, log = fleet
    clients = {f"survivor-{machine.root.name}": Client(machine) for machine in machines}
    for session, client in clients.items():
        client.open_turn(session)

    postgres.stop()
    try:
        for session, client in clients.items():
            with pytest.raises(Refused, match=r"503.*the log at postgresql://"):
                client.call("gate", session, "read", session)
            until(client.problems, "status to say so")
    finally:
        postgres.start()

    for session, client in clients.items():
        assert client.call("gate", session, "read", session)["ok"]
        until(lambda client=client: not client.problems(), "status to clear")
        assert len(list(log.read(session=session, types=["gate.decided"]))) == 1


def test_a_frozen_database_fails_calls_in_time_and_leaves_the_service_answering(fleet, postgres):  # noqa: F811
    east, _, log = fleet
    client = Client(east)
    client.open_turn("frozen")
    with postgres.frozen(), ThreadPoolExecutor() as pool:
        call = pool.submit(client.call, "gate", "frozen", "read", "frozen")
        assert Client(east).request("/healthz")["pid"]
        with pytest.raises(Refused, match=r"503.*the log at postgresql://"):
            call.result()
        until(lambda: Client(east).problems(), "status to say so")
    until(lambda: not client.problems(), "status to clear")
    assert client.call("gate", "frozen", "read", "frozen")["ok"]
    assert len(list(log.read(session="frozen", types=["gate.decided"]))) == 1


def test_waiting_for_another_machines_turn_does_not_hold_up_the_loop(fleet):
    east, _, _ = fleet
    client, url = Client(east), east.env["WAKELEDGER_DB"]
    client.open_turn("waiting")
    waiters = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with ThreadPoolExecutor() as pool, open_writer(url) as stalled, stalled.turn():

        def others_wait():
            return stalled.database.query(text(waiters))

        call = pool.submit(client.call, "gate", "waiting", "read", file_path="x")
        until(others_wait, "the gate to wait for its turn")
        assert Client(east).request("/healthz")["pid"] and not call.done()
        assert call.result()["ok"]  # The server takes the turn from a machine that stays silent.
