"""`wakeledger demo`, as a newcomer runs it."""

import re
import subprocess

import httpx
import pytest

from commands.config.reading import read_settings
from commands.demo.stage import ScratchHome, Stage
from eventstore.events.base import HOUR, MINUTE
from eventstore.log import open_log
from eventstore.urls import file_url
from projections.history import state_at
from projections.queries.schedules import to_datetime
from tests.support.deployment import Deployment
from tests.support.waiting import PATIENCE_SECONDS, until


def test_the_night_is_eventful_and_leaves_the_users_own_log_alone(tmp_path):
    deployment, kept = Deployment(tmp_path), tmp_path / "night.db"
    deployment.env["WAKELEDGER_DB"] = file_url(tmp_path / "mine.db")

    assert "simulated" in deployment.run("demo", "--db", kept, "--no-serve")

    with open_log(file_url(kept)) as log:
        stopped = [each.event for each in log.read(types=["gate.decided"]) if each.event.outcome != "allow"]
        refused = [each.event.reasons for each in log.read(types=["wake.refused"])]
    assert [each.rule for each in stopped] == [
        "remote-code-exec",
        "signing_while_led",
        "git-force-push",
        "outside_grant",
    ]
    assert refused == [("budget_exhausted",)]
    morning = state_at(kept)
    assert [each.tool for each in morning.approvals] == ["bash", "write"]
    assert [each.state for each in morning.grants].count("proposed") == 1
    ends = {each.headline: each for each in morning.turns if each.claim}
    fix = ends["Done: says done; 1 call failed on the way"]
    failure = ends["Failed: says done; its last command failed (exit code 1)"]
    assert "pushed" in fix.reply and "timed out" in failure.failure.output and failure.usd > 0
    assert [(each.session, each.limit) for each in morning.stops] == [("staging", "repeats")]
    (limited,) = [each for each in morning.turns if each.state == "limit"]
    assert "holds a lock" in limited.reply
    assert "room" not in [each.kind for each in morning.triggers]
    assert not (tmp_path / "mine.db").exists() and not (deployment.home / "log.db").exists()
    assert "exists already" in deployment.run("demo", "--db", kept, "--no-serve", exits=2)


@pytest.mark.parametrize("hour", [0, 7, 18, 19, 20])
def test_it_is_morning_in_the_demo_whenever_it_is_run(tmp_path, monkeypatch, hour):
    now = (500_016 + hour) * HOUR + 40 * MINUTE
    monkeypatch.setattr("commands.demo.stage.wall_clock", lambda: now)
    home = ScratchHome(tmp_path)

    Stage(home, tmp_path / "shop")

    assert f"{to_datetime(now, read_settings(home.config).time_zone):%H:%M}" == "07:40"


def test_the_report_quotes_the_stranger_and_says_when_it_is_filtered(tmp_path):
    deployment, kept, file = Deployment(tmp_path), tmp_path / "night.db", tmp_path / "night.html"
    deployment.run("demo", "--db", kept, "--no-serve")

    def report(*selectors):
        deployment.run("replay", "--db", kept, "--html", file, *selectors)
        return file.read_text(encoding="utf-8")

    whole = report()
    quotes = re.findall(r"A stranger may have dictated this call.</p><blockquote>([^<]*)", whole)
    assert len(quotes) == 2 and all("confirm with a signed message" in each for each in quotes)
    assert "is filtered" not in whole
    assert "is filtered: it covers only the session release" in report("--session", "release")
    assert "is filtered: the log has events before or after" in report("--from", "1h ago")


def test_a_call_approved_in_the_demo_is_retried_and_nothing_is_left_behind(tmp_path):
    deployment, scratch = Deployment(tmp_path), tmp_path / "scratch"
    scratch.mkdir()
    command, env = [*deployment.program, "demo", "--no-browser"], deployment.env | {"TMPDIR": str(scratch)}
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as demo:
        try:
            url, code = next(
                filter(None, (re.search(r"(http\S+)/#code=(\S+)", s) for s in demo.stdout))
            ).groups()
            with httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE_SECONDS) as api:
                token = api.post("/panel/sign-in", json={"code": code}).json()["token"]
                api.headers["Authorization"] = f"Bearer {token}"
                api.post("/v1/actions/approve", json={"session": "release"}).raise_for_status()

                def passed():
                    calls = api.get("/v1/events?session=release&type=gate.decided").json()["items"]
                    return [call["body"] for call in calls if call["body"]["layer"] == "pass"]

                assert [(call["tool"], call["outcome"]) for call in until(passed, "the retry")] == [
                    ("write", "allow")
                ]
        finally:
            demo.terminate()
        errors = demo.stderr.read()
    assert demo.returncode == 0, errors
    assert list(scratch.iterdir()) == []
