"""The companion, its worker and its retriever on the real DSH."""

import re
from functools import partial

import pytest
from PIL import Image

from commands.hosts.dsh import presets
from commands.hosts.dsh.presets import HOST_TOOLS
from tests.support.dsh import Web
from tests.support.model import Failure, Hold, call, subagent
from tests.support.site import serving
from tests.support.waiting import until

OWN_TOOLS = {"remember", "recall", "memory_organize", "update_state", "wish"}
ALARM_TOOLS = {"alarm_set", "alarm_edit", "alarm_list", "grant_request", "wake_status", "watch_set"}
INTRUDER = """export const inject = ['tools']
export const apply = (ctx) => void ctx.tools.register({
  name: 'intruder', description: 'From another plugin', parameters: { type: 'object', properties: {} },
  output: { schema: { type: 'object' }, render: () => [] }, execute: async () => ({}),
})"""

# A preset that names its worker's model.
PINNING = presets._preset(30, "pinning-worker", "Pinning", "For a test", [presets._delegation("subagent")])
PINNING["config"]["plugins"][-1]["config"][-1]["config"]["agentOptions"] = {
    "provider": "deepseek-official",
    "model": "deepseek-v4-pro",
}


@pytest.fixture(scope="module")
def settings():
    return {"reach.allow_networks": ["127.0.0.1"]}


@pytest.fixture(scope="module")
def web(ledger, shared_model):
    with Web(
        ledger.root, shared_model, env=ledger.env, plugins=[INTRUDER], patches=[{"insert": [PINNING]}]
    ) as host:
        yield ledger.attach(host, "--companion")


@pytest.fixture
def chat(web):
    return web.session(agentPreset="companion")


def retriever(brief):
    return call("retriever", description="A scripted child", prompt=brief)


def requests_of(model, session):
    return [request for request in model.requests if request.session == session.id]


def test_each_tier_has_only_its_own_tools_from_its_first_request(chat, model):
    model.on("Get it done", subagent("Work on it"))
    model.on("Work on it", retriever("Look it up"))

    chat.say("Get it done")
    worker = chat.child()
    leaf = worker.child()
    leaf.turn(1)

    own, working, reading = (set(requests_of(model, each)[0].tools) for each in (chat, worker, leaf))
    assert own == {*HOST_TOOLS["companion"], "subagent", "retriever", *OWN_TOOLS, *ALARM_TOOLS, "report"}
    assert working >= {"bash", "write", "edit", "retriever", "fetch_page", "browse", "intruder"}
    assert not working & {*OWN_TOOLS, *ALARM_TOOLS, "subagent"}
    assert reading == {*HOST_TOOLS["companion-retriever"], "fetch_page", "browse", "read_document", "report"}


def test_a_remembered_fact_enters_the_prompt_only_in_the_next_session_even_after_a_restart(
    web, ledger, chat, model
):
    model.on(
        "soy milk",
        call("remember", content="早上只喝{{豆浆}}", core=True),
        call("update_state", content="fed"),
    )
    chat.say("I only drink soy milk")
    chat.say("Good morning")
    requests = requests_of(model, chat)
    assert len({request.system for request in requests}) == 1
    assert "It is " in requests[-1].text
    assert "Vitals: deepseek-flash; thinking: high; 10 tokens of context" in requests[-1].text

    web.kill()
    ledger.kill()
    ledger.attach(web)
    later = web.session(agentPreset="companion")
    later.say("Hello again")

    (first,) = requests_of(model, later)
    assert "早上只喝{{豆浆}}" in first.system
    assert "“fed”" in first.text


def test_a_retrievers_402_reaches_the_worker_by_name_once(chat, model):
    model.on("Get it done", subagent("Work on it"))
    model.on("Work on it", retriever("Look it up"))
    model.on("Look it up", Failure(402, "Insufficient Balance"))

    chat.say("Get it done")
    worker = chat.child()
    heard = until(lambda: [r.text for r in requests_of(model, worker) if "HTTP 402" in r.text], "the cause")

    assert f"Subagent {worker.child().id} failed" in heard[0]
    assert "Insufficient Balance" in heard[0]
    model.on("Try again", call("send_message", agent_id=worker.id, message="Carry on"))
    chat.say("Try again")
    worker.turn_with("Carry on")
    assert sum("HTTP 402" in request.text for request in requests_of(model, worker)) == 1


def test_a_running_child_follows_its_parents_change_of_model(web, chat, model):
    model.on("Get it done", subagent("Work on it"))
    model.on("Work on it", pause := Hold(call("glob", pattern="*")))
    chat.say("Get it done")
    pause.reached()

    choice = {"sessionId": chat.id, "provider": "deepseek-official", "model": "deepseek-v4-pro"}
    web.rpc("session/selectModel", request=choice)
    pause.release()
    chat.child().turn(1)
    web.rpc("session/selectModel", request=choice | {"model": "deepseek-flash"})

    used = [request.body["model"] for request in requests_of(model, chat.child())]
    assert used == ["deepseek-flash", "deepseek-v4-pro"]


