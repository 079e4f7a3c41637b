"""Starting, changing and ending subscriptions: by command, by config and by the model."""

import json

import pytest
from click.testing import CliRunner

from commands.cli import main
from commands.config.reading import BadConfig, read_settings
from eventstore.events.base import DAY
from tests.support.technocore_world import field

READING_TOOLS = {"technocore_watch_status", "technocore_watch_read", "technocore_watch_unsubscribe"}


def say(chat, words):
    reply = chat.slash(f"/technocore-watch {words}")
    assert reply.ok, reply.text
    return reply


def room_tools(setup):
    return {tool for tool in setup.tools if tool.startswith("technocore")}


def modes(world):
    return [(trigger.session, trigger.armed.mode) for trigger in world.runtime.state.triggers.values()]


def configure(world, entry=""):
    world.configure(f"technocore.subscriptions = [{entry}]")
    world.wait(2)


def test_add_binds_a_grant_to_the_command_and_brings_the_tools(world, chat):
    assert room_tools(chat.setup) == set()
    assert room_tools(say(chat, "add demo").setup) == READING_TOOLS

    [message], [bound] = world.events("message.seen"), world.events("grant.bound")
    assert (message.channel, message.message_id) == ("command", bound.message_id)
    assert (bound.terms.expires - world.runtime.now(), bound.terms.wakes_per_day) == (14 * DAY, 200)

    assert room_tools(say(chat, "remove demo").setup) == set()
    assert [event.grant for event in world.events("grant.revoked")] == [bound.grant]


@pytest.mark.parametrize("words", ["retained", "wake retained", "--from retained", "start=retained"])
def test_a_subscription_can_start_with_what_the_room_retains(world, server, chat, words):
    server.post_many("demo", 5)
    server.trim("demo", keep=3)
    say(chat, f"add demo {words}")
    world.wait(3)
    [room] = field(chat.notices[0], "rooms_json")
    assert (room["seq"], room["gaps"]) == ([3, 5], [])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("add demo/say/bot/hello", "is not a room name"),
        ("add Demo", "lower-case"),
        ("add", "room"),
        ("add demo loud", "mode"),
        ("add demo --days 0", "days"),
        ("add demo --colour red", "colour"),
        ("add sk-aaaaaaaaaaaaaaaaaaaaaaaa1", "credential"),
        ("remove demo", "does not watch"),
        ("remove demo twice", "does not take"),
        ("listen demo", "There is no"),
    ],
)
def test_a_bad_command_names_the_cause_and_does_nothing(world, server, chat, words, complaint):
    reply = chat.slash(f"/technocore-watch {words}")
    assert not reply.ok
    assert complaint in reply.text
    assert (server.requests, world.events("grant.bound")) == ([], [])


def test_adding_a_room_again_changes_its_terms_and_keeps_its_place(world, server, chat):
    say(chat, "add demo status-only")
    server.post("demo")
    say(chat, "add demo --days 2")
    world.wait(3)
    assert modes(world) == [("chat", "wake")]
    assert [grant.ended for grant in world.runtime.state.grants.values()] == ["revoked", None]
    assert field(chat.notices[0], "total_new") == 1


def test_a_paused_room_is_not_read_until_it_is_resumed(world, server, chat):
    say(chat, "add demo")
    assert "paused" in say(chat, "pause").text
    server.post_many("demo", 2)
    world.restart()
    world.wait(30)
    assert (chat.notices, server.waiters) == ([], 0)
    say(chat, "resume demo")
    world.wait(3)
    assert field(chat.notices[0], "total_new") == 2


def test_a_server_that_is_down_is_shown_and_does_not_stop_an_add(world, server, chat):
    server.down = True
    assert "not reached yet" in say(chat, "add p-secret").text
    world.wait(30)
    assert "HTTP 503" in say(chat, "status").text
    assert "Technocore (http://127.0.0.1): the server answered HTTP 503." in world.service.problems()
    server.down = False
    world.wait(60)
    server.post("p-secret")
    world.wait(3)
    assert len(chat.notices) == 1


def test_the_numbers_of_rooms_are_bounded(world, chat):
    world.configure("technocore.max_rooms_per_session = 2\ntechnocore.max_rooms = 2")
    world.wait(1)
    other = world.session("other")
    for session, room in ((chat, "a"), (chat, "b"), (other, "a")):
        say(session, f"add {room}")
    assert "technocore.max_rooms_per_session" in chat.slash("/technocore-watch add c").text
    assert "technocore.max_rooms in" in other.slash("/technocore-watch add c").text


def test_a_config_entry_binds_once_for_each_root_session_and_stays_out_of_event_bodies(world, server, chat):
    configure(world, '{room = "p-secret"}')
    later = world.session("later")
    with later.human_says("delegate") as turn:
        turn.spawn("child").end()
    world.restart()
    world.wait(2)
    server.post("p-secret")
    world.wait(3)

    assert modes(world) == [("chat", "wake"), ("later", "wake")]
    assert [e.channel for e in world.events("message.seen") if e.channel == "config"] == ["config"] * 2
    assert (len(chat.notices), len(later.notices), server.most_waiters) == (1, 1, 1)
    assert room_tools(later.setup) == READING_TOOLS
    assert "p-secret" not in repr(world.events())


