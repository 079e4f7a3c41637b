"""The read routes of a real service, on the demo's night."""

import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import msgspec
import psutil
import pytest

from projections.api.workers import MAX_QUEUED_READS
from projections.history import state_at
from tests.support.morning import client_of, morning
from tests.support.service import Client
from tests.support.waiting import until

LISTS = ["sessions", "grants", "triggers", "notices", "approvals"]


def get(api, route, **query):
    return api.get(f"/v1/{route}", params=query).raise_for_status().json()


def every_item(api, route, **query):
    page = get(api, route, **query)
    items, position = page["items"], page["position"]
    while page["next"]:
        page = get(api, route, **query | {"at": position, "cursor": page["next"]})
        items += page["items"]
    return items


def streamed(response, count):
    lines = (line for line in response.iter_lines() if line.startswith("data: "))
    return [json.loads(line.removeprefix("data: ")) for line in islice(lines, count)]


def workers_of(deployment):
    children = deployment.service().children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


@pytest.fixture
def force_push(api):
    calls = every_item(api, "events", type="gate.decided", session="checkout")
    return next(call for call in calls if call["body"]["outcome"] == "deny")


@pytest.mark.parametrize(
    "route", ["status", *LISTS, "taint", "ledger", "events", "timeline", "memory", "why/5", "why"]
)
def test_every_route_takes_a_moment_and_says_which_position_it_reflects(api, route):
    assert get(api, route, at=100, session="checkout")["position"] == 100


def test_the_status_of_a_past_moment_is_the_one_that_history_gives(api, deployment, force_push):
    then = get(api, "status", at=force_push["position"])

    expected = json.loads(msgspec.json.encode(state_at(deployment.home / "log.db", force_push["position"])))
    assert then | {"time_zone": ""} == expected | {"time_zone": ""}
    assert get(api, "status", at=force_push["time"])["position"] == force_push["position"]
    assert get(api, "status", at="30 days ago")["sessions"] == []
    assert get(api, "status")["health"]["service"] == "running"


@pytest.mark.parametrize("name", LISTS)
def test_the_pages_of_a_list_add_up_to_the_status(api, name):
    whole = get(api, "status", at=260)[name]

    assert len(whole) > 0
    assert every_item(api, name, at=260, limit=2) == whole


@pytest.mark.parametrize(
    "filters",
    [{}, {"type": ["wake.admitted", "wake.refused"]}, {"session": "support", "type": ["turn.ended"]}],
)
def test_events_page_both_ways_with_none_lost_or_repeated(api, deployment, filters):
    expected = [
        record.position
        for record in deployment.records()[:250]
        if record.event.type in filters.get("type", [record.event.type])
        and record.session == filters.get("session", record.session)
    ]

    def positions(order):
        events = every_item(api, "events", at=250, limit=len(expected) // 3, order=order, **filters)
        return [event["position"] for event in events]

    assert positions("oldest") == expected
    assert positions("newest") == expected[::-1]


def test_why_reaches_the_humans_words_and_knows_nothing_of_a_moments_future(api, force_push):
    explained = get(api, f"why/{force_push['position']}")
    delivered = explained["causes"][-1]["position"]

    assert explained["causes"][0]["text"]["text"].startswith("Watch CI tonight")
    assert force_push in get(api, f"why/{delivered}")["followed"]
    assert get(api, f"why/{delivered}", at=delivered)["followed"] == []


def test_turns_come_with_their_state_reply_and_cost(api):
    turns = every_item(api, "turns", limit=7)

    (failed,) = (turn for turn in turns if turn["state"] == "failed" and turn["claim"] == "done")
    assert "timeout" in failed["reply"] and failed["usd"] > 0
    assert get(api, f"why/{failed['opened']}")["turn"]["headline"] == failed["headline"]
    assert len({turn["position"] for turn in turns}) == len(turns) > 20


def test_taint_and_approvals_tell_that_untrusted_text_opened_the_turn(api):
    taints = {each["session"]: each["taint"] for each in get(api, "taint")["items"]}
    approvals = {each["session"]: each["led"] for each in get(api, "approvals")["items"]}

    assert (taints["support"], taints["companion"], taints["release"]) == ("led", "exposed", "clean")
    assert approvals == {"support": True, "release": False}


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("status?at=teatime", "'teatime' is not a moment"),
        ("status?at=99999", "There is no position 99999"),
        ("timeline?at=0001-01-02", "at: give a time between"),
        ("events?type=wake.admited", "no event type 'wake.admited'"),
        ("events?limit=201", "limit"),
        *(
            (f"{route}?session=nobody", "There is no session nobody")
            for route in ("why", "status", "grants", "taint", "events")
        ),
        ("stream?after=99999", "There is no position 99999"),
    ],
)
def test_a_bad_request_names_its_fault(api, path, named):
    response = api.get(f"/v1/{path}")

    assert response.status_code == 400
    assert named in response.json()["error"]


def test_a_part_of_a_sessions_id_will_do(api):
    assert [each["id"] for each in get(api, "status", session="supp")["sessions"]] == ["support"]


def test_an_action_without_a_body_asks_for_one(api):
    response = api.post("/v1/actions/pause")

    assert (response.status_code, "must be a JSON object" in response.text) == (400, True)


def test_the_stream_resumes_from_a_position_and_then_follows_the_log(api, deployment):
    head = get(api, "status")["position"]
    with api.stream("GET", "/v1/stream?after=0", headers={"Last-Event-ID": "7"}) as response:
        assert [event["position"] for event in streamed(response, head - 7)] == list(range(8, head + 1))

    with api.stream("GET", "/v1/stream") as response:
        Client(deployment).act("pause", session="release")
        lines = (line for line in response.iter_lines() if '"wakes.paused"' in line)
        assert '"session":"release"' in next(lines)


def test_the_gate_answers_while_reads_are_stuck_and_too_many_are_refused(api, deployment):
    bridge = Client(deployment).hello()
    bridge.open_turn("urgent")
    with ThreadPoolExecutor(MAX_QUEUED_READS + 1) as threads:
        until(
            lambda: list(threads.map(api.get, ["/v1/status"] * 4)) and workers_of(deployment)[1:], "workers"
        )
        workers = workers_of(deployment)
        try:
            for worker in workers:
                worker.suspend()
            reads = [threads.submit(api.get, "/v1/status?at=9") for _ in range(MAX_QUEUED_READS + 1)]
            refused = next(as_completed(reads)).result()

            assert bridge.call("gate", "urgent", "read", file_path="a.txt") == {"ok": True}
        finally:
            for worker in workers:
                worker.resume()

    assert (refused.status_code, f"{MAX_QUEUED_READS} reads" in refused.text) == (429, True)
    assert sum(read.result().status_code == 200 for read in reads) == MAX_QUEUED_READS


def test_a_worker_that_dies_is_replaced_and_none_outlives_a_killed_service(tmp_path_factory):
    with morning(tmp_path_factory) as deployment, client_of(deployment) as api:
        get(api, "status")
        workers_of(deployment)[0].kill()
        until(lambda: api.get("/v1/status").status_code == 200, "a new worker")
        workers = workers_of(deployment)

    def running(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert workers
    until(lambda: not any(map(running, workers)), "the workers to end")
