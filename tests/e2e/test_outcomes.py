"""On the real DSH, the log says what an unattended turn did and what it cost."""

import json

import pytest

from tests.support.dsh import Web
from tests.support.model import bash, call, subagent
from tests.support.waiting import until


@pytest.fixture(scope="module")
def settings():
    return {"judge.enabled": False}


def news(ledger, session):
    return json.loads(ledger.run("status", "--json", "--session", session.id))["turns"]


def test_a_night_that_failed_says_so_and_an_import_finds_the_same(web, ledger, model):
    session = web.session(full_access=True)
    session.command("/wake grant coding")
    model.on("fix the tests", call("alarm_set", note="night shift", after_seconds=1), "I will.")
    model.on("look into it", "The cart is slow.")
    model.on(
        "night shift",
        subagent("look into it", run_in_background=False),
        bash("echo '[exit code: 7]'"),
        bash("seq 20000; echo '2 tests failed'; exit 3"),
        call("report", status="done"),
        "I FAILED",
    )

    session.say("fix the tests")
    ledger.wait_for("notice.acknowledged", session)

    (turn,) = news(ledger, session)
    assert turn["headline"] == "Failed: says done; its last command failed (exit code 3)"
    assert turn["reply"] == "I FAILED" and "2 tests failed" in turn["failure"]["output"]
    assert turn["tokens"] == 60 and 0 < turn["usd"] < 0.001
    commands = ledger.events("call.ended", session, tool="bash")
    assert [(each.status, each.exit_code) for each in commands] == [("ok", 0), ("failed", 3)]
    assert all(each.micros > 0 for each in commands)
    assert {each.model for each in ledger.events("model.replied", session)} == {"deepseek-flash"}

    imported = ledger.root / "imported.db"
    ledger.run("import", "dsh", "--db", imported)
    for source in ([], ["--db", imported]):
        story = ledger.run("replay", "--session", session.id, *source)
        assert "Failed: says done; its last command failed (exit code 3) · $0.0000" in story
        assert ": “I FAILED”" in story and ": “The cart is slow.”" in story


def test_the_turns_that_a_prompts_jobs_open_are_counted_as_unattended(web, ledger, model):
    session = web.session(full_access=True)
    job = bash("until [ -e go ]; do sleep 0.05; done; exit 1", run_in_background=True)
    model.on("going to bed", job, "Good night.")
    model.on("finished [status", "It failed, and I give up.")

    session.say("Run it in the background, rerun on failure, I'm going to bed")
    (session.cwd / "go").touch()
    ledger.wait_for("turn.ended", session, turn=2)

    (turn,) = news(ledger, session)
    assert (turn["about"], turn["headline"]) == (
        "a job's report",
        "Failed: its background job failed (exit code 1)",
    )
    assert "10 tokens while unattended · $0.00000" in ledger.run("replay", "--session", session.id)
    (spent,) = json.loads(ledger.run("ledger", "--json", "--session", session.id))["sessions"]
    assert spent["usd"] == turn["usd"] > 0


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_a_job_that_a_restart_took_is_told_to_the_human_and_the_agent(own, launch, model, stop):
    web = launch(Web, full_access=True)
    session = web.session()
    model.on("in the background", bash("until [ -e go ]; do sleep 0.1; done", run_in_background=True))
    try:
        session.say("build it in the background")
        own.wait_for("turn.ended", session)
        getattr(web.process, stop)()
        web.process.wait()
    finally:
        (session.cwd / "go").touch()
    web.restart()
    if stop == "terminate":  # After a crash this takes 45 s, until the old bridge counts as gone.
        own.wait_for("job.ended", session, status="lost")
        assert "was lost when its host stopped" in own.run("status")

    session.say("how is it going?")

    assert "will never report" in model.requests[-1].text and "until [ -e go ]" in model.requests[-1].text
    assert until(lambda: own.events("job.ended", session), "the job's end")[0].status == "lost"
