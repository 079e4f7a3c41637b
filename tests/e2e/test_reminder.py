"""The main job: a human asks for a reminder, the session wakes once, and the log explains it."""

import json
import shutil
import subprocess
import sys

from tests.support.dsh import Headless, Sdk, Web
from tests.support.model import bash, call
from tests.support.stories import remind

CHAIN = ["grant.bound", "trigger.fired", "wake.admitted", "notice.delivered", "notice.acknowledged"]

# The build on PyPI lacks the page's own way to archive a session.
ARCHIVE_COMMAND = """
export const inject = ['commands', 'workspaceRegistry']
export function apply(ctx) {
  async function handler({ agent }) {
    await ctx.workspaceRegistry.archiveSession(agent.id)
    return { kind: 'success', text: 'Archived.' }
  }
  ctx.commands.register({ name: 'archive', description: 'Archive this session', handler })
}
"""


def test_a_reminder_wakes_the_session_once_and_the_log_leads_back_to_the_human(web, ledger, model):
    session = web.session()
    asking = remind(model, session, call("glob", pattern="*"))

    woken = session.turn(2)
    ledger.wait_for("notice.acknowledged", session)

    assert woken.messages[0]["source"]["kind"] == "plugin:wakeledger"
    assert [(result.tool, result.failed) for result in woken.results] == [("glob", False)]
    assert len(session.turns()) == 2
    log = [json.loads(line) for line in ledger.run("log", "--json", "--session", session.id).splitlines()]
    chain = [event for event in log if event["type"] in CHAIN]
    assert [event["type"] for event in chain] == CHAIN
    assert chain[0]["body"]["message_id"] == asking.messages[0]["id"]
    (glob,) = [event for event in log if event["type"] == "gate.decided" and event["body"]["tool"] == "glob"]
    assert "Remind me to move, please" in ledger.run("why", glob["position"])
    ledger.run("verify")


def test_the_first_request_has_our_tools_and_not_the_alarm_that_needs_no_grant(web, model):
    web.session().say("Hello")

    assert {"alarm_set", "alarm_list", "alarm_edit", "grant_request"} <= set(model.requests[0].tools)
    assert not [name for name in model.requests[0].tools if name.startswith("schedule_")]


def test_bad_arguments_are_named_to_the_model_and_arm_nothing(web, ledger, model):
    session = web.session()
    model.on("Remind me", call("alarm_set", note="half a pair: \ud83d", after_seconds="soon"))

    (result,) = session.say("Remind me").results

    assert result.failed
    assert "after_seconds" in result.text
    assert not ledger.events("trigger.armed", session)


def test_a_slash_command_answers_the_human_and_not_the_model(web, ledger, model):
    session = web.session()
    remind(model, session, after_seconds=3600)
    requests = len(model.requests)

    assert ledger.wait_for("grant.bound", session).grant in session.command("/wake status")
    assert len(model.requests) == requests


def test_a_fork_inherits_no_grant_and_no_messages(web, ledger, model):
    original = web.session()
    remind(model, original, after_seconds=3600)

    fork = web.fork(original)
    prompt = fork.say("Hello from the fork").messages[0]

    assert [seen.message_id for seen in ledger.events("message.seen", fork, sender="human")] == [prompt["id"]]
    assert not ledger.events("grant.bound", fork)


def test_calls_made_from_a_program_are_gated_like_any_other(web, ledger, model):
    session = web.session(full_access=True, agentPreset="ptc")
    arm = "await tools.alarm_set({note: 'time to stretch', after_seconds: 1, tools: ['run_code']})"
    touch = "await tools.bash({command: 'touch unattended', description: 'Make a file'})"
    model.on("Remind me", call("run_code", code=arm, description="Set an alarm"))
    model.on("time to stretch", call("run_code", code=touch, description="Make a file"))
    session.say("Remind me")

    session.command("/wake confirm")
    session.turn(2)

    assert not (session.cwd / "unattended").exists()
    assert ledger.events("gate.decided", session, tool="bash", outcome="deny")


def test_a_closed_web_session_is_opened_with_its_tools_and_a_gone_one_costs_nothing(own, launch, model):
    web = launch(Web, plugins=[ARCHIVE_COMMAND])
    closed, removed, archived = web.session(), web.session(), web.session()
    own.run("pause")
    for session in (closed, removed, archived):
        remind(model, session)
    archived.command("/archive")
    web.kill()
    shutil.rmtree(removed.folder)
    own.run("resume", typed="y\n")

    web.start()

    assert "time to stretch" in closed.turn(2).messages[0]["text"]
    assert {"bash", "alarm_set"} <= set(model.requests[-1].tools)
    assert closed.say("Thanks").ending == "completed"
    for gone in (removed, archived):
        own.wait_for("wake.refused", gone, reasons=("target_gone",))
        assert not own.events("wake.admitted", gone)

    web.process.terminate()
    own.wait_for("bridge.left", silent=False)


def test_on_sdk_the_woken_turn_is_denied_the_shell_since_nobody_can_be_asked(own, launch, model):
    session = launch(Sdk).session()
    remind(model, session, bash("touch unattended"))

    (result,) = session.turn(2).results

    assert not (session.cwd / "unattended").exists()
    assert own.wait_for("gate.decided", session, tool="bash", outcome="deny").approval in result.text


def test_an_sdk_session_gets_its_reminder_when_its_client_resumes_it(own, launch, model):
    sdk = launch(Sdk)
    session = sdk.session()
    own.run("pause")
    remind(model, session)
    sdk.kill()
    own.run("resume", typed="y\n")
    sdk.start()
    own.wait_for("bridge.connected", count=2)

    sdk.rpc("session/resume", sessionId=session.id)

    assert "time to stretch" in session.turn(2).messages[0]["text"]


def test_a_headless_run_starts_the_service_and_is_recorded_to_its_end(own, launch, model):
    headless = launch(Headless)
    model.on("Make a file", bash("touch made"))
    # A service that was killed left this behind, and its port has gone to another program.
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        (own.home / "service.json").write_text(json.dumps({"url": model.url, "pid": ended.pid}))

    session = headless.run("Make a file")

    assert (session.cwd / "made").exists()
    assert own.events("gate.decided", session, tool="bash", outcome="allow")
    assert own.events("turn.ended", session, outcome="completed")
    assert own.events("bridge.left", silent=False)
    assert "DEEPSEEK_API_KEY" not in own.service().environ()
