"""Going past a limit is refused, with a message that names the limit."""

import pytest

from commands.decide.base import Rejected


def test_live_sessions(world):
    world.configure("service.max_sessions = 2")
    world.settle()
    first, _ = world.session("a"), world.session("b")

    with pytest.raises(Rejected, match=r"2 sessions are live already\. Raise service\.max_sessions"):
        world.session("c")
    assert first.human_says("still here").call("read", file_path="a").ok


def test_a_sessions_triggers(world):
    chat = world.session()
    chat.slash("/wake grant")
    with chat.human_says("many alarms") as turn:
        replies = [turn.call("alarm_set", note=f"number {n}", after_seconds=60 + n) for n in range(101)]

    assert [reply.ok for reply in replies] == [True] * 100 + [False]
    assert "100 triggers, which is the limit" in replies[-1].text


def test_a_sessions_proposals(world):
    with world.session().human_says("ask away") as turn:
        replies = [turn.call("grant_request", reason="r") for _ in range(11)]

    assert [reply.ok for reply in replies] == [True] * 10 + [False]
    assert "10 proposals are waiting" in replies[-1].text


def test_a_sessions_grants(world):
    chat = world.session()
    replies = [chat.slash("/wake grant") for _ in range(201)]

    assert [reply.ok for reply in replies] == [True] * 200 + [False]
    assert "200 grants, which is the limit" in replies[-1].text
