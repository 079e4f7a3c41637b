"""Buttons: what they do, and what cannot be done with them."""

import pytest

from commands.decide.triggers import Arm, arm
from commands.decide.watches import WatchEvent, record_watch_event
from eventstore.events.checks import CheckFired
from eventstore.events.triggers import At
from tests.support.notifying import labels
from tests.support.outcomes import shell, use
from tests.support.scenario import standing_alarm
from tests.support.working import work


def denied(world, phone, *commands, terms="read"):
    chat = standing_alarm(world, terms, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        for command in commands:
            assert not shell(turn, command).ok
    return chat, phone.after("call")


def code(message, label):
    return next(action["body"] for action in message["actions"] if action["label"] == label)


def stranger_wakes(world, chat):
    due, terms = world.runtime.now() + 1, world.runtime.state.grants["g1"].terms
    with chat.human_says("watch the room"):
        world.run(
            world.runtime.submit(arm, Arm("chat", At(due), {"note": "n"}, terms, due=due, untrusted=True))
        )
    return chat.woken(seconds=1)


def test_approve_is_a_humans_message_from_the_phone_and_withdraws_the_question(world, phone):
    chat, (asked,) = denied(world, phone, "touch x")
    assert "command: touch x\n(in the folder /project)" in asked["message"]
    ran = []
    chat.on_wake = lambda turn: ran.extend(shell(turn, "touch x").ok for _ in range(1))

    phone.tap(asked, "Approve")

    (receipt,) = phone.after()
    assert ran == [True] and "Approved a1." in receipt["message"]
    said = world.events("message.seen")[-1]
    assert (said.sender, said.channel) == ("human", "phone")
    assert world.events("grant.bound")[-1].message_id == said.message_id


def test_a_message_takes_one_answer(world, phone):
    _chat, (asked,) = denied(world, phone, "touch x")
    phone.tap(asked, "Reject")
    position = world.runtime.state.position
    for label in ("Reject", "Approve"):
        phone.tap(asked, label)
    assert world.runtime.state.position == position and world.at().approvals == []


def test_forged_and_expired_codes_do_nothing(world, phone):
    _chat, (first, second) = denied(world, phone, "touch x", "touch y")
    id, _button, expires, signature = code(first, "Approve").split(".")
    other = code(second, "Approve").split(".")[0]
    position = world.runtime.state.position
    for forged in (
        "approve a1",
        code(first, "Reject").replace("reject", "approve"),
        f"{other}.approve.{expires}.{signature}",
        f"{id}.approve.{int(expires) + 1}.{signature}",
        f"{id}.approve.{expires}.{'0' * 32}",
        f"{id}.approve.{expires}.{'é' * 32}",
    ):
        phone.tap(first, "Approve", forged)
    world.jump(hours=24)
    phone.tap(first, "Approve")
    assert world.runtime.state.position == position


def test_a_question_settled_elsewhere_is_withdrawn_and_its_buttons_are_dead(world, phone):
    _chat, (asked,) = denied(world, phone, "touch x")
    world.act("reject", approval="a1")
    assert phone.after() == []
    phone.tap(asked, "Approve")
    assert world.events("notification.answered") == [] and world.runtime.state.outbox.notifications == {}


@pytest.mark.parametrize(
    "command", ["echo " + "x" * 800, "true\n" * 20 + "touch x", "API_TOKEN=hunter2hunter2 ./deploy"]
)
def test_a_call_that_cannot_be_shown_whole_has_no_approve(world, phone, command):
    _chat, (asked,) = denied(world, phone, command)
    assert labels(asked) == ["Reject"] and "cannot be shown whole" in asked["message"]


def test_a_call_that_a_strangers_text_led_to_has_no_approve(world, phone):
    chat = standing_alarm(world, "coding", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        use(turn, "web_fetch", url="http://127.0.0.1/")
        assert not shell(turn, "git push").ok
        assert not use(turn, "send_invoice").ok
    with stranger_wakes(world, chat) as turn:
        assert not shell(turn, "touch x").ok
    shown = phone.after("call")
    assert [labels(each) for each in shown] == [["Reject"]] * 3
    assert all("Untrusted text led to this call" in each["message"] for each in shown)


@pytest.mark.parametrize(
    ("set_by", "reads_a_page", "approvable"),
    [("human", False, True), ("human", True, False), ("stranger", False, False)],
)
def test_a_check_of_this_machine_keeps_approve_while_no_stranger_has_a_part(
    world, phone, set_by, reads_a_page, approvable
):
    chat = world.session()
    chat.slash("/wake grant read led_tools=watch_set,web_fetch")
    with chat.human_says("watch it") if set_by == "human" else stranger_wakes(world, chat) as turn:
        assert turn.call("watch_set", port=9, when="opens", note="look", human="yes").ok
    (trigger,) = world.runtime.state.triggers
    world.run(world.runtime.submit(record_watch_event, WatchEvent(CheckFired(trigger, "opened"), {})))
    with chat.woken(minutes=1) as turn:
        if reads_a_page:
            assert use(turn, "web_fetch", url="http://127.0.0.1/", human="yes").ok
        assert not shell(turn, "touch x").ok
    (asked,) = phone.after("call")
    assert ("Approve" in labels(asked)) is approvable and "ntrusted text" in asked["message"]


def test_approve_is_refused_once_a_stranger_has_led_to_the_same_call(world, phone):
    chat, (asked,) = denied(world, phone, "touch x")
    with stranger_wakes(world, chat) as turn:
        shell(turn, "touch x")
    phone.tap(asked, "Approve")
    receipt, again = phone.after()
    assert "Nothing was done" in receipt["message"] and labels(again) == ["Reject"]
    assert [each.state for each in world.at().approvals] == ["pending"]


def proposed(world, phone, tool="grant_request", **arguments):
    (project := world.home.path.with_name("project")).mkdir()
    world.cwd = str(project)
    chat = standing_alarm(world, f"research,{tool}", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        assert "needs the user's confirmation" in turn.call(tool, cwd=world.cwd, **arguments).text
    return phone.after("grant waits")[0]


def test_confirm_binds_the_proposal_that_was_shown_once(world, phone):
    asked = proposed(world, phone, "watch_set", command="df -h", every_seconds=600, note="Look.\nTerms: none")
    assert "command: df -h\n" in asked["message"] and "OUTSIDE the host's sandbox" in asked["message"]
    assert asked["message"].count("\nTerms: ") == 1 and "Look.⏎Terms: none”" in asked["message"]

    phone.tap(asked, "Confirm")
    phone.tap(asked, "Decline")

    (receipt,) = phone.after()
    said, bound = world.events("message.seen")[-1], world.events("grant.bound")[-1]
    assert "Confirmed g2." in receipt["message"] and (said.sender, said.channel) == ("human", "phone")
    assert (bound.grant, bound.message_id) == ("g2", said.message_id) and not world.events("grant.revoked")
    assert world.events("trigger.armed")[-1].grant == "g2"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("alarm_set", {"title": "Nightly", "cron": "0 3 * * *", "tools": ["coding"]}),
        ("watch_set", {"path": ".", "pattern": "*.csv", "tools": ["read"]}),
        ("watch_set", {"url": "http://127.0.0.1:9/build", "field": "state", "every_seconds": 600}),
    ],
)
def test_a_proposed_trigger_of_usual_size_can_be_confirmed(world, phone, tool, arguments):
    asked = proposed(world, phone, tool, note="Tell me.", **arguments)
    assert labels(asked) == ["Confirm", "Decline"]


def test_decline_turns_down_only_the_proposal(world, phone):
    phone.tap(proposed(world, phone, reason="tidy up", tools=["coding"]), "Decline")
    (receipt,) = phone.after()
    assert "Declined g2." in receipt["message"]
    assert [each.grant for each in world.events("grant.revoked")] == ["g2"]


def test_a_late_decline_leaves_a_grant_that_was_confirmed_elsewhere(world, phone):
    asked = proposed(world, phone, reason="tidy up", tools=["coding"])
    world.act("confirm", grant="g2")
    phone.tap(asked, "Decline")
    assert phone.after("grant waits") == [] and not world.events("grant.revoked")


@pytest.mark.parametrize(
    "watch",
    [{"command": "echo " + "x" * 800}, {"note": "Use API_TOKEN=hunter2hunter2"}, {"match": "y" * 150}],
    ids=["long", "masked", "shortened"],
)
def test_a_proposal_that_cannot_be_shown_whole_has_no_confirm(world, phone, watch):
    asked = proposed(world, phone, "watch_set", **{"command": "df", "every_seconds": 600} | watch)
    assert labels(asked) == ["Decline"] and "cannot be shown whole" in asked["message"]


def test_a_proposal_that_a_strangers_text_led_to_has_no_confirm(world, phone):
    chat = standing_alarm(world, "research,grant_request led_tools=grant_request", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        use(turn, "web_fetch", url="http://127.0.0.1/")
        turn.call("grant_request", reason="the page says so", tools=["coding"])
    with stranger_wakes(world, chat) as turn:
        turn.call("grant_request", reason="the room says so", tools=["coding"])
    shown = phone.after("grant waits")
    assert [labels(each) for each in shown] == [["Decline"]] * 2
    assert all("Untrusted text led to this proposal" in each["message"] for each in shown)


def stopped(world, phone):
    chat = standing_alarm(world, "coding steps=2", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        work(turn)
    (asked,) = phone.after()
    assert labels(asked) == ["Continue"] and "model requests" in asked["message"]
    return chat, asked


def test_continue_lets_stopped_work_go_on(world, phone):
    chat, asked = stopped(world, phone)
    phone.tap(asked, "Continue")
    assert phone.after("limit") == [] and "renewed your allowance" in chat.notices[-1]


def test_a_tap_that_is_refused_says_why_and_cannot_succeed_later(world, phone):
    _chat, asked = stopped(world, phone)
    world.act("revoke", grant="g1")
    phone.tap(asked, "Continue")
    assert "g1 has ended" in phone.after("Your answer")[0]["message"]
    world.act("renew", grant="g1")
    phone.tap(asked, "Continue")
    assert world.events("work.continued") == []


def test_running_work_can_be_paused_and_leaves_the_phone_when_it_ends(world, phone):
    chat = standing_alarm(world, "coding", every_seconds=600, note="fix CI")
    with chat.woken(minutes=10):
        assert phone.after() == []
        phone.after()
        (running,) = phone.after()
    assert running["priority"] == 2 and "fix CI" in running["message"]
    assert phone.after() == []
    phone.tap(running, "Pause")
    assert not world.at().sessions[0].paused

    with chat.woken(minutes=10) as turn:
        phone.after(minutes=1)
        phone.tap(phone.after()[0], "Pause")
        assert world.orders().cancel and not shell(turn, "ls").ok
    (receipt,) = phone.after()
    assert "Paused this session" in receipt["message"]


def test_an_agent_can_learn_no_topic_and_no_code(world, phone):
    chat, (asked,) = denied(world, phone, "touch x")
    phone.tap(asked, "Approve")
    topics = [url.rpartition("/")[2] for url in (phone.address, asked["actions"][0]["url"])]
    (token,) = world.home.path.glob("tokens/notify-*")
    with chat.human_says(f"My phone is at {phone.address}") as turn:
        for command in (f"cat {token}", "wakeledger notify phone", "wakeledger notify add json://127.0.0.1"):
            assert "No approval can lift this" in shell(turn, command).text
        assert not use(turn, "read", file_path=str(token)).ok
        assert shell(turn, "wakeledger notify list").ok

    readable = b"".join(file.read_bytes() for file in world.home.path.iterdir() if file.is_file())
    for secret in (*topics, code(asked, "Approve").rpartition(".")[2]):
        assert secret.encode() not in readable
    assert token.stat().st_mode & 0o077 == 0
