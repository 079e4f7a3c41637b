"""Every reason not to wake, and what becomes of the activity that was refused."""

import subprocess
import sys

from commands.hosts import protocol
from tests.support.scenario import standing_alarm


def reasons(world):
    return [event.reasons for event in world.events("wake.refused")]


def test_a_forgotten_alarm_stops_after_day_seven_with_a_handful_of_refusals(world):
    chat = world.session()
    with chat.human_says("check every half hour") as turn:
        turn.call("alarm_set", note="check", every_seconds=1800, human="yes")

    world.pass_time(days=14, step=30)

    (bound,) = world.events("grant.bound")
    assert len(chat.notices) == 7 * 48 - 1
    assert max(record.time for record in world.records("wake.admitted")) < bound.terms.expires
    assert reasons(world) == [("grant_expired", "budget_exhausted")]
    assert world.at().triggers[0].state == "suspended"


def test_three_failed_turns_stop_wakes_visibly_until_the_backoff_is_over(world):
    chat = standing_alarm(world, every_seconds=300)

    def run_out_of_credit(turn):
        turn.call("read", file_path="notes.md")
        turn.end("error", error={"message": "no credit", "code": "QUOTA", "status": 402})

    chat.on_wake = run_out_of_credit
    world.pass_time(minutes=60, step=5)

    assert len(chat.notices) == 3
    assert reasons(world) == [("failing",)]
    assert "3 woken turns in a row failed" in world.at().health.problems[0]
    assert "the last woken turns all failed" in chat.slash("/wake status").text

    chat.on_wake = lambda turn: None
    world.pass_time(minutes=20, step=5)
    assert len(chat.notices) == 5
    assert world.at().health.problems == []


def test_a_wake_revoked_from_another_process_is_not_delivered_after_a_restart(world):
    chat = standing_alarm(world, after_seconds=60)
    world.host_is_up = False
    world.jump(minutes=1)
    notice = chat.admit()

    world.stop()
    subprocess.run([sys.executable, "-m", "commands.cli", "revoke", "g1"], check=True)
    world.start()

    assert not chat.deliver(notice).entered
    assert world.events("notice.delivered") == []
    assert [event.reason for event in world.events("notice.withdrawn")] == ["grant_revoked"]
    assert world.at(world.runtime.state.position).grants[0].wakes_spent == 0


def test_seventeen_hourly_alarms_and_a_jump_of_28_hours_make_one_wake(world):
    chat = world.session()
    for hour in range(1, 18):
        with chat.human_says(f"remind me in {hour} hours") as turn:
            turn.call("alarm_set", note=f"note {hour}", after_seconds=hour * 3600)

    world.jump(hours=28)

    (notice,) = chat.notices
    assert all(f'"note {hour}"' in notice for hour in range(1, 18))
    assert [grant.wakes_spent for grant in world.at().grants] == [1] * 17


def test_due_times_missed_in_sleep_become_one_fire_with_a_count(world):
    chat = standing_alarm(world, cron="0 * * * *")

    world.jump(hours=28)

    assert [event.count for event in world.events("trigger.fired")] == [28]
    assert "came due 28 times" in chat.notices[0]


def test_a_clock_set_back_fires_nothing_twice_and_revives_no_grant(world):
    chat = standing_alarm(world, "days=1", cron="0 * * * *")
    world.pass_time(hours=3, step=60)

    world.jump(hours=-2)
    world.restart()
    world.pass_time(hours=2, step=30)
    assert len(chat.notices) == 3

    world.jump(days=1)
    world.jump(days=-1)
    world.pass_time(hours=30, step=60)
    due_times = [event.due for event in world.events("trigger.fired")]
    assert len(chat.notices) == 3 and len(due_times) == len(set(due_times))
    assert world.at(world.runtime.state.position).grants[0].state == "expired"


def test_an_alarm_past_its_grace_is_too_late_and_is_attached_to_the_next_prompt(world):
    chat = standing_alarm(world, after_seconds=60, grace_seconds=300)

    world.jump(hours=1)
    with chat.human_says("morning") as turn:
        assert "past its grace period" in turn.added[0]

    assert reasons(world) == [("too_late",)]
    assert chat.notices == []
    assert world.at().grants[0].wakes_spent == 0
    assert world.at().triggers == []


def test_an_alarm_for_a_removed_or_archived_session_costs_nothing(world):
    for how in ("removed", "archived"):
        standing_alarm(world, id=how, every_seconds=600).gone = how

    world.pass_time(hours=2, step=10)

    assert reasons(world) == [("target_gone",)] * 2
    assert [grant.wakes_spent for grant in world.at().grants] == [0, 0]