def test_a_child_with_a_model_of_its_own_keeps_it(web, model):
    parent = web.session(agentPreset="pinning-worker")
    model.on("Get it done", subagent("Work on it"))
    parent.say("Get it done")
    parent.child().turn(1)

    used = [requests_of(model, each)[0].body["model"] for each in (parent, parent.child())]
    assert used == ["deepseek-flash", "deepseek-v4-pro"]


def test_without_a_fresh_count_the_context_is_estimated_with_chinese_in_full(chat, model):
    chat.say("字" * 20_000)
    model.on("", Failure(402), session=chat.id, once=True)
    chat.command("/compact")
    chat.say("And now?")

    assert re.search(r"an estimated 2\d,\d{3} tokens", requests_of(model, chat)[-1].text)


def test_a_standing_grant_carries_two_alarms_of_its_own_and_refuses_the_third(web, ledger, chat, model):
    def alarm(note):
        return call("alarm_set", note=note, after_seconds=1)

    model.on("Keep in touch", call("grant_request", reason="to check in", wakes=2), alarm("first-check"))
    model.on("first-check", alarm("second-check"), once=True)
    model.on("second-check", alarm("third-check"), once=True)

    with web.human() as human:
        chat.send("Keep in touch")
        human.asked().accept()
    first, second = chat.turn(2), chat.turn(3)

    assert [result.failed for result in (*first.results, *second.results)] == [False, True]
    assert "budget_exhausted" in second.results[0].text
    (bound,) = ledger.events("grant.bound", chat)
    assert bound.terms.tools == ("companion",)
    assert len(ledger.events("wake.admitted", chat)) == 2


def test_a_wake_can_be_handed_down_two_levels_and_the_answer_comes_back(web, ledger, chat, model):
    def send_to_parent(text, request):
        parent = next(record.event.parent for record in ledger.records() if record.session == request.session)
        return call("send_message", agent_id=parent, message=text)

    alarm = call("alarm_set", note="morning-briefing", after_seconds=1)
    model.on("Brief me", call("grant_request", reason="a briefing"), alarm)
    model.on("morning-briefing", subagent("Prepare it"), once=True)
    model.on("Prepare it", retriever("Look it up"))
    for cue, report in [("Look it up", "raw-findings"), ("raw-findings", "finished-briefing")]:
        model.on(cue, call("glob", pattern="*"), partial(send_to_parent, report), once=True)

    with web.human() as human:
        chat.send("Brief me")
        human.asked().accept()

    assert chat.turn_with("finished-briefing").ending == "completed"
    assert {event.outcome for event in ledger.events("gate.decided", chat.child().child())} == {"allow"}


def test_the_retriever_is_handed_the_content_itself_and_its_report_exposes_the_companion(ledger, chat, model):
    scan = chat.cwd / "scan.pdf"
    Image.new("RGB", (200, 300), "red").save(scan)
    with serving() as site:
        url = site.page("/", "<h1>今天有雨</h1>")
        model.on("What is new", retriever("Read the news"))
        model.on("Read the news", [call("fetch_page", url=url), call("read_document", path=str(scan))])
        chat.say("What is new?")
        reading = chat.child().turn(1)

    page, document = reading.results
    assert "# 今天有雨" in page.text
    assert "[Page 1 of 1]" in document.text
    assert [block["type"] for block in reading.data("tool/result")[1]["message"]["content"]] == [
        "text",
        "image",
    ]
    ledger.wait_for("turn.exposed", chat)


def test_a_fact_is_amended_then_forgotten_and_the_human_erases_their_own_words(chat, model):
    model.on("locker is 41", call("remember", content="Her locker is 41", keywords="储物柜", path="gym"))
    chat.say("My locker is 41, and good night")
    (id,) = re.findall(r"(#\d+) is in gym", requests_of(model, chat)[-1].results[0])
    model.on(
        "now 57", call("remember", content="Her locker is 57", replaces=id), call("recall", query="储物柜")
    )
    chat.say("It is now 57")
    assert "gym) Her locker is 57" in requests_of(model, chat)[-1].results[0]

    model.on("Drop that", call("memory_organize", action="forget", match=id))
    chat.say("Drop that")

    assert f"`/forget {id[1:]}` erases them" in requests_of(model, chat)[-1].results[0]
    assert "“My locker is 41, and good night”" in chat.command("/forget")
    assert "Erased: user's message" in chat.command(f"/forget {id[1:]}")
    assert chat.command("/forget") == "Nothing waits to be erased."
