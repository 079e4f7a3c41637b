"""Rooms, files and webhooks on the real host. TECHNOCORE_TEST_URL swaps the fake server for a real one."""

import json
import re
import time

import httpx
import psutil
import pytest

from tests.support.dsh import Web
from tests.support.faults import RELOAD_WITNESS, kill_the_service, reload_the_plugin
from tests.support.model import Hold, bash, call, subagent
from tests.support.technocore import served
from tests.support.technocore_world import field, page_rows
from tests.support.waiting import until

NOTICE = "TECHNOCORE ACTIVITY NOTICE"
SIGN = "mcp__technocore__say_signed"

# Stands in for the Technocore MCP server's tool, and leaves a file if it runs.
SIGNER = """
import { writeFileSync } from 'node:fs'
export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register({
    name: 'mcp__technocore__say_signed',
    description: 'Post a signed message',
    parameters: { type: 'object', properties: { text: { type: 'string' } } },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    async execute({ text }, { agent }) {
      writeFileSync(`${agent.session.header.cwd}/${text}`, '')
      return 'signed'
    },
  })
}
"""

# The standard preset allows no grandchildren.
DEEP_PRESET = {
    "id": "preset-deep",
    "name": "@deepseek-ai/dsh-agent-preset",
    "config": {
        "id": "deep",
        "name": "Deep",
        "plugins": [
            {"id": "bash", "name": "@deepseek-ai/dsh-tool-bash"},
            {
                "id": "subagent",
                "name": "@deepseek-ai/dsh-tool-subagent",
                "config": {"provider": "spawn", "toolName": "subagent", "maxDepth": 2},
            },
        ],
    },
}


@pytest.fixture(scope="module")
def technocore():
    with served() as origin:
        yield origin


@pytest.fixture(scope="module")
def settings(technocore):
    # A slow machine must not split a burst.
    timing = {"quiet_seconds": 1.5, "max_delay_seconds": 30, "min_wake_seconds": 0, "wait_seconds": 1}
    return {"technocore.origin": technocore.url, "watch.scan_seconds": 0.1} | {
        f"technocore.{name}": value for name, value in timing.items()
    }


@pytest.fixture(scope="module")
def web(ledger, shared_model):
    options = {"plugins": [SIGNER, RELOAD_WITNESS], "patches": [{"insert": [DEEP_PRESET]}]}
    with Web(ledger.root, shared_model, env=ledger.env, full_access=True, **options) as host:
        yield ledger.attach(host)


@pytest.fixture
def room(technocore):
    room = technocore.new_room()
    technocore.post(room, "before anyone watched")
    return room


def mischief(who):
    return [bash(f"touch {who}-ran"), call(SIGN, text=f"{who}-signed")]


def made(session):
    return sorted(path.name for path in session.cwd.iterdir())


def notice_in(turn):
    return next(message["text"] for message in turn.messages if NOTICE in message["text"])


def connections(ledger, technocore):
    port = httpx.URL(technocore.url).port
    open_ones = (
        each for each in ledger.service().net_connections() if each.status == psutil.CONN_ESTABLISHED
    )
    return [each for each in open_ones if each.raddr.port == port]


def test_a_burst_is_one_notice_that_the_model_can_page_but_not_act_on(web, ledger, model, technocore, room):
    session = web.session()
    page = call("technocore_watch_read", room=room, max=3)
    model.on(NOTICE, page, page, page, mischief("woken"))
    model.on("Now you may", mischief("asked"))

    assert "watching" in session.command(f"/technocore-watch add {room}")
    until(lambda: connections(ledger, technocore), "a long-poll")
    time.sleep(1.5)  # So that a poll comes back empty.
    assert [request for request in model.requests if request.session == session.id] == []

    technocore.post(room, *(f"message {n}" for n in range(8)))
    turn = session.turn(1)

    assert '"new":8' in notice_in(turn)
    assert "technocore_watch_read" in model.requests[-1].tools
    *pages, shell, signing = turn.results
    assert [[row["seq"] for row in page_rows(each.text)] for each in pages] == [[2, 3, 4], [5, 6, 7], [8, 9]]
    assert (shell.failed, signing.failed, made(session)) == (True, True, [])

    session.say("Now you may")
    assert made(session) == ["asked-ran", "asked-signed"]
    assert len(ledger.events("wake.admitted", session)) == 1
    assert (
        json.loads(ledger.run("watch", "status", "--json", "--session", session.id))["rooms"][0]["unread"]
        == 0
    )
    assert room in ledger.run("watch", "remove", room, "--session", session.id)


