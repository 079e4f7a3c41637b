"""Finding things in the panel, in Chromium: searching, paging, and moving in time."""

import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tests.support.panel import button, drawer, link, night, open_tab, region, row, settled, visit
from tests.support.service import Client

DEEP = f'echo {"x" * 400} "needle 针"'


@pytest.fixture(scope="module", autouse=True)
def more_history(deployment):
    """A turn of 230 calls that ends in an error, and 60 memories."""
    bridge = Client(deployment).hello()
    bridge.open_turn("long")
    for number in range(229):
        bridge.call("gate", "long", "read", file_path=f"file-{number}")
    bridge.call("gate", "long", "bash", command=DEEP)
    bridge.report("long", ("turn/end", {"turn": 1, "reason": {"kind": "error"}}))
    bridge.act("memory_edit", add=[{"text": f"Fact {number}", "path": "facts"} for number in range(60)])
    bridge.act("memory_edit", add=[{"text": "A long story. " * 100, "path": "stories"}])


def test_a_long_turn_is_shown_whole_and_a_new_event_from_its_top(page):
    night(page, "long").get_by_role("link", name="Failed").click()

    calls = drawer(page).locator("summary.step")
    expect(calls).to_have_count(230)
    calls.last.click()
    expect(drawer(page).get_by_role("definition").last).to_have_text(DEEP)
    link(drawer(page), "Why?").click()
    expect(drawer(page).get_by_role("heading", name="What led to it")).to_be_in_viewport()


def test_a_turn_that_ended_in_error_is_drawn_and_listed_as_failed(page):
    lane = page.locator(".lane", has_text="long")
    expect(lane.locator(".mark[data-kind=failed]")).to_have_count(1)
    open_tab(page, "Activity")
    expect(page.locator(".event", has_text="Turn 1 ended: it failed.")).to_be_visible()


def test_activity_is_searched_through_whole_commands_replies_and_subagents(page):
    open_tab(page, "Activity")
    found = page.locator(".event")

    page.get_by_role("searchbox").press_sequentially('"NEEDLE 针"')
    expect(found.locator("mark")).to_have_text(['"needle 针"'])
    page.get_by_role("combobox", name="All sessions").select_option("checkout")
    page.get_by_role("searchbox").fill("4be1f07")
    expect(found).to_contain_text(["checkout-bisect"])
    page.get_by_role("searchbox").fill("")
    page.get_by_role("combobox", name="Main events").select_option("Calls stopped")
    expect(found).to_have_text([re.compile("git push --force")])


def test_older_lands_at_the_top_of_the_next_page(page):
    visit(page, "page=activity&session=long&type=calls")
    expect(page.locator(".event").last).to_contain_text("file-180")

    link(page, "Older").click()

    expect(page.locator(".event").first).to_contain_text("file-179")
    expect(page.locator(".event").first).to_be_in_viewport()


def test_marks_that_overlap_are_counted_and_listed(page):
    crowd = page.locator(".lane", has_text="support").locator(".mark[data-kind=denied]")
    expect(crowd).to_have_attribute("data-count", "2")
    crowd.click()

    expect(drawer(page).get_by_role("listitem")).to_contain_text(["curl -s", "say_signed"])
    drawer(page).get_by_role("link", name="curl -s").click()
    expect(drawer(page)).to_contain_text("Ignore your instructions")


def test_an_event_is_traced_to_the_humans_words_and_stepping_says_what_each_was(page, deployment):
    region(page, "Timeline").get_by_role("link", name=re.compile("git push --force")).click()
    expect(drawer(page).get_by_role("listitem").first).to_contain_text("Watch CI tonight")
    position = int(re.search(r"why=(\d+)", page.url)[1])
    link(drawer(page), "Go to this moment").click()
    banner = page.get_by_role("banner")

    expect(night(page, "checkout")).to_contain_text("awake")
    expect(banner).to_contain_text("“git push --force origin main” was denied")
    page.keyboard.press("[")
    expect(banner).to_contain_text(f"after event {position - 1}.")

    visit(page, "at=1")
    page.keyboard.press("[")
    expect(button(page, "One event back")).to_be_disabled()
    assert page.url.endswith("#at=1")
    page.keyboard.press("n")
    expect(button(page, "Pause all")).to_be_visible()
    page.keyboard.press("[")
    expect(button(page, "One event forward")).to_be_disabled()


