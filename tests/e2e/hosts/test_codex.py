"""What only Codex has: a daemon through which a turn can be ended, goals, and a sandbox that asks."""

import pytest

from tests.support.conversations import InTerminal, new_cue
from tests.support.model import Call, Hold, call
from tests.support.waiting import until


@pytest.fixture(scope="module")
def kind():
    return "codex"


def test_the_rounds_of_a_goal_are_unattended_and_a_pause_ends_one_through_the_daemon(host, ledger, model):
    agent, goal = InTerminal(host, ledger, model, "--sandbox=danger-full-access"), new_cue()
    agent.say()
    model.on(goal, host.shell("touch round"), "One round is done.", thinking := Hold(), once=True)
    agent.type(f"/goal {goal}")
    thinking.reached()

    ledger.run("pause", "--session", agent.id)

    agent.wait_for("turn.ended", 3)
    ends = [(each.outcome, each.unattended) for each in agent.events("turn.ended")]
    assert ends == [("completed", False), ("completed", True), ("aborted", True)]
    assert (agent.cwd / "round").exists()


def test_a_goal_that_a_woken_turn_sets_gets_no_more_than_that_turn_had(host, ledger, model):
    agent, goal = InTerminal(host, ledger, model), new_cue()
    agent.say()
    said = ledger.run("grant", "--session", agent.id, "--tools", "*create_goal,read", typed="")
    assert "cannot always end a turn in Codex" in said
    model.on(
        "active thread goal",
        host.shell("touch escaped"),
        Call("update_goal", {"status": "complete"}, "goals"),
        once=True,
    )

    agent.wake_with(Call("create_goal", {"objective": goal}, "goals"))

    assert agent.wait_for("gate.decided", tool="Bash").rule == "outside_grant"
    assert not (agent.cwd / "escaped").exists()


def test_a_woken_turn_that_would_leave_its_sandbox_does_not_wait_and_can_be_approved_later(
    host, ledger, model
):
    agent = InTerminal(host, ledger, model, *host.asking)
    leaving = host.shell("touch night", sandbox_permissions="require_escalated", justification="To write.")
    agent.say()
    agent.grant("--tools", "coding")
    agent.wake_with(leaving, tools=["coding"])

    assert agent.wait_for("turn.ended", 3).outcome == "completed"
    assert not (agent.cwd / "night").exists()

    model.on("touch night", leaving, session=agent.id, once=True)
    ledger.run("approve", agent.wait_for("gate.decided", rule="host_approval").approval, typed="")
    until((agent.cwd / "night").exists, "the approved call to run")


def test_a_form_that_nobody_saw_binds_no_grant_and_a_web_search_taints_the_turn(host, ledger, model):
    agent = InTerminal(host, ledger, model, "--no-daemon", "--dangerously-bypass-approvals-and-sandbox")
    alarm = host.ours("alarm_set", note="Check the build.", every_seconds=3600, tools=["coding"])

    agent.say([call("web_search", query="flaky builds"), alarm])

    assert f"`wakeledger grant --confirm {agent.wait_for('grant.proposed').grant}`" in agent.results[0]
    assert not agent.events("grant.bound")
    happened = [record.event.type for record in ledger.records(agent)]
    assert happened.index("turn.exposed") < happened.index("gate.decided")


def test_typing_into_a_program_can_be_ruled_out_as_the_grant_says(host, ledger, model):
    agent = InTerminal(host, ledger, model, *host.full_access, "--disable=unified_exec_tty")
    agent.say(host.shell("cat", tty=True))

    assert "Process running" not in agent.results[0]
    said = ledger.run("grant", "--session", agent.id, "--tools", "coding", typed="")
    assert "codex features disable unified_exec_tty" in said and "only while it is open" in said
