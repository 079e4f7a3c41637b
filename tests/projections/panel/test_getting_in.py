"""Getting into the panel, in Chromium: signing in, languages, empty pages, and a service in trouble."""

import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from eventstore.log import open_log
from eventstore.urls import file_url
from projections.panel import page_messages
from tests.support.deployment import Deployment
from tests.support.morning import url_of
from tests.support.panel import button, drawer, link, need, night, open_tab, question, row, settled, visit
from tests.support.postgres import postgres, postgres_url  # noqa: F401
from tests.support.service import Client, serving

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
WORD = re.compile(r"[A-Za-z]{3,}(?![A-Za-z]*…)")
TABS = ("overview", "wakes", "activity", "ledger", "memory")


def test_a_read_only_link_says_why_and_a_used_one_gives_no_entry(open_panel, browser, deployment):
    page = open_panel(deployment, read_only=True)
    expect(need(page, "fix.example")).to_be_visible()
    expect(page.get_by_text("This link is read-only")).to_contain_text("run wakeledger panel in a terminal")
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    assert "code=" not in page.url and page.context.cookies() == []

    with browser.new_context() as stranger:
        other = stranger.new_page()
        response = other.goto(f"{url_of(deployment)}/#code=spent")
        expect(other.get_by_role("main")).to_contain_text("used already")
        expect(other.get_by_role("code")).to_have_text("wakeledger demo")
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_a_read_only_link_does_not_demote_a_full_sign_in(page, deployment):
    other = page.context.new_page()
    other.goto(Client(deployment).act("panel", read_only=True)["ids"][0])
    expect(button(other, "Pause all")).to_be_visible()

    page.reload()
    expect(button(page, "Pause all")).to_be_visible()


def test_a_chinese_browser_gets_pages_that_fit_a_phone_with_no_english_of_ours(open_panel, deployment):
    page = open_panel(deployment, locale="zh-CN", width=360)
    with open_log(file_url(deployment.home / "log.db")) as log:
        texts = [(record, log.text(record.position)) for record in log.read()]
    for record, text in texts:
        if record.event.type == "gate.decided":
            text.pop("reason", None)  # These words are ours.
    theirs = [(record.session, record.event, text) for record, text in texts]
    allowed = set(WORD.findall(f"{theirs} token UTC DSH unattended wakeledger doctor --force-with-lease"))

    for view in (*(f"page={tab}" for tab in TABS), "page=activity&type=stopped"):
        visit(page, view)
        shown = set(WORD.findall(page.get_by_role("main").inner_text()))
        assert shown - allowed == set(), view
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    visit(page, "page=wakes")
    button(page, "添加唤醒").click()
    question(page).locator("[name=note]").fill("喝水")
    question(page).locator("[name=at]").fill("2020-01-01T00:00")
    button(question(page), "添加").click()
    expect(question(page).get_by_role("alert")).to_contain_text("十年")
    page.keyboard.press("Escape")
    button(page, "English").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Wakes")


def test_every_sentence_of_the_page_is_one_that_the_service_can_find():
    scripts = [file.read_text("utf-8") for file in (files("projections.panel") / "static").glob("*.js")]
    calls = re.findall(r'(?<!function )\bt\(\s*("[^"]*"\s*[,)]|.)', "".join(scripts))

    assert sorted({call.split('"')[1] if '"' in call else call for call in calls}) == page_messages()


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    deployment = Deployment(tmp_path_factory.mktemp("fresh"))
    with serving(deployment):
        yield deployment


def test_before_any_host_the_page_names_the_step_and_each_page_its_purpose(open_panel, fresh):
    page = open_panel(fresh)

    for host in ("claude", "codex", "dsh"):
        expect(page.get_by_role("main")).to_contain_text(f"wakeledger {host} install")
    expect(page.get_by_role("banner")).to_contain_text("No host yet")
    for tab, words in (
        ("Wakes", "Alarms and watches are listed here"),
        ("Activity", "are listed here"),
        ("Ledger", "are counted here"),
        ("Memory", "What the companion learns"),
    ):
        open_tab(page, tab)
        expect(page.get_by_role("main")).to_contain_text(words)


