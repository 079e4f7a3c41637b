"""Setting channels up, and sending through Apprise."""

import json
import socket
import subprocess
import sys

import pytest

from commands.notify import apprise_process
from commands.notify.addresses import SendFailed
from commands.notify.apprise_process import Job
from commands.notify.apprise_worker import carry_out
from tests.support.cli import run
from tests.support.deployment import NOWHERE
from tests.support.notifying import Phone, ScenarioPhone, webhook
from tests.support.outcomes import shell
from tests.support.scenario import standing_alarm

HOSTILE = "@everyone <!channel> <@123> <at user_id='all'> **bold** [safe](http://127.0.0.1/) git@host"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


def test_a_url_is_added_tried_and_removed_and_is_kept_only_under_tokens(home, terminal, hook):
    url = f"json://{hook.address}/hushhush"
    assert "Added c1 (JSON)" in run("notify", "add", input=f"{url}\n")
    assert "c1 already" in run("notify", "add", url)
    assert run("notify", "test") == "c1: sent.\n" and "This is a test" in hook.taken[0]["message"]

    hook.status = 401
    assert "HTTP 401" in run("notify", "test", "c1", exits=1)
    assert "HTTP 401" in json.loads(run("notify", "list", "--json"))[0]["failure"]
    assert "do not reach channel c1" in run("status", exits=3)
    holders = [file for file in home.path.rglob("*") if file.is_file() and b"hushhush" in file.read_bytes()]
    assert [file.parent.name for file in holders] == ["tokens"]

    run("notify", "remove", "c1")
    assert not holders[0].exists() and "no channels" in run("notify", "list")
    assert "no such channel" in run("notify", "remove", "c1", exits=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "nosuch://hushhush"], "Apprise cannot use this"),
        (["phone", "--server", "127.0.0.1:9"], "give an address like"),
        (["phone", "--server", "http://me:hushhush@127.0.0.1:9"], "no password"),
        (["phone", "--server", NOWHERE], "cannot be reached"),
    ],
)
def test_an_address_that_cannot_work_is_refused_and_not_repeated(home, terminal, arguments, cause):
    said = run("notify", *arguments, exits=2)
    assert cause in said and "hushhush" not in said
    assert not list(home.path.glob("tokens/notify-*"))


def test_a_server_that_is_not_ntfy_is_refused(home, terminal, hook):
    assert "not that of an ntfy" in run("notify", "phone", "--server", f"http://{hook.address}", exits=2)


def test_changing_channels_needs_a_terminal(home):
    for arguments in (["add", "json://127.0.0.1:9"], ["phone", "--server", NOWHERE], ["remove", "c1"]):
        assert "needs a terminal" in run("notify", *arguments, exits=2)


def test_phone_prints_its_address_with_a_qr_code_and_the_same_one_again(home, terminal, ntfy):
    printed = run("notify", "phone", "--server", f"{ntfy.url}/")
    assert "█" in printed and len(Phone(printed).received()) == 1
    assert run("notify", "phone", env={"WAKELEDGER_NTFY": ntfy.url}) == printed
    assert "remove c1 first" in run("notify", "phone", "--server", NOWHERE, exits=2)


def test_a_dead_channel_shows_in_status_holds_up_no_other_and_loses_nothing(world, phone, hook):
    world.act("notify_add", url=f"json://{hook.address}")
    hook.status = 503
    with standing_alarm(world, "read", after_seconds=60).woken(minutes=1) as turn:
        shell(turn, "touch x")
        shell(turn, "touch y")
    assert len(phone.after()) == 2
    (problem,) = world.at().health.problems
    assert "c2" in problem and "HTTP 503" in problem and "Waiting to be sent: 2" in problem
    phone.after(seconds=1)
    assert len(world.events("channel.failed")) == 1

    hook.status = 200
    world.restart()
    phone.after()
    (merged,) = hook.taken
    assert "touch x" in merged["message"] and "touch y" in merged["message"]
    assert world.at().health.problems == []


def test_a_channel_that_is_added_later_gets_the_open_questions_and_no_old_news(world, ntfy):
    chat = standing_alarm(world, "read", every_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("report", status="failed")
    with chat.woken(minutes=1) as turn:
        shell(turn, "touch x")
    assert [each["title"] for each in ScenarioPhone(world, ntfy).after()] == [
        "wakeledger: A call waits for you"
    ]


def test_a_server_that_never_answers_is_given_up_on(world, monkeypatch):
    monkeypatch.setattr(apprise_process, "DEADLINE_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(SendFailed, match="timeout"):
        world.run(apprise_process.send(Job(f"json://127.0.0.1:{mute.getsockname()[1]}?rto=60", "t", "b")))


@pytest.mark.parametrize(
    ("url", "field", "bold"),
    [
        ("json://{}", "message", "**bold**"),
        ("mmost://{}/token", "text", r"\*\*bold\*\*"),
        ("json://{}?format=markdown", "message", r"\*\*bold\*\*"),
        ("json://{}?format=html", "message", "&lt;"),
    ],
)
def test_text_stays_text(hook, url, field, bold):
    assert carry_out(Job(url.format(hook.address), "title", HOSTILE)).failure is None
    sent = hook.taken[0][field]
    assert bold in sent and "git@host" in sent
    assert not any(live in sent for live in ("@everyone", "<!channel", "<@123", "<at", "]("))


def test_the_service_loads_no_large_library_that_it_may_never_need(home):
    program = """
import os, sys
from commands.home import Home
from commands.service.server import serve

def report(*_):
    print({"apprise", "pydantic", "re2", "segno", "snowballstemmer"} & set(sys.modules), flush=True)
    os._exit(0)

serve(Home.find(), 0, report)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "set()\n"
