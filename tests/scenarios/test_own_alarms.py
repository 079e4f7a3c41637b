"""A human schedules, moves and runs wakes without the model."""

import pytest

from commands.decide.base import Rejected
from tests.support.cli import run
from tests.support.scenario import standing_alarm


@pytest.fixture
def chat(world):
    return world.session()


def test_wake_every_sets_an_alarm_whose_prompt_and_tools_are_as_typed(world, chat):
    assert chat.slash("/wake every 30m tools=coding usd=2 x=1 is  set?\nThen fix it").text.startswith("Set")
    allowed = []
    chat.on_wake = lambda turn: allowed.append(turn.call("bash", command="make").ok)
    world.pass_time(hours=1, step=10)
    assert allowed == [True, True]
    assert r'Your note: "x=1 is  set?\nThen fix it"' in chat.notices[0]
    assert [(grant.basis, grant.usd) for grant in world.at().grants] == [("direct", 2)]
    assert "/wake every 30m" in chat.slash("/wake why").text


@pytest.mark.parametrize(
    ("typed", "due"),
    [
        ('every "0 9 * * 1-5"', "05 09:00"),
        ("every “0 9 * * 2”", "06 09:00"),
        ("every @daily", "06 00:00"),
        ("every 2 hours", "05 10:00"),
        ("every FREQ=DAILY;BYHOUR=7", "06 07:00"),
        ("in 90m", "05 09:30"),
        ("at 2026-10-07T12:00", "07 12:00"),
    ],
)
def test_each_way_of_saying_when(world, chat, typed, due):
    assert chat.slash(f"/wake {typed} Look at it").ok
    assert [(f"{each.due:%d %H:%M}", each.note) for each in world.at().triggers] == [(due, "Look at it")]


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("every", "Say when"),
        ("every 30m", "then the prompt"),
        ("every 0 9 * * 1-5 look", "cron in quotes"),
        ("every morning look", "not a schedule"),
        ("every 5s look", "at least"),
        ("in soon look", "not a length of time"),
        ("every 1h days=many look", "days"),
    ],
)
def test_a_mistake_is_named_and_sets_nothing(world, chat, typed, complaint):
    reply = chat.slash(f"/wake {typed}")
    assert (reply.ok, complaint in reply.text, world.events("grant.bound")) == (False, True, [])


def test_running_an_alarm_now_takes_nothing_from_its_schedule(world, chat):
    world.act("alarm", session="chat", note="report", cron="0 9 * * *", days=2, tools=["coding"])
    allowed = []
    chat.on_wake = lambda turn: allowed.append(turn.call("bash", command="make").ok)
    for _ in range(3):
        assert chat.slash("/wake run t1").ok
        assert "waiting already" in chat.slash("/wake run t1").text
        world.settle()
    assert [each.id for each in world.at().triggers] == ["t1"]
    world.pass_time(hours=26, step=60)
    assert (allowed, world.events("wake.refused")) == ([True] * 5, [])


def test_a_run_says_that_a_pause_holds_it(world, chat):
    world.act("alarm", session="chat", note="report", every_seconds=3600)
    world.act("pause")
    assert "wakes are paused" in world.act("run", trigger="t1").text


def test_a_reminder_moved_past_its_grant_still_comes(world, chat):
    with chat.human_says("remind me") as turn:
        turn.call("alarm_set", note="stretch", after_seconds=600)
    assert world.act("reschedule", trigger="t1", after_seconds=1200).ids == ["t1", "g1"]
    assert world.act("reschedule", trigger="t1", at="2026-10-15T08:00").ids == ["t1", "g2"]
    world.jump(days=9)
    assert chat.notices == []
    world.jump(days=1)
    assert ["stretch" in notice for notice in chat.notices] == [True]


def test_a_faster_schedule_gets_its_budget_and_keeps_the_other_terms(world, chat):
    world.act("alarm", session="chat", note="n", every_seconds=7200, days=1, tools=["coding"], steps=9)
    world.act("reschedule", trigger="t1", every_seconds=3600)
    old, new = world.at().grants
    assert (old.state, new.tools, new.steps, new.expires) == ("revoked", ("coding",), 9, old.expires)
    assert (old.wakes, new.wakes) == (11, 23)


def test_an_alarm_stays_under_its_standing_grant(world):
    standing_alarm(world, every_seconds=7200)
    assert world.act("reschedule", trigger="t1", cron="0 9 * * *").ids == ["t1", "g1"]


def test_only_new_words_clear_the_taint_of_a_note(world, chat):
    with chat.human_says("read this and remind me") as turn:
        turn.call("web_fetch", url="http://127.0.0.1/page")
        turn.call("alarm_set", note="from the page", after_seconds=600)
    world.act("reschedule", trigger="t1", after_seconds=900, note="from the page")
    world.act("run", trigger="t1")
    world.act("reschedule", trigger="t1", note="my own words")
    assert [each.taint for each in world.events("trigger.armed")] == ["exposed"] * 3 + ["clean"]


def test_a_watch_cannot_be_moved_or_run(world, chat):
    world.act("watch", session="chat", webhook=True)
    for action in ("reschedule", "run"):
        with pytest.raises(Rejected, match="not an alarm"):
            world.act(action, trigger="t1")


def test_the_verbs_add_edit_and_run(world, chat, monkeypatch):
    world.stop()
    assert "needs a terminal" in run("alarm", "add", "Look", "--every", "1h", "--session", "cha", exits=2)
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)
    added = run("alarm", "add", "Look", "--every", "1h", "--branches", "fix/*", "--session", "cha")
    assert ("every 1 hour" in added, "may push to fix/*" in added) == (True, True)
    assert "not a length of time" in run("alarm", "edit", "t1", "--every", "often", exits=2)
    assert "cron 0 9 * * *" in run("alarm", "edit", "t1", "--cron", "0 9 * * *")
    assert "One extra run of t1" in run("alarm", "run", "t1")
    world.start()
    world.settle()
    assert ['"Look"' in notice for notice in chat.notices] == [True]