def test_config_edits_reach_sessions_but_a_humans_changes_outlive_them(world, chat):
    changed, removed = world.session("changed"), world.session("removed")
    configure(world, '{room = "demo"}')
    say(changed, "mode demo status-only")
    say(removed, "remove demo")
    world.restart()
    world.wait(2)
    assert modes(world) == [("chat", "wake"), ("changed", "status-only")]

    configure(world, '{room = "demo", mode = "inject"}')
    assert modes(world) == [("chat", "inject"), ("changed", "status-only")]

    say(chat, "add demo")
    configure(world)
    assert modes(world) == [("chat", "wake")]


def test_the_model_subscribes_only_when_that_is_turned_on_and_a_human_confirms(world, server, chat):
    with chat.human_says("watch demo") as turn:
        assert "turned off" in turn.call("technocore_watch_subscribe", room="demo").text
    world.configure('technocore.model_tools = ["subscribe", "status", "unsubscribe"]')
    world.wait(1)
    with chat.human_says("watch demo") as turn:
        assert not turn.call("technocore_watch_subscribe", room="demo", human="no").ok
        assert turn.call("technocore_watch_subscribe", room="demo", human="yes").ok
        world.wait(1)
        server.post("demo")
        world.wait(1)
        [room] = field(turn.call("technocore_watch_status").text, "rooms_json")
        assert (room["room"], room["mode"], room["unread"]) == ("demo", "status-only", 1)
        assert turn.call("technocore_watch_unsubscribe", room="demo").ok
    world.wait(1)
    assert (modes(world), server.waiters) == ([], 0)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("long_polls = 5", "technocore.long_polls"),
        ('origin = "http://127.0.0.1/r/demo"', "technocore.origin"),
        ('origin = "http://127.0.0.1:99999"', "port must be from 1 to 65535"),
        ('subscriptions = [{room = "demo/say/bot/hi"}]', "subscriptions.0..room"),
        ('subscriptions = [{room = "demo\\n"}]', "subscriptions.0..room"),
        ("quietMs = 2000", "quietMs"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line, complaint):
    (file := tmp_path / "config.toml").write_text(f"[technocore]\n{line}")
    with pytest.raises(BadConfig, match=complaint):
        read_settings(file)


def test_the_command_line_does_it_all_without_a_service(world, server, chat, tmp_path, monkeypatch):
    def run(*words, exits=0):
        result = CliRunner().invoke(main, ["watch", *words])
        assert result.exit_code == exits, result.output
        return result.output

    here = ("--session", "chat")
    (tmp_path / "inbox").mkdir()
    world.stop()
    assert "needs a terminal" in run("add", "demo", *here, exits=2)
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)
    assert "up to 20 unsigned replies" in run("add", "demo", "--reply", "--tools", "read,grep", *here)
    assert "*.csv" in run("files", str(tmp_path / "inbox"), "--pattern", "*.csv", *here)
    assert run("webhook", *here).endswith(run("address", "t3"))
    server.post("demo", "你好")
    assert "~alice: 你好" in run("read", "demo", *here)
    run("mode", "demo", "inject", *here)
    assert "chta" in run("pause", "--session", "chta", exits=2)
    run("pause", *here)
    run("cancel", "t2")

    shown = json.loads(run("status", "--json"))
    assert [(room["mode"], room["state"], room["handled_seq"]) for room in shown["rooms"]] == [
        ("inject", "paused", 1)
    ]
    assert [other["kind"] for other in shown["others"]] == ["webhook"]
    run("resume", "demo", *here)
    run("remove", "demo", *here)
    assert len(run("status").splitlines()) == 1
    world.start()


def test_a_config_edit_does_not_resume_a_room_that_a_human_paused(world, chat):
    configure(world, '{room = "demo"}')
    say(chat, "pause")
    configure(world, '{room = "demo", mode = "inject"}')
    assert "wake  paused" in say(chat, "status").text


def test_a_config_entry_that_a_limit_kept_out_is_taken_once_the_limit_is_raised(world, chat):
    entries = 'technocore.subscriptions = [{room = "a"}, {room = "b"}]'
    world.configure(f"{entries}\ntechnocore.max_rooms = 1")
    world.wait(2)
    assert ["technocore.max_rooms" in problem for problem in world.service.problems()] == [True]
    world.configure(entries)
    world.wait(2)
    assert (len(modes(world)), world.service.problems()) == (2, [])


def test_the_command_can_be_turned_off(world, chat):
    world.configure("technocore.command = false")
    world.wait(1)
    assert "turned off" in chat.slash("/technocore-watch add demo").text
    assert modes(world) == []
