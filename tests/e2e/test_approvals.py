"""A reminder's turn may read. Anything more waits for a human."""

import pytest

from tests.support.model import bash, subagent
from tests.support.stories import remind

APPEND = bash("echo ran >> runs")


@pytest.fixture(scope="module")
def settings():
    return {"gate.ask_seconds": 3}


def runs(session):
    path = session.cwd / "runs"
    return path.read_text().split() if path.exists() else []


def test_approve_wakes_the_session_and_lets_exactly_that_call_through_once(web, ledger, model):
    session = web.session()
    remind(model, session, APPEND)
    (denial,) = session.turn(2).results
    approval = ledger.wait_for("gate.decided", session, tool="bash", outcome="deny").approval
    assert runs(session) == []
    assert approval in denial.text

    model.on(approval, bash("echo other >> runs"), APPEND, APPEND, session=session.id)
    ledger.run("approve", approval, typed="y\n")

    assert [result.failed for result in session.turn(3).results] == [True, False, True]
    assert runs(session) == ["ran"]


@pytest.mark.parametrize("full_access", [False, True])
def test_an_unanswered_ask_ends_by_itself_and_can_be_approved_later(web, ledger, model, full_access):
    session = web.session(full_access)
    with web.human() as human:
        remind(model, session, APPEND)
        assert human.asked().is_approval is not full_access
        woken = session.turn(2)

    approval = ledger.wait_for("approval.answered", session, answer="unanswered").approval
    assert (woken.ending, runs(session)) == ("completed", [])
    assert approval in woken.results[0].text
    assert "rejected" not in woken.results[0].text

    model.on(approval, APPEND, session=session.id)
    session.command(f"/wake approve {approval}")
    session.turn(3)
    assert runs(session) == ["ran"]


@pytest.mark.parametrize("full_access", [False, True])
def test_a_human_who_is_there_decides_call_by_call(web, ledger, model, full_access):
    session = web.session(full_access)
    with web.human() as human:
        remind(model, session, bash("echo first >> runs"), bash("echo second >> runs"))
        first = human.asked()
        first.refuse()
        human.asked().accept()
        session.turn(2)

    assert "echo first" in first.text
    assert runs(session) == ["second"]
    assert [event.answer for event in ledger.events("approval.answered", session)] == ["rejected", "allowed"]


def test_a_childs_ask_goes_to_the_human_of_its_root(web, model):
    session = web.session()
    model.on("Do the chore", APPEND)
    with web.human() as human:
        remind(model, session, subagent("Do the chore"))
        human.asked().accept()
        question = human.asked()
        question.accept()
        session.child().turn(1)

    assert "echo ran" in question.text
    assert runs(session) == ["ran"]
