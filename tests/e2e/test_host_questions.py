"""DSH's own questions: in unattended work they time out into a pending approval, and answers are recorded."""

import pytest

from tests.support.model import bash, call
from tests.support.stories import grant_and_arm

ESCALATION = {"sandbox_permissions": "danger-full-access", "justification": "It needs more room"}
QUESTION = call(
    "ask_user_question",
    questions=[{"id": "q", "question": "Which branch?", "options": [{"label": "main"}, {"label": "next"}]}],
)


@pytest.fixture(scope="module")
def settings():
    return {"gate.ask_seconds": 3, "gate.always_ask": ["write"]}


def test_an_unanswered_escalation_waits_as_an_approval_that_lets_it_run_once(web, ledger, model):
    session = web.session()
    escalated = bash("echo ran >> escalated", **ESCALATION)
    grant_and_arm(model, session, escalated, after_seconds=1)

    (held,) = session.turn(2).results

    (asked,) = ledger.events("gate.decided", session, layer="host")
    assert f"it waits as {asked.approval}" in held.text
    assert "escalate sandbox to danger-full-access" in ledger.run("status")
    ledger.wait_for("call.ended", session, tool="bash", status="denied")
    assert not (session.cwd / "escalated").exists()

    reworded = bash("echo ran >> escalated", **ESCALATION | {"justification": "As approved"})
    model.on(asked.approval, reworded, reworded, session=session.id, once=True)
    session.command(f"/wake approve {asked.approval}")

    assert [result.failed for result in session.turn(3).results] == [False, True]
    assert (session.cwd / "escalated").read_text() == "ran\n"
    ledger.run("replay", "--check")


def test_approving_the_hosts_question_does_not_bring_back_the_gates_own(web, ledger, model):
    session = web.session()
    write = call("write", file_path="notes", content="x", **ESCALATION)
    grant_and_arm(model, session, write, after_seconds=1)

    for turn in (2, 3):
        session.turn(turn)
        approval = ledger.events("gate.decided", session)[-1].approval
        model.on(approval, write, session=session.id, once=True)
        session.command(f"/wake approve {approval}")

    assert [result.failed for result in session.turn(4).results] == [False]
    assert (session.cwd / "notes").exists()
    ledger.run("replay", "--check")


def test_an_unanswered_question_to_the_user_ends_by_itself(web, ledger, model):
    session = web.session()
    grant_and_arm(model, session, QUESTION, tools="ask_user_question", after_seconds=1)

    (held,) = session.turn(2).results

    assert "Which branch?" in held.text
    assert "it waits as" in held.text
    assert ledger.events("approval.answered", session, answer="unanswered")


def test_a_human_at_work_is_asked_once_and_the_answers_are_recorded(web, ledger, model):
    session = web.session()
    model.on("Go on", bash("touch yes", **ESCALATION), bash("touch no", **ESCALATION), QUESTION)

    with web.human() as human:
        session.send("Go on")
        first = human.asked()
        with pytest.raises(TimeoutError):
            human.asked(seconds=3.5)  # The question outlasts `ask_seconds`.
        first.accept()
        human.asked().refuse()
        human.asked().refuse()
        results = session.turn(1).results

    assert [path.name for path in session.cwd.iterdir()] == ["yes"]
    assert "next" in results[2].text
    answers = [each.answer for each in ledger.events("approval.answered", session)]
    assert answers == ["allowed", "rejected", "allowed"]
    assert "next" in ledger.run("log", "--session", session.id)
