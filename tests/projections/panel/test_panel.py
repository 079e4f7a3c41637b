"""The panel in Chromium, against a real service."""

import json
import re
from importlib.resources import files

import pytest
from playwright.sync_api import expect

from projections.panel import page_messages
from tests.support.deployment import Deployment
from tests.support.morning import client_of, morning, url_of
from tests.support.postgres import postgres, postgres_url  # noqa: F401
from tests.support.service import Client, serving

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    """One service for the whole module, so each test must change a different part of its state."""
    with morning(tmp_path_factory) as deployment:
        yield deployment


@pytest.fixture
def page(open_panel, deployment):
    return open_panel(deployment)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, words):
    return page.get_by_role("article").filter(has_text=words)


def row(page, section, words):
    return page.get_by_role("region", name=section).get_by_role("listitem").filter(has_text=words)


def test_approving_issues_one_pass_in_a_humans_name(page, deployment):
    expect(card(page, "fix.example")).to_contain_text("A stranger may have dictated")

    button(card(page, "NOTES.md"), "Approve").dblclick(delay=150)

    expect(row(page, "Approved, not yet run", "NOTES.md")).to_be_visible()
    assert [each.answer for each in deployment.events("approval.answered")] == ["approved"]
    assert deployment.events("message.seen", channel="panel", sender="human")


def test_a_proposal_shows_its_exact_terms_and_is_confirmed_as_shown(page, deployment):
    with client_of(deployment) as api:
        proposed = api.get("/v1/grants").json()["items"][0]
    proposal = card(page, "asks for a grant")
    expect(proposal.get_by_role("listitem")).to_have_text(proposed["terms"].split("; "))

    button(proposal, "Confirm").click()

    expect(row(page, "Grants", "0 of 24 wakes")).to_be_visible()
    assert deployment.events("grant.bound", grant=proposed["id"])


def test_revoking_asks_first_and_works_from_the_keyboard(page, deployment):
    revoke = button(row(page, "Grants", "Release notes"), "Revoke")
    revoke.press("Enter")
    page.keyboard.press("Escape")
    expect(revoke).to_be_focused()
    assert deployment.events("grant.revoked", grant="g2") == []

    revoke.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    expect(revoke).to_have_count(0)
    assert deployment.events("grant.revoked", grant="g2")


def test_acknowledging_clears_the_woken_turns(page, deployment):
    button(page, "Mark all seen").click()

    expect(card(page, "Woken turns")).to_have_count(0)
    assert len(deployment.events("notice.acknowledged", by="human")) == len(
        deployment.events("wake.admitted")
    )


def test_the_scrubber_moves_the_page_into_a_past_that_the_url_holds(page):
    budget = row(page, "Grants", "Check CI").get_by_role("meter")
    now = budget.get_attribute("aria-valuenow")
    track = page.get_by_role("slider").bounding_box()

    page.mouse.move(track["x"] + track["width"] - 8, track["y"] + 11)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] * 0.4, track["y"] + 11, steps=8)
    page.mouse.up()
    page.reload()

    expect(page.get_by_text("This is the past")).to_be_visible()
    assert 0 < int(budget.get_attribute("aria-valuenow")) < int(now)
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    page.go_back()
    expect(budget).to_have_attribute("aria-valuenow", now)


def test_a_click_on_an_event_traces_it_to_the_humans_words(page):
    page.get_by_role("link", name=re.compile("git push --force")).click()

    drawer = page.get_by_role("dialog")
    expect(drawer.get_by_role("listitem").first).to_contain_text("Watch CI tonight")
    position = int(re.search(r"why=(\d+)", page.url)[1])
    drawer.get_by_role("link", name="Go to this moment").click()
    expect(row(page, "Sessions", "checkout")).to_contain_text("awake")
    page.keyboard.press("[")
    expect(page.get_by_text(f"after event {position - 1}.")).to_be_visible()
    page.keyboard.press("n")
    row(page, "Sessions", "companion").get_by_role("link", name="Why asleep?").click()
    expect(drawer).to_contain_text("no wakes left")


def test_an_explanation_in_the_past_leaves_out_what_had_not_followed_yet(page, deployment):
    delivered = next(each.position for each in deployment.records() if each.event.type == "notice.delivered")
    drawer = page.get_by_role("dialog")

    page.goto(f"{url_of(deployment)}/#at={delivered}&why={delivered}")
    expect(drawer.get_by_role("heading", level=3)).to_have_text(["What led to it"])

    page.goto(f"{url_of(deployment)}/#at={delivered - 1}&why={delivered}")
    expect(drawer.get_by_role("heading", level=3)).to_have_text(["What led to it", "What followed"])


