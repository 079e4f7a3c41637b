"""What a human is told, and when."""

import asyncio

import pytest

from commands.hosts import protocol
from tests.support.notifying import labels
from tests.support.outcomes import PRICES, say, shell
from tests.support.projects import write
from tests.support.scenario import standing_alarm
from tests.support.waiting import PATIENCE_SECONDS


def configure(world, toml):
    world.configure(toml)
    world.settle()


def reminder(world, id="chat"):
    chat = world.session(id)
    with chat.human_says("remind me") as turn:
        assert turn.call("alarm_set", note="stretch", after_seconds=60).ok
    return chat


async def compared(world):
    """Let the service record what the turn changed."""
    background = asyncio.create_task(world.service.run_background())
    async with asyncio.timeout(PATIENCE_SECONDS):
        while world.runtime.state.checkpoints.open:
            await world.runtime.changed(1)
    background.cancel()
    await asyncio.wait([background])


def test_a_reminders_reply_is_told_once_even_across_a_restart(world, phone):
    with reminder(world).woken(minutes=1) as turn:
        say(turn, "Time to stretch!")
    world.run(world.service.tick())
    world.restart()

    (told,) = phone.after()
    assert told["title"] == "wakeledger: Reminder" and "Time to stretch!" in told["message"]
    world.restart()
    phone.after(hours=1)
    assert len(phone.received()) == 2


def test_a_reminders_reply_is_told_beside_a_call_that_it_left(world, phone):
    with reminder(world).woken(minutes=1) as turn:
        shell(turn, "touch x")
        say(turn, "Time to stretch!")
    asked, told = phone.after()
    assert "touch x" in asked["message"] and "Time to stretch!" in told["message"]


def test_answering_a_reminders_call_does_not_lose_its_unsent_reply(world, phone):
    with reminder(world).woken(minutes=1) as turn:
        shell(turn, "touch x")
        say(turn, "Time to stretch!")
    world.settle()
    world.act("reject", approval="a1")
    (told,) = phone.after()
    assert "Time to stretch!" in told["message"]


def test_nothing_is_sent_about_attended_work_or_a_wake_that_went_well(world, phone):
    chat = standing_alarm(world, "coding", every_seconds=600)
    with chat.human_says("clean up") as turn:
        assert not shell(turn, "terraform destroy").ok
        assert turn.call("grant_request", tools=["research"], reason="to look").ok
        shell(turn, "make test", exits=2)
        turn.call("report", status="needs_you", note="look")
        phone.after(minutes=5)
    with chat.woken(minutes=5) as turn:
        shell(turn, "make test")
        turn.call("report", status="nothing_to_do", note="all green")

    phone.after(hours=1)
    assert len(world.at().approvals) == 1 and len(phone.received()) == 1


def test_a_humans_own_turn_is_told_of_once_they_have_been_away(world, phone):
    with world.session().human_says("I'm off to bed") as turn:
        world.jump(minutes=31)
        shell(turn, "terraform destroy")
        (asked,) = phone.after("call")
    assert "terraform destroy" in asked["message"]


@pytest.mark.parametrize(
    ("act", "title", "words"),
    [
        (lambda turn: shell(turn, "make test", "3 failed", exits=2), "failed", "3 failed"),
        (lambda turn: turn.end("error", error={"message": "no credit"}), "failed", "no credit"),
        (lambda turn: turn.call("report", status="done", note="PR 7 is up"), "reports", "PR 7 is up"),
        (lambda turn: turn.call("report", status="needs_you"), "reports", "says it needs you"),
        (lambda turn: turn.call("grant_request", tools=["research"], reason="docs"), "grant waits", "docs"),
    ],
)
def test_what_a_wake_leaves_for_the_human_is_told(world, phone, act, title, words):
    with standing_alarm(world, "coding", after_seconds=60).woken(minutes=1) as turn:
        act(turn)
    (told,) = phone.after()
    assert title in told["title"] and words in told["message"]


def test_a_grant_that_is_running_out_is_told_once(world, phone):
    standing_alarm(world, "read days=7", every_seconds=86_400, note="the daily look")
    assert phone.after(days=5) == []
    phone.after(days=1, minutes=1)
    (told,) = phone.after(hours=1)
    assert "g1 lasts until 2026-10-12" in told["message"] and "the daily look" in told["message"]


def test_a_wake_that_waits_for_its_host_is_told_once_though_it_keeps_firing(world, phone):
    standing_alarm(world, "read", every_seconds=60, note="look at CI")
    world.host_is_up = False
    world.send("goodbye", protocol.Goodbye("bridge"))
    assert phone.after(seconds=90) == []
    for _ in range(5):
        shown = phone.after(minutes=1)
    (told,) = shown
    assert "host is away" in told["title"] and "look at CI" in told["message"]


