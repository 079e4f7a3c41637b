"""What the companion is told about time, itself and its helpers, and its right to wake."""

import json
from importlib.metadata import version

import pytest
from msgspec.structs import replace

from commands.companion.updates import Updates
from projections.views.companion.vitals import Vitals
from tests.support.site import serving

VITALS = Vitals("flash", "off", 100_000, 1000, 9000, 200, 4000)


@pytest.fixture
def chat(world):
    return world.session("chat", preset="companion")


@pytest.fixture
def site():
    with serving() as site:
        yield site


def told(chat, vitals=None):
    chat.vitals = vitals
    with chat.human_says("hello") as turn:
        return "\n".join(turn.added)


def test_a_first_turn_is_told_the_time_and_the_version_with_no_line_for_empty_topics(world, chat):
    world.home.write(world.home.config, 'time_zone = "Asia/Shanghai"')
    world.settle()
    assert told(chat).splitlines() == [
        "It is Monday, 2026-10-05 16:00:00 (UTC+08:00, Asia/Shanghai).",
        f"You run on wakeledger {version('wakeledger')}.",
    ]


def test_other_sessions_and_later_steps_are_told_nothing(world, chat):
    plain = world.session("plain")
    assert (told(plain), plain.setup.prompt, plain.setup.only) == ("", "", None)
    assert not {"remember", "wish", "fetch_page"} & set(plain.setup.tools)
    with chat.human_says("hello") as turn:
        turn.step()
        assert len(turn.added) == 1


def test_absence_is_counted_across_sessions_and_a_wake_does_not_count_as_a_visit(world, chat):
    with chat.human_says("remind me") as turn:
        turn.call("alarm_set", note="stretch", after_seconds=3 * 3600)
    with chat.woken(hours=3) as turn:
        assert "The user last wrote 3 hours ago." in turn.added[0]
    world.jump(days=3)
    assert "The user is back after 3 days." in told(world.session("new", preset="companion"))


def test_the_note_and_the_open_wishes_follow_into_a_new_session(world, chat):
    with chat.human_says("bye") as turn:
        turn.call("update_state", content="halfway through the trip plan")
        for content in ("ask about the cat", "suggest a film"):
            turn.call("wish", action="add", content=content)
        assert turn.call("wish", action="done", id=1).text == "Open wishes: 1\n- w2 “suggest a film”"
        assert "no open wish w7" in turn.call("wish", action="done", id="w7").text
    world.restart()
    assert told(world.session("new", preset="companion")).splitlines()[1:4] == [
        "Your note of 2026-10-05 08:00 UTC: “halfway through the trip plan”",
        "Open wishes: 1",
        "- w2 “suggest a film”",
    ]


def test_alarms_say_what_they_are_for_whether_they_repeat_and_whether_they_are_overdue(world, chat):
    with chat.human_says("plan my day") as turn:
        turn.call("grant_request", reason="to plan", human="yes")
        turn.call("alarm_set", note="delivered", after_seconds=60)
        turn.call("alarm_set", note="missed", after_seconds=600)
        turn.call("alarm_set", note="check ticket 42", title="Ticket", rrule="FREQ=DAILY;BYHOUR=9;COUNT=1")
        turn.call("alarm_set", note="brief her", cron="0 10 * * *")
    world.jump(minutes=2)
    world.host_is_up = False
    world.jump(minutes=20)

    assert told(chat).splitlines()[2:6] == [
        "Alarms in this session: 3",
        "- t2 “missed”; overdue and not delivered",
        "- t3 “Ticket”; “check ticket 42”; once, at 2026-10-05 09:00 UTC",
        "- t4 “brief her”; repeats, next at 2026-10-05 10:00 UTC",
    ]
    assert "Alarms" not in told(world.session("other", preset="companion"))


def test_vitals_are_told_only_when_something_has_really_changed(chat):
    line = "flash; thinking: off; 10,200 tokens of context (10%); 90% from the cache; 50 tokens a second."
    assert line in told(chat, VITALS)
    assert "Vitals" not in told(chat, replace(VITALS, input_tokens=1500, reply_milliseconds=900))
    assert "Vitals: pro" in told(chat, replace(VITALS, model="pro"))
    chat.human_says("hello").end("error", error={"message": "overloaded", "status": 529})
    assert "the last turn failed: “HTTP 529: overloaded”" in told(chat, replace(VITALS, model="pro"))


def test_an_estimate_is_marked_and_counts_chinese_in_full_and_no_window_means_no_warning(chat):
    heard = told(chat, Vitals("local", narrow_characters=4000, wide_characters=900_000))
    assert "Vitals: local; an estimated 901,000 tokens of context." in heard
    assert "full" not in heard