def test_a_grant_moves_with_its_alarm_and_what_is_left_of_it(world):
    old = standing_alarm(world, "wakes=3", every_seconds=600)
    world.jump(minutes=10)
    old.gone = "archived"
    world.jump(minutes=10)

    new = world.session("new")
    assert new.slash("/wake move").ok
    world.pass_time(hours=2, step=10)

    assert (len(old.notices), len(new.notices)) == (1, 2)
    assert reasons(world)[-1] == ("budget_exhausted",)


def test_quiet_hours_hold_a_wake_back_until_they_end(world):
    chat = standing_alarm(world, "quiet_hours=22:00-07:00 time_zone=Asia/Shanghai", at="2026-10-05T15:00Z")

    world.pass_time(hours=14, step=60)
    assert chat.notices == []
    assert world.at().triggers[0].reasons == ("quiet_hours",)
    world.jump(hours=1)

    (refused,) = world.events("wake.refused")
    assert refused.retry_at == world.records("wake.admitted")[0].time


def test_the_minimum_interval_and_the_daily_budget_limit_the_rate(world):
    chat = standing_alarm(world, "gap_seconds=3600 wakes_per_day=4", every_seconds=600)

    world.pass_time(hours=24, step=10)
    assert len(chat.notices) == 4
    world.jump(minutes=10)

    assert len(chat.notices) == 5
    assert set(reasons(world)) == {("rate_limited",)}


def test_the_daily_cap_stands_over_all_grants(world):
    world.configure("[wakes]\nper_day = 3")
    chats = [standing_alarm(world, id=id, every_seconds=3600) for id in "ab"]

    world.pass_time(hours=12, step=60)

    assert sum(len(chat.notices) for chat in chats) == 3


def test_a_pause_outlives_a_restart_and_its_activity_wakes_once_on_resume(world):
    chat = standing_alarm(world, every_seconds=600)
    world.act("pause")
    world.restart()

    world.pass_time(hours=2, step=10)
    assert (chat.notices, reasons(world)) == ([], [("paused",)])
    world.act("resume")
    world.settle()

    assert len(chat.notices) == 1 and "came due 12 times" in chat.notices[0]


def test_a_busy_session_or_an_absent_host_just_waits_and_status_says_so(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.human_says("a long job"):
        world.jump(minutes=5)
        assert "busy" in world.at().triggers[0].held
    world.host_is_up = False
    world.send("goodbye", protocol.Goodbye("bridge"))

    assert "waits for DSH" in world.at().triggers[0].held
    assert world.events("wake.refused", "wake.admitted") == []


def test_the_human_is_told_once_before_a_grant_runs_out_and_can_renew_it(world):
    chat = standing_alarm(world, cron="0 9 * * *")
    world.pass_time(days=6, hours=12, step=6 * 60)

    with chat.human_says("hello") as turn:
        assert "/wake renew g1" in turn.added[0]
    with chat.human_says("again") as turn:
        assert turn.added == []
    assert "g1 is running out" in world.at().health.warnings[0]
    assert chat.slash("/wake renew").ok
    world.pass_time(days=3, step=6 * 60)

    assert len(chat.notices) == 10
    assert [grant.state for grant in world.at().grants] == ["replaced", "live"]


def test_an_alarm_whose_grant_ended_a_month_ago_is_dropped(world):
    standing_alarm(world, "days=1", every_seconds=3600)

    world.jump(days=2)
    world.jump(days=31)

    assert [event.by for event in world.events("trigger.cancelled")] == ["service"]
    assert world.runtime.state.sessions == {}


def test_rewording_an_alarm_after_the_clock_went_back_does_not_fire_its_due_time_again(world):
    chat = standing_alarm(world, cron="0 * * * *")
    world.jump(hours=1)
    world.jump(minutes=-30)

    with chat.human_says("call it something else") as turn:
        assert turn.call("alarm_edit", id="t1", note="other").ok
    world.jump(minutes=30)

    assert len(chat.notices) == 1


def test_an_alarm_that_quiet_hours_would_hold_past_its_grant_or_its_grace_is_not_set(world):
    chat = standing_alarm(world, "days=2 quiet_hours=06:00-09:00", at="2026-10-05T10:00")

    with chat.woken(hours=2) as turn:
        assert "quiet hours" in turn.call("alarm_set", note="n", at="2026-10-07T07:00").text
        assert "quiet hours" in turn.call("alarm_set", note="n", at="2026-10-06T07:00", grace_seconds=60).text
        assert turn.call("alarm_set", note="n", at="2026-10-06T07:00").ok
