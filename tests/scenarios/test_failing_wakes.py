"""Wakes that fail, come late or come together, and alarms that are asked for twice."""

from itertools import count

import pytest

from commands.hosts import protocol
from tests.support.cli import json_lines
from tests.support.scenario import standing_alarm


def rate_limited(turn):
    turn.end("error", error={"message": "slow down", "status": 429})


def reminded(world, id="chat", **alarm):
    chat = world.session(id)
    with chat.human_says("remind me") as turn:
        assert turn.call("alarm_set", **{"note": "take the pills", "after_seconds": 60, **alarm}).ok
    return chat


def minutes_of_wakes(world):
    first, *later = (record.time for record in world.records("wake.admitted"))
    return [(time - first) // 60_000_000 for time in later]


def test_a_wake_that_fails_untouched_is_tried_again_after_a_minute_at_no_charge(world):
    chat = reminded(world)
    chat.on_wake = rate_limited
    world.jump(minutes=1)
    chat.on_wake = lambda turn: None

    world.jump(seconds=59)
    assert len(chat.notices) == 1
    assert "tried again at 2026-10-05 08:02" in chat.slash("/wake status").text
    world.jump(seconds=1)

    assert "take the pills" in chat.notices[1]
    assert (world.at().grants[0].wakes_spent, world.at().triggers) == (1, [])
    assert json_lines("ledger")[0]["grants"][0]["wakes"] == 1


def test_retries_back_off_and_a_reminder_that_never_came_is_shown_until_the_human_is_back(world):
    chat = reminded(world)
    chat.on_wake = rate_limited

    world.pass_time(minutes=125, step=1)
    assert minutes_of_wakes(world) == [1, 3, 7, 15, 31, 63, 123]
    assert "failed at each attempt (8 in all). The next attempt" in world.at().health.problems[0]

    world.jump(days=3)
    world.jump(days=40)
    assert "too late to try again" in world.at().health.problems[0]
    assert world.at().grants[0].wakes_spent == 0

    with chat.human_says("morning") as turn:
        assert "take the pills" in turn.added[0]
    assert (world.at().health.problems, world.at().triggers) == ([], [])


def test_a_wake_that_fails_after_a_tool_call_is_not_repeated(world):
    chat = reminded(world)
    with chat.woken(minutes=1) as turn:
        turn.call("read", file_path="notes.md")
        rate_limited(turn)

    world.jump(hours=1)

    assert len(chat.notices) == 1
    assert [notice.outcome for notice in world.at().notices] == ["error"]


@pytest.mark.parametrize(("outcomes", "wakes"), [(["error", "error"], 5), (["error", "completed"], 20)])
def test_wakes_back_off_when_all_their_subagents_fail(world, outcomes, wakes):
    chat, ids = standing_alarm(world, "research", every_seconds=900), count()

    def delegate(turn):
        for outcome in outcomes:
            turn.spawn(f"child-{next(ids)}").end(outcome)

    chat.on_wake = delegate
    world.pass_time(hours=5, step=15)

    assert len(chat.notices) == wakes
    assert ["Every subagent failed" in each for each in world.at().health.problems] == [True] * (wakes < 20)


def test_only_three_woken_sessions_work_at_once_and_a_hung_one_makes_room(world):
    chats = [reminded(world, f"chat-{number}") for number in range(6)]
    world.host_is_up = False
    world.jump(minutes=1)

    notices = [chat.admit() for chat in chats]
    assert [bool(notice) for notice in notices] == [True] * 3 + [False] * 3
    assert "other woken sessions" in world.at().triggers[-1].held

    first, *_others = (chat.deliver(notice) for chat, notice in zip(chats, notices[:3], strict=False))
    assert chats[3].admit() is None
    first.end()
    chats[3].deliver(chats[3].admit())
    assert chats[4].admit() is None

    world.jump(minutes=10)
    assert chats[4].admit()


def test_a_notice_that_the_host_holds_past_its_grace_wakes_nobody(world):
    chat = reminded(world, grace_seconds=600)
    world.host_is_up = False
    world.jump(minutes=1)
    notice = chat.admit()
    world.jump(hours=9)

    with chat.deliver(notice) as turn:
        assert not turn.entered
    world.settle()

    assert world.at().grants[0].wakes_spent == 0
    with chat.human_says("morning") as turn:
        assert "past its grace period" in turn.added[0]


def test_a_late_notice_says_that_it_is_late(world):
    held, missed = reminded(world, "held"), reminded(world, "missed")
    world.host_is_up = False
    world.jump(minutes=1)
    notice = held.admit()
    world.jump(hours=9)

    assert "late" not in notice.text
    assert "it is now 2026-10-05 17:01" in held.deliver(notice).added[0]
    assert "It comes late: it is now 2026-10-05 17:01" in missed.admit().text


def test_a_human_who_sets_an_alarm_is_told_of_its_delay_directly(world):
    chat = world.session()
    chat.slash("/wake grant quiet_hours=22:00-07:00")
    with chat.human_says("wake me at noon") as turn:
        turn.call("alarm_set", note="get up", at="2026-10-06T12:00")

    told = world.act("reschedule", trigger="t1", at="2026-10-06T05:00").text

    assert "\nIt will come at 2026-10-06 07:00 UTC" in told and "Tell the user" not in told


def test_an_alarm_inside_quiet_hours_says_when_it_will_really_come(world):
    chat = world.session()
    chat.slash("/wake grant quiet_hours=22:00-07:00")
    with chat.human_says("wake me at five") as turn:
        reply = turn.call("alarm_set", note="get up", at="2026-10-06T05:00").text

    assert not reply.startswith("Set")
    assert "Tell the user: It will come at 2026-10-06 07:00 UTC, not at 2026-10-06 05:00 UTC" in reply
    world.jump(hours=22, minutes=59)
    assert chat.notices == []
    world.jump(minutes=1)
    assert len(chat.notices) == 1


@pytest.mark.parametrize(
    ("profile", "heading", "caveat"),
    [("headless", "Saved, but", "exits when"), ("sdk", "Set", "only while it is open")],
)
def test_an_alarm_in_a_host_that_may_not_be_there_says_so(world, profile, heading, caveat):
    world.send("hello", protocol.Hello(protocol.PROTOCOL_VERSION, "other", "host", profile, "0.2.1"))
    with world.session().human_says("remind me tomorrow") as turn:
        reply = turn.call("alarm_set", note="call back", after_seconds=86_400).text

    assert reply.startswith(heading)
    assert caveat in reply


@pytest.mark.parametrize("schedule", [{"every_seconds": 3600}, {"rrule": "FREQ=MINUTELY;INTERVAL=60"}])
def test_editing_an_alarm_with_its_own_schedule_keeps_the_run_that_is_due(world, schedule):
    chat = standing_alarm(world, **schedule)
    due = world.at().triggers[0].due
    world.jump(minutes=50)

    with chat.human_says("reword it") as turn:
        assert turn.call("alarm_edit", id="t1", note="check twice", **schedule).ok

    assert [(each.due, each.note) for each in world.at().triggers] == [(due, "check twice")]


@pytest.mark.parametrize(
    "schedule",
    [{"after_seconds": 3600}, {"at": "2026-10-05T12:00"}, {"every_seconds": 3600}, {"cron": "0 9 * * *"}],
)
def test_the_same_alarm_three_times_is_one_alarm(world, schedule):
    chat = standing_alarm(world, **schedule)
    with chat.human_says("do it") as turn:
        for _attempt in range(2):
            world.jump(seconds=5)
            assert "set already" in turn.call("alarm_set", note="check", **schedule).text
        assert turn.call("alarm_set", note="something else", **schedule).ok

    assert [each.note for each in world.at().triggers] == ["check", "something else"]


def test_the_same_unconfirmed_alarm_three_times_is_one_proposal(world):
    with world.session().human_says("check hourly") as turn:
        replies = {turn.call("alarm_set", note="check", every_seconds=3600).text for _attempt in range(3)}

    assert len(replies) == 1
    assert [grant.state for grant in world.at().grants] == ["proposed"]


def test_a_running_turn_is_told_of_a_cancelled_alarm_and_cannot_set_it_again_by_itself(world):
    chat = standing_alarm(world, every_seconds=3600)
    with chat.woken(hours=1) as turn:
        world.act("cancel", trigger="t1")
        turn.step()
        turn.step()

        assert ["The user cancelled t1" in each for each in turn.added] == [True]
        assert turn.call("alarm_set", note="look again", every_seconds=3600).text.startswith("Not set yet")
    assert world.at().triggers == []

    with chat.human_says("go on after all") as turn:
        assert turn.call("alarm_set", note="check", every_seconds=3600).text.startswith("Set")
