"""Under full access a grant is all that stands between a woken turn and the shell."""

import pytest

from tests.support.model import Hold, bash, call, subagent
from tests.support.stories import grant_and_arm
from tests.support.waiting import until


@pytest.fixture(scope="module")
def settings():
    return {"grants.follow_on_turns": 2}


@pytest.fixture
def session(web):
    session = web.session(full_access=True)
    yield session
    session.command("/wake revoke")


def test_a_ten_minute_check_shows_its_terms_and_binds_only_when_confirmed(session, web, ledger, model):
    model.on("Check my CI", call("alarm_set", note="look at the build", every_seconds=600, tools=["coding"]))
    with web.human() as human:
        session.send("Check my CI every ten minutes and fix it")
        question = human.asked()
        assert not ledger.events("grant.bound", session)
        question.accept()
        session.turn(1)
        assert human.was_left_alone()

    assert "coding" in question.text
    (bound,) = ledger.events("grant.bound", session)
    assert (bound.basis, bound.terms.tools) == ("confirmed", ("coding",))
    assert ledger.events("message.seen", session, message_id=bound.message_id, sender="human")
    assert ledger.events("trigger.armed", session, grant=bound.grant)


def test_a_declined_proposal_binds_nothing(session, web, ledger, model):
    model.on("Check my CI", call("alarm_set", note="look at the build", every_seconds=600, tools=["coding"]))
    with web.human() as human:
        session.send("Check my CI every ten minutes and fix it")
        human.asked().refuse()
        session.turn(1)

    assert not ledger.events("grant.bound", session)
    assert not ledger.events("trigger.armed", session)


def test_after_one_confirmation_the_shell_runs_on_each_wake(session, web, ledger, model):
    grant_and_arm(model, session, bash("echo checked >> runs"), every_seconds=1)

    with web.human() as human:
        wakes = [session.turn(number) for number in (2, 3, 4)]
        assert human.was_left_alone()

    assert [[result.failed for result in wake.results] for wake in wakes] == [[False]] * 3
    assert len((session.cwd / "runs").read_text().split()) >= 3
    assert len(ledger.events("grant.bound", session)) == 1


def test_after_a_revoke_in_mid_turn_the_next_call_does_not_run(session, model):
    thinking = Hold(bash("touch after"))
    grant_and_arm(model, session, bash("touch before"), thinking, every_seconds=1)
    thinking.reached()

    session.command("/wake revoke")
    thinking.release()
    session.turn(2)

    assert [path.name for path in session.cwd.iterdir()] == ["before"]


def test_pause_ends_a_woken_turn_and_its_child_but_not_the_prompt_queued_behind(session, ledger, model):
    parent, child = Hold(), Hold()
    model.on("Fix the tests", child)
    grant_and_arm(model, session, subagent("Fix the tests"), parent, after_seconds=1)
    parent.reached(), child.reached()
    session.send("Are you there?")

    ledger.run("pause", "--session", session.id)

    assert session.turn(2).ending == "aborted"
    assert session.child().turn(1).ending == "aborted"
    assert session.turn_with("Are you there?").ending == "completed"


def test_background_jobs_cannot_chain_turns_past_the_grant(session, ledger, model):
    # Each job ends only when the test says so, which is after the turn that started it.
    job = bash("until rm done 2>/dev/null; do sleep 0.05; done", run_in_background=True)
    model.on("background job", job)
    grant_and_arm(model, session, job, after_seconds=1)

    for number in (2, 3, 4):
        assert session.turn(number).ending == "completed"
        requests = len(model.requests)
        (session.cwd / "done").touch()
        until(lambda: not (session.cwd / "done").exists(), "the job to end")

    assert session.turn(5).ending == "blocked"
    assert len(model.requests) == requests
    assert len(ledger.events("turn.followed_on", session)) == 2
    assert ledger.events("turn.rejected", session, reason="follow_on_exhausted")
