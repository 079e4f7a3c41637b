"""Runaway nights on the real host: each is stopped, says where it stands, and can be continued."""

import pytest

from tests.support.model import Hold, bash, call, subagent
from tests.support.stories import grant_and_arm, remind
from tests.support.waiting import until

STOPPED = "This work is stopped"


@pytest.fixture(scope="module")
def settings():
    return {
        "unattended.steps": 8,
        "unattended.subagents": 2,
        "unattended.repeats": 6,
        "unattended.denials": 4,
    }


def requests_of(model, session):
    return [request for request in model.requests if request.session == session.id]


def test_a_runaway_wake_gets_a_last_step_without_tools_and_goes_on_when_continued(web, ledger, model):
    session = web.session(full_access=True)
    session.command("/wake grant coding wakes=1 steps=3")
    model.on(STOPPED, "Three files are made, 97 are left.")
    model.on("renewed your allowance", bash("touch continued"))
    remind(model, session, *(bash(f"touch {n}") for n in range(100)))
    session.turn(2)

    assert sorted(path.name for path in session.cwd.iterdir()) == ["0", "1", "2"]
    last = requests_of(model, session)[-1]
    assert STOPPED in last.text and last.tools == []
    status = until(lambda: "97 are left" in (text := session.command("/wake status")) and text, "the reply")
    assert "Stopped by a limit" in status and "`/wake continue`" in status

    assert "woken to go on" in ledger.run("continue", "--session", session.id, typed="")
    session.turn(3)
    assert (session.cwd / "continued").exists()
    assert "bash" in requests_of(model, session)[-1].tools
    ledger.run("replay", "--check")


@pytest.mark.parametrize(
    ("repeated", "limit", "calls"),
    [(call("read", file_path="absent"), "repeats", 6), (bash("ls"), "denials", 4)],
    ids=["allowed", "denied"],
)
def test_a_reminder_that_goes_in_circles_is_warned_and_ended(web, ledger, model, repeated, limit, calls):
    session = web.session(full_access=True)
    remind(model, session, *[repeated] * 300)
    turn = session.turn(2)

    assert [each.limit for each in ledger.events("limit.reached", session)] == [limit]
    assert len(turn.data("assistant/message")) == calls + 1
    assert sum("in a row this turn is ended" in message["text"] for message in turn.messages) == 1


def test_a_wake_cannot_start_59_subagents(web, ledger, model):
    session = web.session(full_access=True)
    grant_and_arm(model, session, [subagent(f"Part {n}") for n in range(59)], after_seconds=1)
    session.turn(2)

    assert [each.limit for each in ledger.events("limit.reached", session)] == ["subagents"]
    assert len(ledger.events("session.opened", parent=session.id)) <= 2


def test_revoking_ends_the_running_turn(web, ledger, model):
    session = web.session(full_access=True)
    thinking = Hold(bash("ls"))
    grant_and_arm(model, session, thinking, *[bash("ls")] * 60, after_seconds=1)
    thinking.reached()
    before = len(requests_of(model, session))

    session.command("/wake revoke")

    assert session.turn(2).ending == "aborted"
    assert len(requests_of(model, session)) == before


def test_a_chain_of_jobs_is_held_by_a_pause_delivered_on_resume_and_bounded(web, ledger, model):
    session = web.session(full_access=True)
    rerun = bash("until test -e go; do sleep 0.05; done; echo red; exit 1", run_in_background=True)
    model.on("going to bed", rerun, "Started.")
    model.on("background job", rerun, "Started again.")
    model.on(STOPPED, "It still fails.")
    session.say("Run it in the background, rerun on failure, I'm going to bed")

    session.command("/wake pause")
    (session.cwd / "go").touch()
    ledger.wait_for("report.held", session)
    assert len(requests_of(model, session)) == 2

    session.command("/wake resume")
    assert "exit code: 1" in session.turn_with("Your work was held").messages[0]["text"]
    session.turn_with(STOPPED)
    assert len(requests_of(model, session)) == 2 + 8 + 1


def test_a_goals_rounds_wait_out_a_pause_and_are_bounded_afterwards(web, ledger, model):
    session = web.session(full_access=True)
    session.command("/wake pause")
    model.on("Keep the lights on", bash("touch by-goal"))
    model.on("Look after it", call("create_goal", objective="Keep the lights on"), "I will.")

    session.say("Look after it")

    assert session.turn(2).ending == "blocked"
    assert not (session.cwd / "by-goal").exists()

    session.command("/wake resume")

    session.turn_with(STOPPED)
    assert (session.cwd / "by-goal").exists()
    assert len(requests_of(model, session)) == 2 + 8 + 1
