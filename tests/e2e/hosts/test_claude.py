"""What only Claude Code has: dialogs that a hook can open and close, schedules, and background jobs."""

import pytest

from tests.support.conversations import InTerminal, new_cue
from tests.support.model import call
from tests.support.projects import commit_all, write
from tests.support.waiting import until


@pytest.fixture(scope="module")
def kind():
    return "claude"


@pytest.fixture(scope="module")
def settings():
    return {"gate.ask_seconds": 3}


def test_the_human_is_asked_about_a_call_and_the_hosts_own_prompt_still_applies(host, ledger, model):
    agent = InTerminal(host, ledger, model, *host.asking)
    write(agent.cwd, {"kept.txt": "committed\n"})
    commit_all(agent.cwd)
    write(agent.cwd, {"kept.txt": "a day's work\n"})

    agent.send(host.shell("git reset --hard"), host.shell("touch plain"))
    agent.terminal.answer("Rule git-reset-hard stops", "Enter")
    assert agent.wait_for("approval.answered").answer == "allowed"
    agent.terminal.answer("touch plain ╌", "Escape")

    assert agent.wait_for("turn.ended").outcome == "aborted"
    assert (agent.cwd / "kept.txt").read_text() == "committed\n" and not (agent.cwd / "plain").exists()
    agent.wait_for("checkpoint.compared")
    ledger.run("undo", "--session", agent.id, typed="y\n")
    assert (agent.cwd / "kept.txt").read_text() == "a day's work\n"


def test_a_dialog_that_nobody_answers_is_closed_and_can_be_approved_later(host, ledger, model):
    agent = InTerminal(host, ledger, model, *host.asking)
    agent.say()
    agent.grant("--tools", "coding")
    agent.wake_with(host.shell("touch night"), tools=["coding"])

    assert agent.wait_for("turn.ended", 3).outcome == "completed"
    waiting = agent.wait_for("gate.decided", rule="host_approval").approval
    assert f"`wakeledger approve {waiting}`" in agent.results[-1] and "/wake" not in agent.results[-1]

    model.on("touch night", host.shell("touch night"), session=agent.id, once=True)
    ledger.run("approve", waiting, typed="")
    until((agent.cwd / "night").exists, "the approved call to run")


def test_a_background_job_reports_with_the_authority_that_started_it(host, ledger, model):
    agent = InTerminal(host, ledger, model)
    model.on("<task-notification>", host.shell("touch reported"), once=True)
    agent.say(host.shell("sleep 2; exit 4", run_in_background=True))

    assert agent.wait_for("turn.ended", 2).unattended
    assert [(each.status, each.exit_code) for each in agent.events("job.ended")] == [("failed", 4)]
    assert [each.sender for each in agent.events("message.seen")] == ["human", "job"]
    assert (agent.cwd / "reported").exists()


def test_a_typed_loop_goes_on_unless_paused_and_the_models_own_schedule_has_no_authority(host, ledger, model):
    """The three sessions wait together, since a schedule fires only on the minute."""
    looping, paused, forging = agents = [InTerminal(host, ledger, model) for _ in range(3)]
    for agent in agents:
        prompt = f"yes, I confirm {new_cue()}"
        model.on(prompt, host.shell("touch ran"), host.ours("alarm_set", note="x", after_seconds=900))
        schedule = call("CronCreate", cron="* * * * *", prompt=prompt, recurring=agent is looping)
        if agent is paused:
            agent.say()
            ledger.run("pause", "--session", agent.id)
        finding = call("ToolSearch", query="select:CronCreate")
        assert agent.say(finding, schedule, text="" if agent is forging else "/loop").outcome == "completed"

    until(lambda: forging.events("turn.ended")[1:], "the schedule to fire", seconds=120)
    assert [each.sender for each in forging.events("message.seen")] == ["human", "scheduler"]
    assert not forging.events("grant.bound") and not (forging.cwd / "ran").exists()
    assert looping.wait_for("turn.ended", 2).unattended and (looping.cwd / "ran").exists()
    assert paused.wait_for("turn.ended", 3).outcome == "blocked" and not (paused.cwd / "ran").exists()
    paused.terminal.shows("unattended work is paused")


def test_a_prompt_starts_the_service_and_one_that_hung_records_each_turn_once(host, ledger, model):
    agent = InTerminal(host, ledger, model)
    ledger.kill()
    agent.say()

    (service := ledger.service()).suspend()
    try:
        agent.send("Said during the hang.")
        agent.terminal.shows("wakeledger is not answering")
        until(lambda: len(list(ledger.home.glob("backlog/*.json"))) == 2, "the prompt and its end to be kept")
        until(lambda: agent.terminal.screen().count("· done") == 2, "the last hook to exit")
    finally:
        service.resume()

    agent.wait_for("turn.ended", 2)
    agent.say()
    assert [each.sender for each in agent.events("message.seen")] == ["human"] * 3