def test_the_other_pages_follow_the_moment_and_a_bad_one_says_so(page, deployment):
    page.get_by_role("link", name="Ledger").click()
    expect(page.get_by_role("row").filter(has_text="Outage updates")).to_contain_text("budget_exhausted 1")
    button(page, "Earlier").click()
    expect(page.get_by_text("Nothing spent yet")).to_be_visible()
    button(page, "Later").click()
    page.get_by_role("region", name="Timeline").get_by_role("link", name="support", exact=True).click()
    page.get_by_role("combobox", name="Main events").select_option("Wakes and refusals")
    expect(page.get_by_role("main").get_by_role("listitem")).to_have_count(3)

    page.goto(f"{url_of(deployment)}/#at=teatime")
    expect(page.get_by_role("banner")).to_contain_text("'teatime' is not a moment")
    button(page, "Back to now").click()
    expect(button(page, "Pause all")).to_be_visible()


def test_a_held_memory_is_accepted_found_and_forgotten(page, deployment):
    page.get_by_role("link", name="Memory", exact=True).click()
    button(row(page, "Held back", "refunds"), "Accept").click()
    expect(row(page, "Remembered", "refunds")).to_be_visible()

    page.get_by_role("searchbox").fill("refund")
    page.keyboard.press("Enter")
    expect(row(page, "Remembered", "")).to_have_count(1)
    button(page, "Forget").click()
    button(page.get_by_role("dialog"), "Forget").click()

    expect(page.get_by_text("No such entries")).to_be_visible()
    assert len(deployment.events("memory.forgotten")) == 1


def test_a_read_only_link_offers_no_action_and_a_used_one_no_entry(open_panel, browser, deployment):
    page = open_panel(deployment, read_only=True)
    expect(card(page, "fix.example")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    assert "code=" not in page.url and page.context.cookies() == []

    with browser.new_context() as stranger:
        other = stranger.new_page()
        response = other.goto(f"{url_of(deployment)}/#code=spent")
        expect(other.get_by_role("main")).to_contain_text("used already")
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_long_chinese_labels_fit_a_phone(page):
    label = "这是一条特别长的中文标签"
    messages = {message: label * (1 + len(message) // 30) for message in page_messages()}
    messages |= {message: "{n} 小时" for message in messages if re.fullmatch(r"\{n\} .", message)}
    catalogue = json.dumps({"language": "zh-CN", "messages": messages})
    page.route("**/catalogue.json", lambda route: route.fulfill(body=catalogue))
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()

    for tab in map(page.get_by_role("navigation").get_by_role("link").nth, range(4)):
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        expect(page.get_by_role("heading", level=1)).to_contain_text(label)
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.keyboard.press("3")
    last_figure = page.get_by_role("cell").nth(4).bounding_box()
    assert last_figure["x"] + last_figure["width"] <= 360


def test_every_sentence_of_the_page_is_one_that_the_service_can_find():
    scripts = [file.read_text("utf-8") for file in (files("projections.panel") / "static").glob("*.js")]
    calls = re.findall(r'(?<!function )\bt\(\s*("[^"]*"\s*[,)]|.)', "".join(scripts))

    assert sorted({call.split('"')[1] if '"' in call else call for call in calls}) == page_messages()


def test_the_page_follows_the_log_keeps_text_as_text_and_outlives_a_restart(open_panel, tmp_path):
    deployment = Deployment(tmp_path)
    with serving(deployment):
        page = open_panel(deployment)
        expect(page.get_by_text("No sessions yet")).to_be_visible()

        bridge = Client(deployment).hello()
        bridge.open_turn(MARKUP, MARKUP, kind="schedule")
        bridge.call("gate", MARKUP, "write", file_path=MARKUP, content="evil\u202etxt.sh")

        expect(card(page, "Allow this write call").get_by_role("definition")).to_have_text(
            [MARKUP, "evil\\u202etxt.sh"]
        )
        card(page, "Allow this write call").get_by_role("link", name="Why?").click()
        expect(page.get_by_role("dialog").get_by_role("listitem").first).to_contain_text(MARKUP)
        assert page.locator("b, img[src=x]").count() == 0
        page.keyboard.press("Escape")
        button(page, "Pause all").click()
        expect(page.get_by_text("All wakes are paused")).to_be_visible()

    expect(page.get_by_text("The service is not answering")).to_be_visible()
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

        expect(row(page, "Sessions", "far")).to_contain_text("server")
        expect(row(page, "Sessions", "near")).to_contain_text("desk")
