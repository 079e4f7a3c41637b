"""The `[taint]` settings, which stand for dsh-technocore-watch's `guard.*`."""

import pytest

TOOLS = ("grep", "mcp__technocore__say", "mcp__technocore__say_signed")


def outcome(turn, tool):
    turn.question = None
    reply = turn.call(tool, room="demo", human="yes")
    return "asks" if turn.question else "runs" if reply.ok else "denied"


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("", ["asks", "asks", "denied"]),
        ('taint.mode = "deny"', ["denied", "denied", "denied"]),
        ('taint.scope = "listed"', ["asks", "asks", "denied"]),  # It never widens the grant.
        ("taint.deny_signing = false", ["asks", "asks", "asks"]),
        ('taint.allow = ["*"]', ["runs", "runs", "denied"]),
        ('taint.signing_tools = ["mcp__*"]', ["asks", "denied", "denied"]),
    ],
)
def test_the_settings_decide_what_a_rooms_turn_may_do(world, server, chat, setting, expected):
    world.configure(setting)
    outcomes = []
    chat.on_wake = lambda turn: outcomes.extend(outcome(turn, tool) for tool in TOOLS)
    assert chat.slash("/technocore-watch add demo").ok
    server.post("demo")
    world.wait(3)
    assert outcomes == expected


@pytest.mark.parametrize(("setting", "posting"), [("", "asks"), ("taint.exposing_tools = []", "runs")])
def test_even_an_empty_page_makes_posting_ask_until_the_next_prompt(world, chat, setting, posting):
    world.configure(setting)
    assert chat.slash("/technocore-watch add demo").ok
    world.wait(1)
    with chat.human_says("read it") as turn:
        assert turn.call("technocore_watch_read", room="demo").ok
        assert [outcome(turn, tool) for tool in TOOLS] == ["runs", posting, posting]
    with chat.human_says("now post") as turn:
        assert [outcome(turn, tool) for tool in TOOLS] == ["runs"] * 3