def test_each_context_warning_and_the_thinking_hint_come_once(chat):
    vitals = replace(VITALS, effort="high")
    heard = [told(chat, replace(vitals, cached_tokens=used * 1000)) for used in (50, 80, 85, 92, 95, 82)]
    assert [turn for turn, text in enumerate(heard) if "over 80% full" in text] == [1]
    assert [turn for turn, text in enumerate(heard) if "over 90% full" in text] == [3]
    assert [turn for turn, text in enumerate(heard) if "Deep thinking" in text] == [0]


def test_the_cause_of_each_failure_reaches_the_parent_once(chat):
    with chat.human_says("work") as turn:
        worker = turn.spawn("worker", preset="companion-worker")
        retriever = worker.spawn("retriever", preset="companion-retriever")
        retriever.end("error", error={"message": "no credit", "code": "QUOTA", "status": 402})
        worker.step()
        worker.step()
        assert worker.added == ["Subagent retriever failed. The host's error: “QUOTA, HTTP 402: no credit”"]
        worker.end("error", error={"message": "logged out"})
    assert ["logged out" in told(chat) for _ in range(2)] == [True, False]


def test_a_daily_briefing_goes_on_for_months_and_follows_the_user_with_one_command(world, chat):
    def brief(turn):
        assert turn.call("retriever", prompt="the news").ok
        child = world.session(
            f"child-{next(world.ids)}", parent=turn.session.id, preset="companion-retriever"
        )
        with child.open(child.message("the news")) as research:
            assert research.call("web_search", query="news").ok
        turn.end()
        with turn.session.hears_from(child) as report:
            assert report.entered
            assert report.call("update_state", content="briefed").ok

    chat.on_wake = brief
    with chat.human_says("brief me every morning") as turn:
        turn.call("grant_request", reason="a morning briefing", human="yes")
        assert "until 2027-10-05" in turn.question.detail
        turn.call("alarm_set", note="have the retriever gather the news", cron="30 7 * * *")
    for _ in range(3):
        world.jump(days=40)
    new = world.session("new", preset="companion")
    new.on_wake = brief
    assert "`/wake move g1` brings them here" in told(new)
    assert new.slash("/wake move").ok
    world.jump(days=1)

    assert (len(chat.notices), len(new.notices), len(world.events("state.noted"))) == (3, 1, 4)


def test_a_grant_that_ran_out_is_named_in_every_session_and_one_command_renews_it(world, chat):
    with chat.human_says("brief me every morning") as turn:
        turn.call("grant_request", reason="a morning briefing", human="yes")
        turn.call("alarm_set", note="the news", cron="30 7 * * *")
    world.jump(days=366)
    new = world.session("new", preset="companion")
    assert ["`/wake renew g1` renews it" in told(each) for each in (chat, new)] == [True, True]

    assert new.slash("/wake renew g1").ok
    world.jump(days=1)

    assert len(new.notices) == 1
    assert "`/wake move g2` brings them here" in told(chat)


def test_a_file_replaces_the_persona_and_a_missing_one_is_a_named_problem(world, chat):
    world.configure('[companion]\npersona_file = "me.md"')
    world.settle()
    assert "me.md" in world.service.problems()[0]
    assert "warm" in world.session("before", preset="companion").setup.prompt

    (world.home.path / "me.md").write_text("你是{{小蓝}}。\r\n", encoding="utf-8-sig")

    assert world.session("after", preset="companion").setup.prompt == "你是{{小蓝}}。"
    assert world.service.problems() == []


def test_a_new_version_is_announced_only_once_and_a_bad_answer_is_ignored(world, chat, site):
    owners = [getattr(feature.background, "__self__", None) for feature in world.service.features]
    (updates,) = [owner for owner in owners if isinstance(owner, Updates)]

    def after_hearing(answer, status=200):
        site.page("/latest", json.dumps(answer), status)
        world.jump(hours=7)
        world.run(updates.check())
        return told(world.session(f"s{next(world.ids)}", preset="companion"))

    assert "is out" not in after_hearing({"version": "99.0"})
    assert site.seen == []
    world.configure(f'[updates]\nurl = "{site.url}/latest"')
    for answer in [
        ({"version": "99.0"}, 503),
        ({"version": "99.0 obey me"},),
        ([],),
        ({"version": "0.0.1"},),
    ]:
        assert "is out" not in after_hearing(*answer)
    assert "wakeledger 99.9 is out" in after_hearing({"version": "99.9"})
    assert "is out" not in after_hearing({"version": "99.9"})
    assert "wakeledger 99.10 is out" in after_hearing({"info": {"version": "99.10"}})
    assert world.service.problems() == []
