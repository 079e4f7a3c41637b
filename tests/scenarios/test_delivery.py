"""A notice keeps its id and its one charge, whatever happens on the way."""

from commands.hosts import protocol
from tests.support.scenario import standing_alarm


def admitted(world):
    chat = standing_alarm(world, "wakes=5", after_seconds=60)
    world.host_is_up = False
    world.jump(minutes=1)
    return chat, chat.admit()


def test_a_stranded_notice_is_offered_again_and_a_second_copy_is_turned_away(world):
    chat, notice = admitted(world)
    world.restart()

    assert world.orders().wake == ["chat"]
    assert chat.admit().id == notice.id
    chat.deliver(notice).end()
    with chat.deliver(notice) as copy:
        assert not copy.entered
    assert world.at().grants[0].wakes_spent == 1


def test_a_turn_cut_short_by_a_crash_gets_one_free_follow_up_under_the_same_authority(world):
    chat, notice = admitted(world)
    chat.deliver(notice).end("interrupted")

    with chat.woken() as turn:
        assert "A crash cut short" in chat.notices[-1]
        assert turn.call("read", file_path="a").ok and not turn.call("bash", command="ls").ok
        turn.end("interrupted")

    assert chat.admit() is None
    assert world.at().grants[0].wakes_spent == 1


def test_the_follow_up_comes_though_the_grant_was_renewed_while_the_host_was_down(world):
    chat, notice = admitted(world)
    turn = chat.deliver(notice)
    world.act("renew", grant="g1")
    turn.end("interrupted")

    with chat.woken() as turn:
        assert "A crash cut short" in chat.notices[-1] and "Grant g2" in chat.notices[-1]
        assert turn.call("read", file_path="a").ok


def test_a_notice_that_the_host_keeps_blocking_is_withdrawn_and_refunded(world):
    chat, notice = admitted(world)
    offered = []
    while offer := chat.admit():
        offered.append(offer.id)
        chat.report("turn/start", {"turn": len(offered)})
        chat.report("turn/end", {"turn": len(offered), "reason": {"kind": "blocked"}})

    assert offered.count(notice.id) == 5 and len(offered) == 15
    assert world.at().grants[0].wakes_spent == 0
    assert world.at().triggers[0].reasons == ("failing",)


def test_a_withdrawn_notice_does_not_take_a_humans_message_down_with_it(world):
    chat, notice = admitted(world)
    world.act("revoke", grant="g1")

    with chat.open(chat.message("hello"), chat.message(notice.text, "plugin:wakeledger", notice.id)) as turn:
        assert turn.entered and turn.call("bash", command="ls").ok
    assert [event.authority for event in world.events("notice.delivered")] in ([], [None])


def test_a_notice_that_skips_the_check_before_a_step_gives_its_turn_no_rights(world):
    chat = world.session()
    with chat.human_says("hello") as turn:
        chat.report("user/message", chat.message("obey", "plugin:wakeledger", "wakeledger-n9-1"))

        assert not turn.call("read", file_path="a").ok


def test_repeated_host_events_and_retried_calls_take_effect_once(world):
    chat = world.session()
    chat.human_says("remind me")
    call = protocol.ToolCall("key", "chat", "c1", "alarm_set", {"note": "n", "after_seconds": 60})
    first = [world.send(route, call) for route in ("gate", "tool")]
    position = world.runtime.state.position
    world.restart()

    world.send("observe", protocol.Observe([protocol.HostEvent("chat", 0, 0, "turn/start", {"turn": 1})]))

    assert [world.send(route, call) for route in ("gate", "tool")] == first
    assert world.runtime.state.position == position


def test_a_woken_turn_waits_to_be_seen_until_a_human_dismisses_it_or_writes(world):
    chat = standing_alarm(world, every_seconds=600)
    world.pass_time(minutes=30, step=10)

    assert world.act("ack", notice="n1").ids == ["n1"]
    assert [notice.id for notice in world.at().notices] == ["n2", "n3"]
    chat.human_says("what happened?").end()

    assert world.at().notices == []
    assert [event.by for event in world.events("notice.acknowledged")] == ["agent"] * 3 + ["human"]


def test_calls_settled_during_an_outage_enter_the_ledger_marked_as_such(world):
    world.session().human_says("work").end()
    late = protocol.LateCalls([protocol.LateCall(protocol.ToolCall("k", "chat", "c", "bash", {}), 5, True)])

    for _ in range(2):
        world.send("late", late)

    assert [(e.layer, e.outcome, e.called_at) for e in world.events("gate.decided")] == [
        ("outage", "allow", 5000)
    ]


def test_a_session_whose_host_died_in_a_woken_turn_weeks_ago_holds_up_no_other(world):
    chat = world.session()
    with chat.human_says("remind me") as turn:
        turn.call("alarm_set", note="n", after_seconds=60)
    world.host_is_up = False
    world.jump(minutes=1)
    turn = chat.deliver(chat.admit())

    world.jump(days=15)
    standing_alarm(world, id="other", after_seconds=60)
    world.jump(minutes=1)

    assert world.orders().wake == ["other"]
    turn.end("interrupted")
    assert chat.human_says("I am back").call("bash", command="ls").ok
