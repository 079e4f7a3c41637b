"""Running one of our tools goes by the gate's ruling, whether or not the bridge asked for it."""

import pytest

from commands.hosts.protocol import Answer, ToolCall

REMINDER = {"note": "stretch", "after_seconds": 60}


def alarm_set(session, key="key", **changes):
    return ToolCall(key, session.id, key, "alarm_set", REMINDER | changes, "/project", can_ask=True)


@pytest.fixture
def chat(world):
    chat = world.session()
    chat.human_says("remind me")
    return chat


@pytest.fixture
def asks_each_time(world):
    world.configure('gate.always_ask = ["alarm_set"]')
    world.settle()


def test_a_call_that_skipped_the_gate_is_ruled_on_and_recorded(world, chat):
    assert world.send("tool", alarm_set(chat)).ok

    assert [each.tool for each in world.events("gate.decided")] == ["alarm_set"]
    assert len(world.events("trigger.armed")) == 1


def test_a_call_that_skipped_the_gate_and_needs_approval_does_not_run(world, asks_each_time, chat):
    reply = world.send("tool", alarm_set(chat))

    assert (reply.ok, reply.question) == (False, None)
    assert "wakeledger approve a1" in reply.text
    assert world.events("trigger.armed") == []


@pytest.mark.parametrize(("answer", "armed"), [(None, 0), ("none", 0), ("no", 0), ("yes", 1)])
def test_a_call_that_was_put_to_the_human_runs_only_after_a_yes(world, asks_each_time, chat, answer, armed):
    question = world.send("gate", alarm_set(chat)).question
    if answer:
        world.send("answer", Answer("answer", chat.id, question.id, answer))

    assert world.send("tool", alarm_set(chat)).ok == bool(armed)
    assert len(world.events("trigger.armed")) == armed


def test_the_ruling_on_one_call_does_not_let_another_run(world, chat):
    assert world.send("gate", alarm_set(chat)).ok

    reply = world.send("tool", alarm_set(chat, note="something else"))

    assert not reply.ok
    assert "key" in reply.text
    assert world.events("trigger.armed") == []
