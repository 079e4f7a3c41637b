"""Checks on the real host: polling costs no model request, and the tools cost no more than they used to."""

import json

import pytest

from tests.support.checks import quotations
from tests.support.model import bash, call
from tests.support.waiting import until

# The size of the six tools that the first release offered to every session, in characters of compact JSON.
RELEASED_SCHEMA_CHARS = 6643
OUR_TOOLS = {"alarm_set", "alarm_edit", "alarm_list", "grant_request", "wake_status", "watch_set", "report"}


@pytest.fixture(scope="module")
def settings():
    return {"watch.min_check_seconds": 0.02, "wakes.min_period_seconds": 90}


def test_100_unchanged_polls_make_no_model_request_and_the_change_makes_one_wake(web, ledger, model):
    session = web.session()
    status, polls = session.cwd / "status", session.cwd / "polls"
    status.write_text("ci: running\n")
    polls.touch()
    command = "echo >> polls;  cat status"
    model.on(
        "Watch CI", call("watch_set", command=command, every_seconds=0.02, note="Look at CI", tools=["read"])
    )
    with web.human() as human:
        session.send("Watch CI")
        question = human.asked()
        assert (f"command: {command}\n" in question.text, "OUTSIDE" in question.text) == (True, True)
        assert polls.read_text() == ""
        question.accept()
        session.turn(1)

    def poll(times):
        wanted = polls.stat().st_size + times
        until(lambda: polls.stat().st_size >= wanted, "the polls")

    requests = len(model.requests)
    poll(100)
    assert (len(model.requests), len(ledger.events("check.noted", session))) == (requests, 1)

    (session.cwd / "next").write_text("ci: failed\n")
    (session.cwd / "next").replace(status)
    session.turn(2)
    ledger.kill()  # The bridge starts another service, which must not tell the change again.
    poll(20)

    [woken] = model.requests[requests:]
    assert [each["content"] for each in quotations(woken.text)] == ["+ ci: failed\n- ci: running"]
    assert "tools: read;" in woken.text
    assert len(ledger.events("wake.admitted", session)) == 1
    assert "ci: failed" in session.command("/wake why")
    session.command("/wake revoke")
    ledger.run("replay", "--check")


def test_a_process_is_found_by_the_number_that_the_agents_sandbox_gave_it(web, ledger, model):
    session = web.session()
    job = "sh -c 'echo $$ > pid.new; mv pid.new pid; until test -e stop; do sleep 0.1; done'; true"
    model.on("Train", bash(job, run_in_background=True))
    session.say("Train")
    until((session.cwd / "pid").exists, "the job")
    model.on("Tell me", call("watch_set", pid=int((session.cwd / "pid").read_text())))
    session.command("/wake grant")

    (result,) = session.say("Tell me when it ends").results
    assert "(sh) ends" in result.text
    assert not ledger.events("check.fired", session)
    (session.cwd / "stop").touch()

    session.turn_with("the process has ended")
    session.command("/wake revoke")


def test_the_tools_in_every_request_cost_no_more_than_the_releases_and_tell_the_real_minimums(web, model):
    web.session().say("Hello")

    offered = {tool["name"]: tool for tool in model.requests[0].body["tools"]}
    size = sum(len(json.dumps(offered[name], separators=(",", ":"))) for name in OUR_TOOLS)
    assert size <= RELEASED_SCHEMA_CHARS
    least = {
        name: offered[name]["input_schema"]["properties"]["every_seconds"]["minimum"]
        for name in ("alarm_set", "alarm_edit", "watch_set")
    }
    assert least == {"alarm_set": 90, "alarm_edit": 90, "watch_set": 0.02}


def test_a_human_schedules_and_runs_a_wake_without_the_model(web, model):
    session = web.session()
    answer = session.command('/wake every "0 9 * * 1-5" Sum up the  night')
    assert (answer.startswith("Set"), model.requests) == (True, [])

    session.command(f"/wake run {answer.split()[1]}")

    session.turn(1)
    assert 'Your note: "Sum up the  night"' in model.requests[0].text


def test_a_typed_confirmation_shows_the_command_before_anything_runs(web, ledger, model):
    session = web.session()
    model.on("Watch it", call("watch_set", command="touch ran"), "It only reads. Type /wake confirm.")
    assert "Not set yet" in session.say("Watch it").results[0].text

    shown = session.command("/wake confirm")
    assert "command: touch ran\n" in shown and not ledger.events("trigger.armed", session)
    session.command(shown.rpartition("type: ")[2])

    until((session.cwd / "ran").exists, "the command")
    session.command("/wake revoke")
