"""A human asks for a reminder, and the small grant that their message binds."""

from projections.views.replay.why import why


def remind(chat, words="remind me", **alarm):
    with chat.human_says(words) as turn:
        return turn.call("alarm_set", **{"note": "stretch", **alarm})


def test_a_reminder_wakes_once_and_the_log_explains_it(world):
    chat = world.session()
    remind(chat, "remind me at nine to stretch", at="2026-10-05T09:00")

    with chat.woken(hours=1) as turn:
        assert turn.call("read", file_path="notes.md").ok
    world.pass_time(hours=5, step=60)

    assert len(chat.notices) == 1
    assert '"stretch"' in chat.notices[0]
    assert world.at("08:59").grants[0].wakes_left == 5
    assert world.at("09:00").grants[0].wakes_left == 4
    assert world.just_before(world.records("notice.delivered")[0]).sessions[0].lead == "human"
    explained = why(world.runtime.log, world.records("gate.decided")[-1].position, "UTC")
    assert [cause.type for cause in explained.causes] == [
        "message.seen",
        "grant.bound",
        "trigger.armed",
        "trigger.fired",
        "wake.admitted",
        "notice.delivered",
    ]
    assert explained.causes[0].text == {"text": "remind me at nine to stretch"}
    assert explained.causes[1].body["message_id"] == explained.causes[0].body["message_id"]
    assert [event.by for event in world.events("notice.acknowledged")] == ["agent"]


def test_one_message_binds_one_grant_which_stretches_to_its_latest_alarm(world):
    chat = world.session()
    with chat.human_says("remind me in an hour and in ten days") as turn:
        turn.call("alarm_set", note="soon", after_seconds=3600)
        turn.call("alarm_set", note="later", after_seconds=10 * 86400)

    world.pass_time(days=11, step=12 * 60)

    assert len(world.events("grant.bound")) == 1
    assert len(chat.notices) == 2


def test_the_sixth_alarm_of_one_message_needs_a_confirmation(world):
    with world.session().human_says("six reminders") as turn:
        replies = [turn.call("alarm_set", note="n", after_seconds=60 * n).text for n in range(1, 7)]

    assert ["needs the user's confirmation" in reply for reply in replies] == [False] * 5 + [True]


def test_a_reminder_past_a_month_a_repeat_or_a_shell_is_only_proposed(world):
    chat = world.session()
    remind(chat, after_seconds=32 * 86400)
    remind(chat, every_seconds=600)
    remind(chat, after_seconds=60, tools=["coding"])

    world.jump(hours=1)

    assert [grant.state for grant in world.at().grants] == ["proposed"] * 3
    assert world.events("grant.bound", "trigger.armed") == []


def test_an_alarm_that_rearms_itself_stops_at_its_budget(world):
    chat, replies = world.session(), []
    chat.on_wake = lambda turn: replies.append(turn.call("alarm_set", note="again", after_seconds=600))
    remind(chat, after_seconds=600)

    world.pass_time(hours=3, step=10)

    assert len(chat.notices) == 5
    assert [reply.ok for reply in replies] == [True] * 4 + [False]
    assert "budget_exhausted" in replies[-1].text
    assert len(world.events("grant.bound")) == 1


def test_an_alarm_can_be_listed_moved_reworded_and_cancelled(world):
    chat = world.session()
    remind(chat, at="2026-10-05T09:00")
    remind(chat, at="2026-10-05T10:00", note="doomed")
    with chat.human_says("make it the 20th, and drop the other") as turn:
        assert turn.call("alarm_edit", id="t1", at="2026-10-20T09:00").ok
        assert turn.call("alarm_edit", id="t1", title="Back").ok
        assert turn.call("alarm_edit", id="t2", cancel=True).ok
        listed = turn.call("alarm_list").text

    world.jump(days=14)
    assert chat.notices == []
    world.jump(days=2)

    assert "at 2026-10-20 09:00 UTC" in listed and "Back" in listed and "t2" not in listed
    assert len(chat.notices) == 1 and "stretch" in chat.notices[0]


def test_an_idle_session_leaves_live_state_and_comes_back_as_it_was(world):
    chat = world.session()
    with chat.human_says("hello") as turn:
        turn.call("web_fetch", url="http://127.0.0.1/")
    chat.slash("/wake pause")

    world.jump(days=2)
    assert world.runtime.state.sessions == {}
    world.restart()
    chat.attach()

    (session,) = world.at().sessions
    assert (session.taint, session.paused, session.cwd) == ("exposed", True, "/project")


def test_a_reused_session_id_inherits_no_grant(world):
    remind(world.session(), after_seconds=3600)

    newcomer = world.session(created=2)
    world.jump(hours=2)

    assert newcomer.notices == []
    assert world.at().grants == []
