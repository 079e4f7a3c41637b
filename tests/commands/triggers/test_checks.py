"""Checks on real commands, pages, processes and ports. These wait on the system, so time is real here."""

import gzip
import socket
import subprocess
import sys
import time

import psutil
import pytest

from commands.decide.base import Rejected
from tests.support.checks import quoted, serving_page
from tests.support.cli import run
from tests.support.technocore_world import live_world
from tests.support.waiting import PATIENCE_SECONDS

FAST = "watch.min_check_seconds = 0.01\nwatch.scan_seconds = 0.05\n"


@pytest.fixture
def world(home, server, monkeypatch):
    monkeypatch.setattr("commands.triggers.checks.REVIEW_SECONDS", 0.02)
    with live_world(home, server.transport(), loop_factory=None) as world:
        monkeypatch.setattr("commands.dispatch.evolve", world.evolve_and_remember)
        configure(world)
        yield world
        assert [problem for problem in world.service.problems() if problem.startswith("Background")] == []
        world.check_history()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "status").write_text("build: running\nlint: ok\n")
    return folder


@pytest.fixture
def page():
    with serving_page() as page:
        yield page


def configure(world, toml=""):
    world.configure(FAST + toml)
    world.settle()


def until(world, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, world.events("check.fired", "check.noted")
        world.wait(0.02)


def after(world, count, more=5):
    """Wait until `count()` has grown by `more`."""
    wanted = count() + more
    until(world, lambda: count() >= wanted)


def put(file, text):
    """Replace a file in one step, so that no poll sees half of it."""
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def edges(world):
    return [event.breakage or event.edge for event in world.events("check.fired")]


def watch_command(world, folder, command, **fields):
    """Returns a function that counts the runs."""
    (runs := folder / "runs").touch()
    world.act(
        "watch",
        session="chat",
        command=f"echo >> runs; {command}",
        cwd=str(folder),
        every_seconds=0.01,
        **fields,
    )
    return lambda: runs.stat().st_size


def watch_page(world, page, **fields):
    world.act("watch", session="chat", url=page.url, every_seconds=0.01, **fields)
    return lambda: len(page.statuses)


# Commands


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


# URLs


def test_a_field_is_compared_through_conditional_requests_and_an_error_in_between(world, chat, page):
    page.show({"runs": [{"status": "queued"}], "time": 1})
    after(world, polls := watch_page(world, page, field=".runs[0].status"))
    assert page.statuses[:3] == [200, 304, 304]
    page.show({"runs": [{"status": "queued"}], "time": 2})
    after(world, polls)
    assert chat.notices == []
    page.show("busy", status=503)
    after(world, polls, 8)
    page.show(gzip.compress('{"runs": [{"status": "完成"}]}'.encode()), content_encoding="gzip")
    until(world, lambda: len(chat.notices) == 2)
    assert (quoted(chat), world.at().health.problems) == (["HTTP 503", "+ 完成\n- queued"], [])


def test_json_on_one_line_is_compared_field_by_field_and_a_page_may_appear(world, chat, page):
    after(world, polls := watch_page(world, page))
    for state in ("a", "b"):
        page.show({"pad": "x" * 2000, "state": state})
        after(world, polls)
    assert (edges(world), quoted(chat)[-1]) == (["changed"] * 2, '+  "state": "b"\n-  "state": "a"')


@pytest.mark.parametrize(("when", "expected"), [("succeeds", ["succeeded"]), ("fails", ["failed"] * 2)])
def test_a_server_that_is_down_counts_as_failing(world, chat, when, expected):
    with serving_page() as page:
        pass
    watch_page(world, page, when=when)
    until(world, lambda: world.events("check.noted", "check.fired"))
    with serving_page(page.server_port) as page:
        page.show("up")
        after(world, lambda: len(page.statuses))
    until(world, lambda: len(world.events("check.noted", "check.fired")) == 3)
    assert edges(world) == expected


def test_a_redirect_is_followed_only_within_the_site(world, chat, page):
    page.show(status=302, location="/moved")
    page.show("ready", path="/moved")
    with serving_page() as other:
        after(world, polls := watch_page(world, page, when="succeeds", match="ready"))
        page.show(status=302, location=other.url)
        after(world, polls, 6)
    assert (edges(world), other.statuses) == (["matched", "unreachable"], [])


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ({"body": {"state": 1, "name": 2}}, "no field status. In its place there is: state, name"),
        ({"body": "<html>"}, "not JSON: <html>"),
        ({"body": gzip.compress(b"0" * 5_000_000), "content_encoding": "gzip"}, "watch.check_bytes"),
    ],
)
def test_a_page_that_cannot_be_used_says_why(world, chat, page, answer, told):
    page.show(**answer)
    after(world, watch_page(world, page, field="status"), 6)
    assert [told in content for content in quoted(chat)] == [True]


