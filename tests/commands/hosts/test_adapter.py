"""A second host, with its own tool names and events and without a `seq`, needs nothing but an adapter."""

import pytest

from commands.config.tools import ToolProfile
from commands.decide.authority import Message
from commands.decide.observing import Observed
from commands.hosts import protocol
from commands.hosts.adapter import HostAdapter
from commands.service import hosts
from eventstore.events.nodes import Capabilities
from eventstore.events.sessions import TurnEnded, TurnStarted


def read_message(data, step):
    return Message(data["id"], "user" if data["proven"] else "unverified", text=data["text"], step=step)


def read_event(event):
    what = {
        "began": lambda: TurnStarted(1),
        "said": lambda: read_message(event.data, 1),
        "finished": lambda: TurnEnded(1, None, "completed"),
    }[event.type]()
    return Observed(event.session, None, what, {})


OTHER = HostAdapter(
    kind="other",
    tools={
        "Exec": ToolProfile("shell", command="line"),
        "Open": ToolProfile("read", paths=("target",)),
        "Rename": ToolProfile("write", paths=("from", "to")),
        "Download": ToolProfile("fetch"),
        "Cron": ToolProfile("schedule"),
    },
    capabilities=lambda profile: Capabilities(wakes_open=True),
    forwarded={},
    read_event=read_event,
    read_message=read_message,
    notice_id=lambda notice: notice.id,
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(hosts.ADAPTERS, OTHER.kind, OTHER)
    monkeypatch.setitem(hosts.TOOLS_BY_HOST, OTHER.kind, OTHER.tools)


class OtherSession:
    def __init__(self, world):
        self.world = world
        world.send("hello", protocol.Hello(protocol.PROTOCOL_VERSION, "b2", "h2", "cli", "1.0", "other"))
        self.setup = world.send("attach", protocol.Attach("b2", "s", 1, 0)).setup

    def report(self, type, **data):
        self.world.send("observe", protocol.Observe([protocol.HostEvent("s", None, 0, type, data)]))

    def prompt(self, text, *, proven=True):
        message = {"id": f"m{next(self.world.ids)}", "text": text, "proven": proven}
        self.report("began")
        assert self.world.send("step", protocol.Step("s", 1, 1, [message])).enter
        self.report("said", **message)

    def call(self, tool, route="gate", **arguments):
        """The rule that decided the call, and the outcome."""
        key = f"k{next(self.world.ids)}"
        self.world.send(route, protocol.ToolCall(key, "s", key, tool, arguments, "/project"))
        decided = self.world.events("gate.decided")[-1]
        return decided.rule, decided.outcome


@pytest.fixture
def other(registered, world):
    return OtherSession(world)


def test_the_log_records_the_kind_of_host_and_what_it_can_do(world, other):
    connected = world.events("bridge.connected")

    assert [(each.host_kind, each.capabilities.wakes_closed) for each in connected] == [
        ("dsh", True),
        ("other", False),
    ]
    assert world.events("session.opened")[0].host_kind == "other"
    assert other.setup.hidden == ["Cron"]


def test_the_shell_rules_self_protection_and_taint_go_by_kind(world, other):
    other.prompt("tidy up")

    assert other.call("Exec", line="git push -f") == ("git-force-push", "deny")
    assert other.call("Open", target=str(world.home.path / "tokens/host")) == ("self-tokens", "deny")
    assert other.call("Rename", **{"from": "a", "to": str(world.home.config)}) == ("self-edit", "deny")
    assert world.at().sessions[0].taint == "clean"
    assert other.call("Download", url="http://127.0.0.1:9/") == ("human_leads", "allow")
    assert world.at().sessions[0].taint == "exposed"


def test_an_unverified_prompt_has_no_authority_and_binds_no_grant(world, other):
    other.prompt("remind me in a minute", proven=False)

    assert other.call("Exec", line="ls") == ("no_grant", "deny")
    assert other.call("alarm_set", "tool", note="again", after_seconds=60) == ("no_grant", "deny")
    assert world.events("grant.bound", "trigger.armed") == []
    other.report("finished")

    other.prompt("remind me in a minute")
    other.call("alarm_set", "tool", note="again", after_seconds=60)
    assert [each.basis for each in world.events("grant.bound")] == ["reminder"]
    assert [each.sender for each in world.events("message.seen")] == ["unverified", "human"]
