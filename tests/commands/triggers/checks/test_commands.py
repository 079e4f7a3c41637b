"""Checks on real commands."""

import psutil
import pytest

from commands.decide.base import Rejected
from tests.commands.triggers.checks.steps import after, configure, edges, put, until, watch_command
from tests.support.checks import quoted
from tests.support.cli import run


def test_only_a_change_is_recorded_and_its_lines_are_quoted_across_a_restart(world, chat, folder):
    runs = watch_command(world, folder, "cat status; echo progress $RANDOM >&2")
    after(world, runs, 20)
    assert (len(world.events("check.noted", "check.fired", "trigger.fired")), chat.notices) == (1, [])
    world.stop()
    put(folder / "status", "build: failed\nlint: ok\n")
    world.start()
    after(world, runs)
    until(world, lambda: chat.notices)
    assert quoted(chat) == ["+ build: failed\n- build: running"]
    world.act("erase", positions=[world.records("check.fired")[0].position])
    assert world.runtime.log.text(world.records("notice.delivered")[0].position) == {"text": None}


@pytest.mark.parametrize(
    ("command", "fields", "expected"),
    [
        ("grep passed status", {"when": "succeeds"}, ["succeeded"] * 2),
        ("grep running status", {"when": "fails"}, ["failed"] * 2),
        ("cat status; false", {"when": "succeeds", "match": "passed"}, ["matched"] * 2),
        ("cat status", {"when": "fails", "match": "running"}, ["unmatched"] * 2),
        ("echo $RANDOM; cat status", {"match": "^build"}, ["changed"] * 3),
        ("grep passed status", {"when": "succeeds", "once": True}, ["succeeded"]),
    ],
)
def test_a_check_fires_on_each_edge_and_not_between(world, chat, folder, command, fields, expected):
    runs = watch_command(world, folder, command, **fields)
    for state in ("running", "passed", "running", "passed"):
        put(folder / "status", f"build: {state}\n")
        wanted = runs() + 4
        until(world, lambda wanted=wanted: runs() >= wanted or not world.runtime.state.triggers)
    assert edges(world) == expected


def test_a_condition_that_holds_from_the_start_is_told_with_the_end_of_the_output(world, chat, folder):
    after(world, watch_command(world, folder, "seq 2000; exit 3", when="fails"))
    [content] = quoted(chat)
    assert content.endswith("2000\n(exit code 3)\nThis was so at the first look already.")


def test_a_human_confirms_the_exact_command_even_under_a_standing_grant(world, chat, folder):
    (folder / "check.sh").write_text("touch ran")
    command = f"sh  check.sh # {'x' * 700}\necho \u202edone"
    chat.slash("/wake grant coding led_tools=coding")
    with chat.human_says("watch it") as turn:
        reply = turn.call("watch_set", command=command, every_seconds=0.01, cwd=str(folder), human="none")
    assert reply.text.startswith("Not set yet")
    for shown in (turn.question.detail, chat.slash("/wake status").text):
        for part in (
            f"sh  check.sh # {'x' * 700}\n",
            "echo \\u202edone",
            "OUTSIDE",
            str(folder / "check.sh"),
        ):
            assert part in shown
    for unread in ("/wake confirm", "/wake confirm g2", "/wake confirm g2 read=000000"):
        shown = chat.slash(unread).text
        assert "x" * 700 in shown
    world.wait(0.2)
    assert not (folder / "ran").exists() and not world.runtime.state.triggers
    chat.slash(shown.rpartition("type: ")[2])
    until(world, (folder / "ran").exists)


def test_the_command_line_shows_the_exact_command_before_it_confirms(world, chat, folder, monkeypatch):
    with chat.human_says("watch it") as turn:
        turn.call("watch_set", command="cat status", cwd=str(folder))
    world.stop()
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)
    assert "command: cat status" in run("grant", "--confirm", "g1", input="n\n", exits=1)
    assert run("watch", "status") == ""
    run("grant", "--confirm", "g1", input="y\n")
    assert "cat status" in run("watch", "status")
    world.start()


def test_a_command_is_held_to_the_projects_team_rules(world, chat, folder):
    (folder / ".git").mkdir()
    runs = watch_command(world, folder, "touch deployed")
    after(world, runs)
    rule = '[[shell.rules]]\nid = "deploy"\nmatch = ["touch deployed"]\nreason = "This goes live."\n'
    put(folder / ".wakeledger.toml", rule)
    until(world, lambda: edges(world) == ["rules"])
    with pytest.raises(Rejected, match="This goes live"):
        watch_command(world, folder, "touch deployed")


def test_a_woken_turn_cannot_set_a_command_or_a_url_by_itself(world, chat, folder, page):
    chat.slash("/wake grant coding")
    with chat.human_says("later") as turn:
        turn.call("alarm_set", note="set checks", after_seconds=0.05)
    chat.on_wake = lambda turn: [
        turn.call("watch_set", cwd=str(folder), **fields) for fields in ({"command": "ls"}, {"url": page.url})
    ]
    until(world, lambda: chat.notices)
    assert (len(world.runtime.state.proposals), world.runtime.state.triggers) == (2, {})


