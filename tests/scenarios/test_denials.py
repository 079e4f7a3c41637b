"""When a stopped command is put to the human, how long it waits, and answering several at once."""

import pytest

from commands.decide.base import Rejected
from tests.support.cli import run
from tests.support.scenario import standing_alarm

DROP = {"command": "docker volume rm shop"}


def waiting(world):
    return [each.id for each in world.at().approvals if each.state == "pending"]


def rejected(*names):
    return f"Rejected {', '.join(f'bash “docker volume rm {name}”' for name in names)}."


def deny(turn, *names):
    for name in names:
        assert not turn.call("bash", command=f"docker volume rm {name}").ok


def test_under_full_access_only_a_user_who_is_present_is_asked(world):
    with world.session().human_says("go") as turn:
        assert turn.call("bash", **DROP, full_access=True, human="yes").ok
        world.jump(minutes=31)
        assert not turn.call("bash", **DROP, full_access=True, human="yes").ok
    with standing_alarm(world, "coding", "night", after_seconds=60).woken(minutes=1) as turn:
        assert not turn.call("bash", **DROP, full_access=True, human="yes").ok
    calls = [each for each in world.events("gate.decided") if each.tool == "bash"]
    assert [each.outcome for each in calls] == ["ask", "deny", "deny"]


def test_a_setting_keeps_full_access_free_of_questions(world):
    world.configure('gate.under_full_access = "deny"')
    world.settle()
    with world.session().human_says("go") as turn:
        assert "waits as a1" in turn.call("bash", **DROP, full_access=True, human="yes").text


def test_a_denial_lapses_when_the_turn_of_its_humans_next_prompt_is_over(world):
    chat = world.session()
    with chat.human_says("go") as turn:
        deny(turn, "one", "two", "three")
    with world.session("other").human_says("something else"):
        pass
    world.jump(hours=9)
    assert waiting(world) == ["a1", "a2", "a3"]
    with chat.human_says("why did that stop?") as turn:
        world.settle()
        assert chat.slash("/wake approve a2").ok
        deny(turn, "three")
    world.host_is_up = False
    world.settle()
    assert [(each.id, each.state) for each in world.at().approvals] == [("a2", "approved"), ("a3", "pending")]
    assert [(each.approval, each.lapsed) for each in world.events("approval.expired")] == [("a1", True)]
    assert "lapsed when you moved on" in chat.slash("/wake approve a1").text
    assert "lapsed" not in chat.slash("/wake approve a4").text


def test_the_nights_denials_stay_and_are_listed_first(world):
    chat = standing_alarm(world, "coding", after_seconds=7200)
    with world.session("day").human_says("go") as turn:
        deny(turn, "day")
        world.jump(minutes=31)
        deny(turn, "away")
    with chat.woken(hours=2) as turn:
        deny(turn, "night")
    shown = run("status", exits=3)
    assert shown.index("a2  ") < shown.index("a3  ") < shown.index("a1  ")
    for session in world.sessions.values():
        session.human_says("good morning").end()
    world.settle()
    assert waiting(world) == ["a2", "a3"]


def test_several_calls_are_answered_together_or_not_at_all(world):
    chat, other = world.session(), world.session("other")
    with chat.human_says("go") as turn:
        deny(turn, "one", "two", "three", "four")
    with other.human_says("go") as turn:
        deny(turn, "five", "six")
    with pytest.raises(Rejected, match=r"a9.*None of the calls"):
        world.act("approve", approvals=["a1", "a9"])
    with pytest.raises(Rejected, match="not both"):
        world.act("reject", approvals=["a1"], all=True)
    assert len(waiting(world)) == 6

    assert "Approved bash “docker volume rm two”" in chat.slash("/wake approve a1 a2 a2").text
    assert chat.slash("/wake reject all").text == rejected("three", "four")
    assert "docker volume rm six" in world.act("approve", all=True).text
    results = []
    chat.on_wake = lambda turn: results.extend(
        turn.call("bash", command=f"docker volume rm {name}").ok for name in ("one", "two", "three")
    )
    world.settle()
    assert results == [True, True, False]


def test_a_session_takes_the_command_lines_spellings(world):
    chat = world.session()
    with chat.human_says("go") as turn:
        deny(turn, "one", "two", "three", "four", "five")
    assert chat.slash("/wake reject a1, a2").text == rejected("one", "two")
    assert chat.slash("/wake reject a3,a4").text == rejected("three", "four")
    assert chat.slash("/wake reject --all").text == rejected("five")


def test_the_command_line_rejects_by_id_or_all(world):
    with world.session().human_says("go") as turn:
        deny(turn, "one", "two", "three")
    world.stop()
    assert "either ids, or --all" in run("reject", exits=2)
    assert "needs a terminal" in run("approve", "--all", exits=2)
    assert run("reject", "a1", "a3") == rejected("one", "three") + "\n"
    assert run("reject", "--all") == rejected("two") + "\n"
    assert "no call is waiting" in run("reject", "all", exits=2)
    world.start()


def test_watch_only_mode_stops_only_what_is_hard_and_says_what_it_let_pass(world):
    world.configure("gate.watch_only = true")
    world.settle()
    with world.session().human_says("go") as turn:
        assert turn.call("bash", **DROP).ok
        assert (
            "git-force-push"
            in turn.call("bash", command="docker volume rm shop; git push -f origin main").text
        )
        assert "self-loader" in turn.call("bash", command="dsh plugin add ./mine").text
    with standing_alarm(world, "read", "night", after_seconds=60).woken(minutes=1) as turn:
        assert "outside the grant" in turn.call("bash", **DROP).text
    status = world.at()
    assert (status.watch_only, status.watched_count) == (True, 1)
    assert [each.call for each in status.watched] == ["bash “docker volume rm shop”"]
    assert "Watch-only mode\n  It is on" in run("status", exits=3)
    assert "would have stopped it" in run("replay")

    world.configure("")
    world.settle()
    with world.sessions["chat"].human_says("again") as turn:
        assert not turn.call("bash", **DROP).ok
    assert "Watch-only" not in run("status", exits=3)