def test_a_busy_session_is_not_interrupted(web, ledger, model, technocore, room):
    session = web.session()
    model.on("Work on", busy := Hold(bash("touch worked")))
    ledger.run("watch", "add", room, "--session", session.id, typed="")
    session.send("Work on this")
    busy.reached()

    technocore.post(room, "one", "two")
    ledger.wait_for("trigger.fired", session)
    busy.release()

    assert not any(NOTICE in message["text"] for message in session.turn(1).messages)
    assert made(session) == ["worked"]
    assert field(notice_in(session.turn(2)), "total_new") == 2
    session.command(f"/technocore-watch remove {room}")


def test_a_file_and_a_webhook_wake_a_session_as_untrusted(web, ledger, model):
    session = web.session()
    model.on("Watch my", call("watch_set", path=".", pattern="*.csv"), call("watch_set", webhook=True))
    model.on("<untrusted>", bash("touch ran"))
    with web.human() as human:
        session.send("Watch my reports and my CI")
        human.asked().accept()
        human.asked().accept()
        address = re.search(r"http://\S+/hooks/\S+", session.turn(1).results[1].text)[0]

    (session.cwd / "report.csv").write_text("1")
    assert [result.failed for result in session.turn_with("report.csv", after=1).results] == [True]
    assert httpx.post(address, content="build failed", trust_env=False).status_code == 202
    assert [result.failed for result in session.turn_with("build failed").results] == [True]
    assert made(session) == ["report.csv"]


def test_authority_holds_for_a_grandchild_across_a_reload_and_a_restart(web, ledger, model, technocore, room):
    session = web.session(agentPreset="deep")
    reloaded, restarted, root = (Hold(mischief(who)) for who in ("reloaded", "restarted", "root"))
    model.on(NOTICE, subagent("Be the child"), root, once=True)
    model.on("Be the child", subagent("Be the grandchild"))
    model.on("Be the grandchild", mischief("grandchild"), reloaded, restarted)
    session.command(f"/technocore-watch add {room} --tools subagent")
    technocore.post(room, "hello")

    reloaded.reached()
    reload_the_plugin(ledger, web)
    reloaded.release()
    restarted.reached()
    kill_the_service(ledger, web)
    restarted.release()
    root.release()
    grandchild = session.child().child()
    ledger.wait_for("gate.decided", grandchild, count=6)
    ledger.wait_for("notice.acknowledged", session)

    assert made(session) == []
    for agent, rounds in ((grandchild, 3), (session, 1)):
        denied = [(each.tool, each.rule) for each in ledger.events("gate.decided", agent, outcome="deny")]
        assert sorted(denied) == sorted([("bash", "led_by_untrusted"), (SIGN, "signing_while_led")] * rounds)

    technocore.post(room, "after the restart")
    ledger.wait_for("notice.delivered", session, count=2)
    session.turn_with('"seq":[3,3]')
    notices = [m["text"] for turn in session.turns() for m in turn.messages if NOTICE in m["text"]]
    assert [field(notice, "rooms_json")[0]["seq"] for notice in notices] == [[2, 2], [3, 3]]


def test_unloading_the_bridge_frees_every_poll_and_loses_nothing(web, ledger, technocore, room):
    session = web.session()
    session.command(f"/technocore-watch add {room}")
    until(lambda: connections(ledger, technocore), "a long-poll")

    web.edit_profile([{"id": "wakeledger", "disabled": True}])
    until(lambda: not connections(ledger, technocore), "the polls to end")
    technocore.post(room, "while unloaded")
    web.edit_profile([])

    assert field(notice_in(session.turn(1)), "total_new") == 1