def test_the_config_overrides_the_browser_and_a_mistake_in_it_shows_at_once(open_panel, fresh):
    page, config = open_panel(fresh), fresh.home / "config.toml"
    good = config.read_text()
    open_tab(page, "Ledger")

    fresh.configure({"language": "zh-CN", "time_zone": "localtime"})
    expect(page.get_by_role("heading", level=1)).to_have_text("账本")
    expect(button(page, "English")).to_have_count(0)
    config.write_text("language = = broken")

    expect(page.locator("[data-key=problem]")).to_contain_text("第 1 行", timeout=15_000)
    expect(page.get_by_role("heading", level=1)).to_have_text("账本")
    config.write_text(good)
    expect(page.get_by_role("heading", level=1)).to_have_text("Ledger")


def test_a_call_is_always_allowed_by_the_pattern_shown_and_that_is_revoked(open_panel, fresh):
    bridge = Client(fresh).hello()
    bridge.open_turn("dev")
    bridge.call("gate", "dev", "bash", command="docker volume rm cache")
    (waiting,) = bridge.request("/v1/status")["approvals"]
    page = open_panel(fresh)

    button(need(page, "docker volume rm"), "Always allow").click()
    expect(question(page).locator("pre")).to_have_text("\n".join(waiting["patterns"]))
    button(question(page), "Always allow").click()
    expect(question(page)).to_be_hidden()
    open_tab(page, "Wakes")
    button(row(page, "Always allowed", "docker volume rm"), "Revoke").click()
    button(question(page), "Revoke").click()

    expect(row(page, "Always allowed", "")).to_have_count(0)
    assert bridge.request("/v1/status")["allowed"] == []


def test_a_service_that_hangs_is_noticed(open_panel, fresh):
    page = open_panel(fresh)
    service = fresh.service()

    service.suspend()
    try:
        expect(page.get_by_text("The service is not answering")).to_contain_text("doctor", timeout=25_000)
    finally:
        service.resume()
    expect(page.get_by_text("The service is not answering")).to_have_count(0)


def test_the_page_follows_the_log_keeps_text_as_text_and_outlives_a_restart(open_panel, tmp_path):
    deployment = Deployment(tmp_path)
    with serving(deployment):
        page = open_panel(deployment)
        bridge = Client(deployment).hello()
        bridge.open_turn(MARKUP, MARKUP, kind="schedule")
        bridge.call("gate", MARKUP, "write", file_path=MARKUP, content="evil\u202etxt.sh")

        call = need(page, "Allow this write call")
        expect(call.get_by_role("definition")).to_have_text([MARKUP, "evil\\u202etxt.sh"])
        link(call, "Why?").click()
        expect(drawer(page).get_by_role("listitem").first).to_contain_text(MARKUP)
        link(drawer(page), "Open the turn").click()
        expect(drawer(page).locator("summary.step")).to_contain_text(MARKUP)
        assert page.locator("b, img[src=x]").count() == 0
        page.keyboard.press("Escape")
        settled(page)
        button(page, "Pause all").click()
        expect(page.get_by_text("All wakes are paused")).to_be_visible()

    expect(page.get_by_text("The service is not answering")).to_contain_text("wakeledger serve")
    expect(button(page, "Approve")).to_be_disabled()
    deployment.configure({"service.port": int(url_of(deployment).rpartition(":")[2])})
    with serving(deployment):
        Client(deployment).act("resume")

        expect(page.get_by_text("All wakes are paused")).to_have_count(0)
        button(page, "Reject").click()
        expect(page.get_by_text("Nothing needs you")).to_be_visible()


def test_one_panel_shows_every_machine_on_a_shared_log(open_panel, tmp_path, postgres_url):  # noqa: F811
    desk, server = machines = [Deployment(tmp_path / name) for name in ("desk", "server")]
    for machine in machines:
        machine.env["WAKELEDGER_DB"] = postgres_url
        (machine.home / "node").write_text(machine.root.name)
    with serving(desk), serving(server):
        page = open_panel(desk)
        Client(desk).hello().open_turn("near")
        Client(server).hello().open_turn("far")

        expect(night(page, "far")).to_contain_text("server")
        expect(night(page, "near")).to_contain_text("desk")
