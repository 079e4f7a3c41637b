"""Claude Code's hooks and transcript rows, played to the service without the host."""

import csv
import io
import json
import os

import msgspec
import pytest

from commands.gate.shell import Protected
from commands.hosts.claude.dialect import Claude
from commands.hosts.claude.tools import TOOLS
from commands.hosts.hooks.outage import Fallback
from commands.hosts.hooks.payloads import Delivery, Hook
from commands.hosts.hooks.processes import Processes
from tests.support.cli import json_lines, run
from tests.support.projects import write


@pytest.fixture(autouse=True)
def open_sessions(tmp_path, monkeypatch):
    """The sessions whose host is running. No process stands behind them."""

    async def unseen(*_):
        return None

    running = set()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setattr(Processes, "greet", unseen)
    monkeypatch.setattr(Claude, "open_in", lambda self, home, root: [0] * (root in running))
    return running


class Played:
    def __init__(self, world, id="chat"):
        self.world, self.id, self.turn = world, id, None
        self.transcript = world.home.path.with_name(f"{id}.jsonl")

    def hook(self, event, **fields):
        hook = Hook(event, self.id, None, self.turn, None, "/project", str(self.transcript), **fields)
        key, millis = f"k{next(self.world.ids)}", self.world.runtime.now() // 1000
        return self.world.send("hook", Delivery("claude", key, os.getpid(), millis, hook))

    def write(self, **row):
        with self.transcript.open("a") as file:
            print(json.dumps(row), file=file)

    def prompt(self, text, by="human", **row):
        self.turn = f"p{next(self.world.ids)}"
        self.write(type="user", promptId=self.turn, turnOrigin=by, message={"content": text}, **row)
        self.hook("UserPromptSubmit", prompt=text)

    def call(self, tool, response="", **arguments):
        """Gives the reason if the call is denied."""
        call = {"tool_name": tool, "tool_use_id": f"c{next(self.world.ids)}", "tool_input": arguments}
        answer = self.hook("PreToolUse", **call).get("hookSpecificOutput", {})
        if answer.get("permissionDecision") == "deny":
            return answer["permissionDecisionReason"]
        self.hook("PostToolUse", tool_response=response, **call)
        return None

    def stop(self):
        usage = {"input_tokens": 5, "output_tokens": 1}
        self.write(type="assistant", message={"id": self.turn, "stop_reason": "end_turn", "usage": usage})
        self.hook("Stop")


def loop_once(world):
    chat = Played(world)
    chat.prompt("/loop 5m check CI")
    chat.call("CronCreate", {"id": "cron1"}, cron="*/5 * * * *", prompt="check CI")
    chat.stop()
    chat.prompt("check CI", by="scheduled", scheduledTaskId="cron1")
    assert chat.call("Bash", command="ls") is None
    chat.stop()


def test_a_round_of_a_typed_loop_is_shown_as_one(world):
    loop_once(world)

    assert "a round of a /loop" in run("status", exits=3)
    assert "a round of the user's /loop: “check CI”" in run("log")


def test_the_ledger_marks_each_session_with_its_host_even_after_it_is_parked(world):
    loop_once(world)
    world.act("ack")
    world.jump(days=40)
    assert "chat" not in world.runtime.state.sessions

    (row,) = json_lines("ledger")[0]["sessions"]
    sheet = list(csv.DictReader(io.StringIO(run("ledger", "--csv"))))
    assert (row["host_kind"], row["host_name"]) == ("claude", "Claude Code")
    assert "chat Claude Code" in " ".join(run("ledger").split())
    assert [(each["kind"], each["host"]) for each in sheet][1:] == [("session", "claude"), ("total", "")]


@pytest.mark.parametrize("unreadable", [True, False], ids=["unreadable", "vanished"])
def test_a_lost_transcript_keeps_no_turn_from_ending(world, open_sessions, caplog, unreadable):
    lost, other = Played(world, "lost"), Played(world, "other")
    for chat in (lost, other):
        chat.prompt("Hello")
    lost.transcript.unlink()
    if unreadable:
        lost.transcript.symlink_to(lost.transcript)

    open_sessions.add("lost")
    for _ in range(2):
        world.run(world.host.hooks.look())
    assert [each.session for each in world.records("turn.ended")] == ["other"]

    open_sessions.clear()
    world.run(world.host.hooks.look())
    assert [each.session for each in world.records("turn.ended")] == ["other", "lost"]
    assert caplog.text.count("Session lost cannot be followed") == unreadable


@pytest.mark.parametrize(("command", "denied"), [("git reset --hard $ARGUMENTS", True), ("ls", False)])
def test_a_skills_commands_are_checked_during_an_outage(home, tmp_path, command, denied):
    home.create()
    typed = json.dumps({"type": "user", "promptId": "p1", "turnOrigin": "human"})
    write(tmp_path, {"chat.jsonl": f"{typed}\n", "claude/skills/tidy/SKILL.md": f"State: !`{command}`\n"})
    hook = Hook("PreToolUse", "chat", None, "p1", None, "/project", str(tmp_path / "chat.jsonl"))
    hook.tool_name, hook.tool_input = "Skill", {"skill": "tidy", "args": "origin/main"}
    body = msgspec.json.encode(Delivery("claude", "k1", os.getpid(), 1, hook))

    answer = Fallback(home, Claude(), TOOLS, Protected()).answer(body, retry=False)

    assert "git reset --hard origin/main" in str(answer) if denied else answer == {}


def test_a_notebook_edit_cannot_reach_the_hosts_plugins(world, tmp_path):
    chat = Played(world)
    chat.prompt("Edit them")

    assert chat.call("NotebookEdit", notebook_path="/project/a.ipynb") is None
    assert "self-loader" in chat.call("NotebookEdit", notebook_path=str(tmp_path / "claude/plugins/a.ipynb"))


def test_another_servers_tool_taints_a_turn_if_the_config_says_so(world):
    world.configure('[taint]\nexposing_tools = ["mcp__mail__*"]')
    world.settle()
    chat = Played(world)
    chat.prompt("Read my mail")

    chat.call("mcp__clock__now")
    assert not world.events("turn.exposed")
    chat.call("mcp__mail__inbox")
    assert world.at().sessions[0].taint == "exposed"


def test_advice_offers_the_command_line_where_there_is_no_wake_command(world):
    chat = Played(world)
    chat.prompt("Hello")
    chat.stop()
    _trigger, grant = world.act("alarm", session="chat", note="Check CI", every_seconds=3600).ids
    world.act("pause", session="chat")
    paused = run("status", exits=3) + run("why", "--session", "chat")
    world.act("resume", session="chat")
    world.act("revoke", grant=grant)
    revoked = run("status", exits=3) + run("why", "--session", "chat")

    assert paused.count("`wakeledger resume`") == 2 and "/wake " not in paused + revoked
    assert revoked.count(f"`wakeledger grant --renew {grant}`") == 2


def test_a_failed_request_fails_its_turn_even_if_no_hook_has_said_so_yet(world, open_sessions):
    open_sessions.add("chat")
    chat = Played(world)
    chat.prompt("Hello")
    stamp = {"timestamp": "2100-01-01T00:00:00Z"}
    chat.write(type="assistant", isApiErrorMessage=True, message={"content": "API Error: 529"}, **stamp)
    chat.write(type="system", subtype="turn_duration", **stamp)

    world.run(world.host.hooks.look())

    assert [each.outcome for each in world.events("turn.ended")] == ["error"]
    assert "API Error: 529" in run("log", "--json")
