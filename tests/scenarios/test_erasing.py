"""A human erases text from the log, by event, by session or by age."""

import pytest

from commands.decide.base import Rejected
from eventstore.verify import verify


def words(world):
    """All the text that can still be read from the log."""
    texts = world.runtime.log.texts(record.position for record in world.records())
    assert verify(world.runtime.log).fault is None
    return "\n".join(words for text in texts.values() for words in text.values() if words)


def test_erasing_an_alarms_note_takes_the_call_that_set_it_and_the_notice_that_quoted_it(world):
    chat = world.session()
    with chat.human_says("remind me") as turn:
        turn.call("alarm_set", note='take the "蓝色" pill', after_seconds=60)
        turn.call("read", file_path="unrelated.md")
    world.jump(minutes=2)
    assert words(world).count("蓝色") == 3

    world.act("erase", positions=[world.records("trigger.armed")[0].position])

    assert "蓝色" not in words(world)
    assert "unrelated.md" in words(world)
    request, erased = world.records()[-2:]
    assert (request.event.sender, erased.cause) == ("human", request.position)


@pytest.mark.parametrize("arming", [0, 1])
def test_erasing_a_note_follows_its_alarm_into_the_session_that_it_moved_to(world, arming):
    with world.session().human_says("remind me") as turn:
        turn.call("alarm_set", note="take the pill", after_seconds=600)
    new = world.session("new")
    assert new.slash("/wake move").ok
    world.jump(minutes=11)
    assert "pill" in new.notices[0]

    world.act("erase", positions=[world.records("trigger.armed")[arming].position])

    assert "pill" not in words(world)


def test_a_watchs_note_is_not_left_in_the_request_that_set_it(world):
    world.session()
    world.act("watch", session="chat", webhook=True, note="the biopsy is back")

    world.act("erase", positions=[world.records("trigger.armed")[0].position])

    assert "biopsy" not in words(world)


def test_erasing_a_session_takes_its_subagents_and_spares_what_is_live(world, monkeypatch):
    monkeypatch.setattr("commands.service.erasing.SLOTS_PER_COMMIT", 3)
    chat, other = world.session(), world.session("other")
    with chat.human_says("my diagnosis") as turn:
        turn.call("alarm_set", note="stretch", after_seconds=3600)
        turn.spawn("child", "look up my diagnosis").end()
    other.human_says("the weather").end()

    done = world.act("erase", session="chat")

    assert "diagnosis" not in words(world)
    assert "the weather" in words(world)
    assert f"events {world.records('trigger.armed')[0].position}." in done.text
    assert (
        len({record.cause for record in world.records("text.erased")})
        == 1
        < len(world.records("text.erased"))
    )
    head = world.runtime.log.head()
    assert "Texts erased: 0." in world.act("erase", session="chat").text
    assert world.runtime.log.head() == head
    world.jump(hours=1)
    assert "stretch" in chat.notices[0]


def test_erasing_by_age_spares_the_recent_and_what_awaits_approval(world):
    chat = world.session()
    with chat.human_says("long ago") as turn:
        turn.call("alarm_set", note="stretch", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        assert not turn.call("bash", command="make deploy").ok
    world.jump(days=2)
    chat.human_says("just now").end()

    world.act("erase", older_than="1d")

    left = words(world)
    assert [said in left for said in ("long ago", "stretch", "make deploy", "just now")] == [
        False,
        False,
        True,
        True,
    ]


def test_erasing_by_age_spares_the_companions_note_and_open_wishes(world):
    with world.session(preset="companion").human_says("hello") as turn:
        turn.call("update_state", content="feeling curious")
        turn.call("wish", action="add", content="suggest a film")
        turn.call("wish", action="add", content="ask about the cat")
        turn.call("wish", action="done", id="w2")
    world.jump(days=2)

    world.act("erase", older_than="1d")

    assert sorted(words(world).splitlines()[:2]) == ["feeling curious", "suggest a film"]
    assert "cat" not in words(world)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({}, "Give either"),
        ({"positions": [3], "session": "chat"}, "Give either"),
        ({"positions": [3, 4, 5, 999]}, "no event 999"),
        ({"session": "chta"}, "no session chta"),
        ({"older_than": "90"}, "older_than: give a span"),
        ({"older_than": ""}, "older_than: give a span"),
    ],
)
def test_a_doubtful_request_erases_nothing(world, request_, message):
    world.session().human_says("keep this").end()
    with pytest.raises(Rejected, match=message):
        world.act("erase", **request_)
    assert world.events("text.erased") == []