# Processes and ports


@pytest.fixture
def process():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


def test_a_process_that_ends_fires_once_though_nobody_has_reaped_it(world, chat, process):
    assert "python" in world.act("watch", session="chat", pid=process.pid).text
    world.restart()
    world.wait(0.2)
    assert chat.notices == []
    process.kill()
    until(world, lambda: chat.notices)
    assert (edges(world), world.runtime.state.triggers) == (["ended"], {})


def test_a_later_process_with_the_same_number_does_not_hide_the_end(world, chat, process, monkeypatch):
    world.act("watch", session="chat", pid=process.pid)
    later = psutil.Process(process.pid).create_time() + 0.05
    monkeypatch.setattr("psutil.Process.create_time", lambda self: later)
    until(world, lambda: edges(world) == ["ended"])


@pytest.mark.parametrize(
    ("when", "expected"), [("opens", ["opened"]), ("closes", ["closed"]), ("changes", ["opened", "closed"])]
)
def test_a_port_fires_as_it_opens_or_closes(world, chat, when, expected):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        told = world.act("watch", session="chat", port=listener.getsockname()[1], when=when).text
        assert ("closed already" in told) == (when == "closes")
        listener.listen(1000)
        until(world, lambda: world.events("check.noted", "check.fired"))
        world.wait(0.2)
    until(world, lambda: len(world.events("check.noted", "check.fired")) == 2)
    assert edges(world) == expected


# Setting them


@pytest.mark.parametrize(
    ("terms", "warned"),
    [
        ({"tools": ["coding"]}, True),
        ({"note": "Fix it and push"}, True),
        ({"tools": ["read"]}, False),
        ({"tools": ["coding"], "branches": ["fix/*"]}, False),
        ({"tools": ["coding", "outward"]}, False),
    ],
)
def test_a_watch_that_may_be_meant_to_push_is_told_what_that_needs(chat, terms, warned):
    with chat.human_says("fix CI when it breaks") as turn:
        replies = [turn.call("watch_set", webhook=True, human=human, **terms) for human in (None, "yes")]
    texts = [turn.question.detail, *(reply.text for reply in replies)]
    assert ["cannot push" in text for text in texts] == [warned] * 3


def test_the_verbs_set_each_kind(world, chat, folder, page, process, monkeypatch):
    world.stop()
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)
    monkeypatch.chdir(folder)
    for arguments, phrase in (
        (["files", "status", "--match", "fail", "--quiet", "10m"], "“fail” or has not grown for 10 minutes"),
        (
            ["command", "cat status", "--every", "2m", "--once"],
            "once, when the output of “cat status” changes",
        ),
        (["url", page.url, "--when", "fails"], "starts to fail (checked every 1 minute)"),
        (["pid", process.pid], ") ends"),
        (["port", page.server_port, "--when", "closes"], "closes"),
        (["webhook", "--event", "push", "--event", "issues", "--secret"], "for push, issues"),
    ):
        assert phrase in run("watch", *arguments, "--session", "cha", input="a secret\n")
    assert len(run("watch", "status").splitlines()) == 6
    world.start()
    with pytest.raises(Rejected, match="secret: it goes only with webhook"):
        world.act("watch", session="chat", port=1, secret="x")