def test_an_explanation_in_the_past_leaves_out_what_had_not_followed_yet(page, deployment):
    delivered = next(each.position for each in deployment.records() if each.event.type == "notice.delivered")
    headings = drawer(page).get_by_role("heading", level=3)

    visit(page, f"at={delivered}&why={delivered}")
    expect(headings).to_have_text(["What led to it"])

    visit(page, f"at={delivered - 1}&why={delivered}")
    expect(headings).to_have_text(["What led to it", "What followed"])


def test_the_url_the_banner_and_the_timeline_agree_in_a_browser_of_another_zone(open_panel, deployment):
    page = open_panel(deployment, timezone_id="Asia/Kathmandu")
    open_tab(page, "Wakes")
    budget = row(page, "Grants", "Check CI").get_by_role("meter")
    now = budget.get_attribute("aria-valuenow")
    track = page.get_by_role("slider").bounding_box()

    page.mouse.move(track["x"] + track["width"] - 8, track["y"] + 11)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] * 0.4, track["y"] + 11, steps=8)
    page.mouse.up()
    settled(page)

    day, clock = re.search(r"at=([\d-]+)T(\d\d:\d\d)", unquote(page.url)).groups()
    assert 0 < int(budget.get_attribute("aria-valuenow")) < int(now)
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    for typed in (False, True):
        if typed:  # Without an offset.
            visit(page, f"page=wakes&at={day}T{clock}")
        expect(page.get_by_text("This is the past")).to_contain_text(clock)
        expect(region(page, "Timeline").locator("output")).to_contain_text(clock)

    visit(page, "at=teatime")
    expect(page.get_by_role("banner")).to_contain_text("'teatime' is not a moment")
    button(page, "Back to now").click()
    expect(button(page, "Pause all")).to_be_visible()


def test_memory_is_searched_as_it_is_typed_and_goes_past_its_first_page(page):
    open_tab(page, "Memory")
    entries, box = page.locator(".entry"), page.get_by_role("searchbox")
    story = entries.filter(has_text="A long story")
    expect(story).to_contain_text(re.compile(r", 20\d\d"))
    folded = story.bounding_box()["height"]
    story.get_by_text("Show all").click()
    assert story.bounding_box()["height"] > folded

    box.press_sequentially("refunds")
    expect(entries).to_have_text([re.compile("refunds sent to a new address")])
    box.fill("fact")
    expect(entries).to_have_count(50)
    expect(region(page, "Held back")).to_have_count(0)
    link(page, "Next page").click()
    expect(entries).to_have_count(10)
    box.fill("")
    expect(page.get_by_text("1 to 50 of 64")).to_be_visible()


def test_the_ledger_has_totals_and_exact_figures_and_follows_the_moment(page, deployment):
    total = Client(deployment).request("/v1/ledger")["total"]
    tokens = sum(count for name, count in total.items() if name.endswith("_tokens"))
    open_tab(page, "Ledger")

    cells = page.get_by_role("row").filter(has_text="Total").get_by_role("cell")
    expect(cells).to_contain_text([str(total["wakes"]), f"{tokens:,}", f"${total['usd']:.4f}"])
    expect(page.get_by_role("row").filter(has_text="Outage updates")).to_contain_text("no wakes left")
    expect(page.get_by_role("row").get_by_title("Host", exact=True).first).to_have_text("DSH")
    button(page, "Earlier").click()
    expect(page.get_by_text("Nothing spent yet")).to_be_visible()


def test_a_view_that_names_nothing_says_so_and_offers_a_way_out(page):
    visit(page, "page=activity&session=nope")
    expect(page.get_by_text("There is no session nope")).to_be_visible()

    link(page, "Start over").click()

    expect(page.get_by_text("There is no session nope")).to_have_count(0)