def test_a_host_that_stops_during_unattended_work_is_told_of(world, phone):
    with standing_alarm(world, "read", after_seconds=60).woken(minutes=1):
        world.host_is_up = False
        world.send("goodbye", protocol.Goodbye("bridge"))
        phone.after(minutes=2)
        (told,) = phone.after()
        assert "stopped during unattended work" in told["message"]


def test_a_burst_rings_once_and_only_its_first_questions_come_singly(world, phone):
    with standing_alarm(world, "read", after_seconds=60).woken(minutes=1) as turn:
        for n in range(8):
            shell(turn, f"touch {n}")
    shown = phone.after()
    assert [labels(each) for each in shown] == [["Approve", "Reject"]] * 5 + [[]]
    assert [each["priority"] for each in shown] == [4] + [2] * 5
    assert shown[-1]["title"] == "wakeledger: 3 notifications" and "touch 7" in shown[-1]["message"]


def test_a_session_that_keeps_failing_is_told_of_hourly(world, phone):
    chat = standing_alarm(world, "coding", every_seconds=600)
    chat.on_wake = lambda turn: shell(turn, "make test", exits=2)
    for _ in range(8):
        phone.after(minutes=10)
        shown = phone.after(seconds=2)
    assert [each["title"] for each in shown] == [
        "wakeledger: Unattended work failed",
        "wakeledger: 6 notifications",
    ]


def test_quiet_hours_hold_news_even_of_a_turn_that_live_state_drops_and_forget_what_was_settled(world, phone):
    configure(world, '[notify]\nquiet_hours = "07:00-12:00"')
    chat = reminder(world)
    chat.slash("/wake grant read wakes_per_day=100")
    with chat.human_says("and poll") as turn:
        assert turn.call("alarm_set", note="poll", every_seconds=300).ok
    with chat.woken(minutes=1) as turn:
        say(turn, "Time to stretch!")
    with chat.woken(minutes=4) as turn:
        shell(turn, "touch x")
    phone.after()
    world.act("reject", approval="a1")
    world.pass_time(hours=2, step=5)
    assert phone.after() == []
    assert not any(turn.reply for turn in world.at().turns)

    (told,) = phone.after(hours=2)
    assert "Time to stretch!" in told["message"]


def test_the_digest_has_outcomes_changed_files_and_cost_and_comes_once_a_day(world, phone, tmp_path):
    configure(world, f'[notify]\ndigest = "7:30"\nquiet_hours = "22:00-09:00"\nskip = ["grant"]\n{PRICES}')
    (project := tmp_path / "shop").mkdir()
    world.cwd = str(project)
    with standing_alarm(world, "coding", after_seconds=3600).woken(hours=1) as turn:
        assert turn.call("bash", command="make fix", cwd=world.cwd).ok
        write(project, {"fixed.py": "pass\n"})
        say(turn, "Fixed the build.")
    world.run(compared(world))

    assert phone.after(hours=22) == []
    phone.after(minutes=31)
    (digest,) = phone.after(hours=3)
    assert all(each in digest["message"] for each in (": 1. Cost: $0.020", "Fixed the build.", "fixed.py"))
    phone.after(hours=21)
    assert ": 0. Cost: $0.00" in phone.after()[1]["message"]


def test_secrets_are_masked_and_titles_alone_carry_no_words(world, phone):
    key = "sk-" + "A1b2" * 8
    with reminder(world).woken(minutes=1) as turn:
        say(turn, f"The key is {key}")
    (told,) = phone.after()
    assert "The key is [masked]" in told["message"]

    configure(world, '[notify]\ndetail = "titles"\ndigest = "09:00"')
    chat = standing_alarm(world, "read", "other", every_seconds=600, note="private")
    with chat.woken(minutes=10) as turn:
        shell(turn, "touch private")
        turn.call("grant_request", tools=["research"], reason="private")
        phone.after(minutes=2)
        phone.after()
    with chat.woken(minutes=10) as turn:
        say(turn, "private")
        turn.call("report", status="failed", note="private")
    phone.after(hours=1)
    phone.after()
    later = phone.received()[2:]
    assert len(later) >= 5 and "private" not in str(later) and "project" not in str(later)
    assert labels(phone.shown("call")[0]) == ["Reject"]


def test_a_reply_too_long_for_ntfy_is_cut(world, phone):
    chats = [reminder(world, f"chat-{n}") for n in range(12)]
    for chat in chats:
        chat.on_wake = lambda turn: say(turn, "伸展" * 1000)
    world.jump(minutes=1)
    (told,) = phone.after()
    assert told["title"] == "wakeledger: 12 notifications" and "attachment" not in told
