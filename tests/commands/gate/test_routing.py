"""From a rule's objection to a question, a denial or a pass."""

import asyncio
import threading

import pytest

from commands.gate.examination import examine
from commands.hosts.protocol import ToolCall

RESET = "git reset --hard"


def test_every_tool_that_runs_text_is_inspected(agent, project):
    (project / "tools").mkdir()
    (project / "tools/ship.sh").write_text("git push -f\n")
    javascript = "require('child_process').execSync('git push -f')"
    decisions = [
        agent.bash("sh ship.sh", workdir="tools"),
        agent.call("pwsh", command="& git push -f"),
        agent.call("run_code", code=javascript),
        agent.call("workflow", script=javascript),
        agent.call("terminal_send", text="git push -f"),
    ]
    assert {(each.layer, each.rule, each.outcome) for each in decisions} == {
        ("shell", "git-force-push", "deny")
    }
    assert agent.call("terminal_send", text="print('it is Python in here')").outcome == "allow"


def test_file_tools_keep_out_of_the_home(world, agent):
    home = world.home.path
    decisions = [
        agent.call("edit", file_path=str(world.home.config), old_string="a", new_string="b"),
        agent.call("mcp__files__write_file", path="../wakeledger/config.toml"),
        agent.call("read", file_path=str(home / "tokens/operator")),
        agent.call("grep", pattern=".", cwd=str(home)),
        agent.bash(f"sudo sh -c 'cat {home.as_posix()}/tokens/*'", human="yes"),
    ]
    assert [each.rule for each in decisions] == ["self-edit"] * 2 + ["self-tokens"] * 3
    assert {(each.layer, each.outcome, each.approval) for each in decisions} == {("self", "deny", None)}
    assert agent.call("read", file_path=str(world.home.config)).outcome == "allow"
    assert agent.call("str_replace_editor", command="view", path=str(world.home.config)).outcome == "allow"


def test_a_human_is_asked_only_if_there_and_the_host_asks(agent, configure):
    configure('gate.under_full_access = "deny"')
    assert agent.bash(RESET, human="yes").outcome == "ask"
    assert agent.reply.ok
    assert "uncommitted changes" in agent.turn.question.detail

    for options in ({"human": "yes", "full_access": True}, {"human": None}):
        decided = agent.bash(RESET, **options)
        assert decided.outcome == "deny"
        for words in ("uncommitted changes", "git stash", f"`wakeledger approve {decided.approval}`"):
            assert words in agent.reply.text


def test_the_human_hears_both_what_the_command_does_and_that_the_turn_has_no_right_to_it(world):
    chat = world.session()
    with chat.human_says("remind me") as turn:
        turn.call("alarm_set", note="stretch", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("bash", command=RESET, human="no")
    assert "uncommitted changes" in turn.question.detail
    assert "outside the grant" in turn.question.detail


def test_a_hard_rule_is_denied_however_often_and_whoever_is_there(world, agent):
    decisions = [agent.bash("git push -f", human="yes") for _ in range(3)]
    assert {(each.verdict, each.outcome) for each in decisions} == {("block", "deny")}
    assert "No approval can lift this" in agent.reply.text
    assert world.at().approvals == []


def test_the_third_try_escalates_even_if_respelt(world, agent, agents, judged, configure):
    configure('judge.never_ask = ["revise"]')
    judged.scores["purge"] = 0.6
    agent.bash("purge --days 30")
    world.restart()
    second = agent.bash("sudo purge  --days 7", human="yes")
    assert (second.verdict, second.outcome) == ("revise", "deny")
    assert agent.bash("purge --all").verdict == agents("other").bash("purge --days 1").verdict == "revise"

    third = agent.bash("purge --days 1", human="no")
    assert (third.verdict, third.outcome) == ("escalate", "ask")
    assert "for the user to decide" in agent.turn.question.detail


def test_a_pass_is_for_one_command_in_one_folder_with_the_same_scripts_once(world, agent, agents, project):
    script = project / "undo.sh"
    script.write_text(RESET)
    command = f"sh {script.as_posix()}"
    world.act("approve", approval=agent.bash(command, description="Undo").approval)

    others = [agent.bash(f"{command} now"), agent.bash(command, workdir=".."), agents("other").bash(command)]
    script.write_text(f"{RESET} HEAD~9")
    others.append(agent.bash(command))
    assert {each.outcome for each in others} == {"deny"}

    script.write_text(RESET)
    assert agent.bash(command, description="Undo it", workdir=str(project)).layer == "pass"
    assert agent.bash(command).outcome == "deny"


def test_a_pass_does_not_outlive_a_change_to_a_script_that_was_too_secret_to_read(world, agent, project):
    (project / ".env").write_text("A=1")
    world.act("approve", approval=agent.bash(f"source .env; {RESET}").approval)
    (project / ".env").write_text("A=1; more")
    assert agent.bash(f"source .env; {RESET}").outcome == "deny"


@pytest.mark.parametrize("ending", ["expires", "is revoked"])
def test_an_unused_pass_is_listed_until_it_ends(world, agent, ending):
    world.act("approve", approval=agent.bash(RESET).approval)
    assert [(each.id, each.state) for each in world.at().approvals] == [("a1", "approved")]
    if ending == "expires":
        world.jump(hours=12)
    else:
        world.act("reject", approval="a1")
    assert world.at().approvals == []
    assert agent.bash(RESET).outcome == "deny"


def test_pushes_are_marked_as_outward(agent):
    assert [agent.bash(command).screening.outward for command in ("git push", "git pull")] == [True, False]


def test_only_a_long_inspection_leaves_the_event_loop_and_others_pass_it(world, agent, agents, monkeypatch):
    agents("other")
    overtaken, threaded = threading.Event(), []

    def watched(subject, *rest):
        if threading.current_thread() is not threading.main_thread():
            threaded.append(subject.text)
            assert overtaken.wait(60)
        return examine(subject, *rest)

    def gate(session, command):
        return world.host.routes["gate"](ToolCall(session, session, "c", "bash", {"command": command}))

    async def race():
        slow = asyncio.create_task(gate("chat", long))
        await asyncio.sleep(0)
        assert (await gate("other", "ls")).ok
        overtaken.set()
        assert "git-reset-hard" in (await slow).text

    long = "ls; " * 2000 + RESET
    monkeypatch.setattr("commands.gate.screening.examine", watched)
    world.run(race())
    assert threaded == [long]
