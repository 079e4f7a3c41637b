"""What becomes of a watch when its grant moves or ends, or its words are erased."""

import pytest

from tests.support.technocore_world import field


def say(chat, line):
    reply = chat.slash(line)
    assert reply.ok, reply.text
    return reply.text


def announced(chat):
    return [room["seq"] for notice in chat.notices for room in field(notice, "rooms_json")]


def test_a_moved_room_goes_on_in_the_new_session_from_where_it_was(world, server, chat):
    say(chat, "/technocore-watch add demo")
    server.post("demo")
    world.wait(3)
    server.post("demo")
    world.wait(2)  # Seen, but held back by the least gap.
    say(other := world.session("other"), "/wake move g1")
    world.wait(30)
    assert (announced(chat), announced(other)) == ([[1, 1]], [[2, 2]])


def test_a_room_is_not_moved_to_a_session_that_watches_it_already(world, server, chat):
    other = world.session("other")
    for session in (chat, other):
        say(session, "/technocore-watch add demo")
    assert "has the same watch already" in other.slash("/wake move g1").text
    server.post("demo")
    world.wait(30)
    assert announced(chat) == announced(other) == [[1, 1]]


def test_a_proposed_room_is_not_confirmed_once_the_session_watches_it(world, server, chat):
    world.configure('technocore.model_tools = ["subscribe"]')
    world.wait(1)
    with chat.human_says("watch demo") as turn:
        turn.call("technocore_watch_subscribe", room="demo", delivery="wake")
    say(chat, "/technocore-watch add demo")
    assert "has the same watch already" in chat.slash("/wake confirm g1").text
    server.post("demo")
    world.wait(30)
    assert announced(chat) == [[1, 1]]


def test_a_session_can_read_what_fired_before_the_watch_moved_to_it(world, chat, tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    world.act("watch", session="chat", path=str(folder))
    with chat.human_says("work"):
        (folder / "a.csv").write_text("1")
        world.wait(6)
        say(other := world.session("other"), "/wake move g1")
    [changed] = world.records("files.changed")
    pages = []
    other.on_wake = lambda turn: pages.append(turn.call("watch_read", event=changed.position).text)
    world.wait(1)
    assert ["a.csv" in page for page in pages] == [True]


@pytest.mark.parametrize("kind", [{"webhook": True}, {"room": "demo"}])
def test_cancelling_a_watch_ends_the_grant_that_came_with_it(world, chat, kind):
    world.act("room_add" if "room" in kind else "watch", session="chat", **kind)
    world.act("cancel", trigger="t1")
    assert world.runtime.state.grants["g1"].ended == "revoked"


def test_erasing_a_rooms_name_stops_its_polls_until_it_is_added_again(world, server, chat):
    say(chat, "/technocore-watch add p-secret")
    world.wait(1)
    world.act("erase", positions=[world.records("trigger.armed")[0].position])
    world.wait(2)
    reads = len(server.reads)
    server.post("p-secret")
    world.wait(30)
    assert (len(server.reads), chat.notices) == (reads, [])
    assert "its name was erased" in say(chat, "/technocore-watch status")

    say(chat, "/technocore-watch add p-secret")
    world.wait(3)
    assert announced(chat) == [[1, 1]]


def test_a_woken_turn_that_ends_its_own_watch_can_finish_its_work(world, server, chat):
    say(chat, "/technocore-watch add demo --tools read,technocore_watch_unsubscribe")
    allowed = []
    chat.on_wake = lambda turn: allowed.extend(
        [turn.call("technocore_watch_unsubscribe", room="demo").ok, turn.call("read", file_path="a").ok]
    )
    server.post("demo")
    world.wait(3)
    assert (allowed, world.runtime.state.triggers) == ([True, True], {})