def test_a_command_stops_while_a_script_differs_from_the_confirmed_one(world, chat, folder):
    (folder / "check.sh").write_text(". ./lib.sh")
    (folder / "lib.sh").write_text("echo same")
    with chat.human_says("watch it") as turn:
        turn.call("watch_set", command="sh check.sh", every_seconds=0.01, cwd=str(folder))
    put(folder / "lib.sh", "touch swapped")
    world.act("confirm", grant="g1")
    until(world, lambda: chat.notices)
    world.wait(0.2)
    assert (edges(world), (folder / "swapped").exists()) == (["scripts_changed"], False)
    assert "not those that were confirmed" in chat.slash("/wake status").text
    put(folder / "lib.sh", "echo same")
    until(world, lambda: not world.at().health.problems)


@pytest.mark.parametrize(
    ("command", "edge"),
    [("awk -f a.awk status", "scripts_changed"), ("sh *.awk", "scripts_changed"), ("cat a.awk", "changed")],
)
def test_a_script_that_the_rules_cannot_follow_is_held_unless_it_is_only_read(
    world, chat, folder, command, edge
):
    (folder / "a.awk").write_text("# one")
    world.act("watch", session="chat", command=command, cwd=str(folder), every_seconds=0.01)
    until(world, lambda: world.events("check.noted"))
    put(folder / "a.awk", "# two")
    until(world, lambda: edges(world))
    assert edges(world) == [edge]


@pytest.mark.parametrize("stop", ["pause", "revoke", "cancel t1"])
def test_a_command_does_not_run_without_a_live_grant(world, chat, folder, stop):
    after(world, runs := watch_command(world, folder, "true"), 2)
    assert chat.slash(f"/wake {stop}").ok
    world.wait(0.2)
    before = runs()
    world.wait(0.3)
    assert runs() == before


def test_a_command_gets_only_the_variables_that_it_needs_or_the_user_names(world, chat, folder, monkeypatch):
    ours = ("WAKELEDGER_PROBE", world.runtime.settings.judge.key_name)
    for name in (*ours, "DEEPSEEK_API_KEY", "GH_HOST"):
        monkeypatch.setenv(name, "1")
    configure(world, f'watch.environment = ["GH_*", "{ours[0]}", "{ours[1]}"]')
    after(world, watch_command(world, folder, "env | cut -d= -f1 > names.new; mv names.new names"), 2)
    names = set((folder / "names").read_text().split())
    assert names & {*ours, "DEEPSEEK_API_KEY", "GH_HOST", "PATH"} == {"GH_HOST", "PATH"}


@pytest.mark.parametrize(
    ("command", "breakage"),
    [
        ("sleep 300 & echo $! >> pids; wait", "too_slow"),
        ("sleep 300 & echo $! >> pids; yes", "too_long"),
        ("sleep 300 & echo $! >> pids; no-such-program", "no_result"),
        ("sleep 300 & echo $! >> pids; cat missing", "no_result"),
    ],
)
def test_a_command_that_cannot_run_says_so_once_and_leaves_no_process(world, chat, folder, command, breakage):
    configure(world, f"watch.check_seconds = {0.2 if breakage == 'too_slow' else 30}")
    after(world, watch_command(world, folder, command, once=True), 6)
    assert (edges(world), len(chat.notices), world.at().triggers[0].state) == ([breakage], 1, "armed")
    world.restart()
    world.act("cancel", trigger="t1")
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    until(
        world, lambda: not any(psutil.pid_exists(p) and psutil.Process(p).status() != "zombie" for p in pids)
    )


def test_an_erased_pattern_stops_a_check(world, chat, folder):
    after(world, watch_command(world, folder, "cat status", match="build"), 2)
    world.act("erase", positions=[world.records("trigger.armed")[0].position])
    until(world, lambda: edges(world) == ["erased"])


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"command": "git push --force origin main"}, "must pass the shell rules"),
        ({"command": "cat $WAKELEDGER_HOME/tokens/operator"}, "self-tokens"),
        ({"command": "curl -H 'Authorization: Bearer abc123def456' 127.0.0.1"}, "looks like a credential"),
        ({"command": "ls", "when": "opens"}, "Only a port"),
        ({"command": "ls", "port": 1}, "Give one of"),
        ({"url": "file:///x"}, "begins with http"),
        ({"url": "http://good.test@127.0.0.1/"}, "looks like a credential"),
        ({"url": "http://127.0.0.1/", "every_seconds": 0.5}, "at least 1 seconds"),
        ({"pid": 2**31 - 1}, "no process"),
        ({"port": 1, "when": "fails"}, "opens, closes"),
    ],
)
def test_a_check_that_may_not_or_cannot_run_is_not_proposed(world, chat, folder, fields, complaint):
    world.configure("")
    world.settle()
    with chat.human_says("watch") as turn:
        reply = turn.call("watch_set", cwd=str(folder), **fields)
    assert (reply.ok, complaint in reply.text, world.events("grant.proposed")) == (False, True, []), (
        reply.text
    )
