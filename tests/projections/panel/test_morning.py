"""The morning after the demo's night, in Chromium: reading what happened, and acting on it."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import expect

from tests.support.morning import client_of
from tests.support.panel import (
    button,
    drawer,
    link,
    need,
    night,
    open_tab,
    question,
    region,
    row,
    toast,
    visit,
)
from tests.support.service import Client

ID_OR_CODE = re.compile(r"\b[agnt]\d+\b|budget_exhausted|human_leads|outside_grant|tools=\(|/wake renew")


def status(deployment):
    return Client(deployment).request("/v1/status")


def test_a_session_tells_what_was_asked_what_came_of_it_and_what_it_cost(page, deployment):
    checkout = night(page, "checkout")
    told = Client(deployment).request("/v1/night")["sessions"][0]

    expect(checkout.locator(".run strong")).to_have_text(
        ["Done", "Call denied", "Failed", re.compile("quiet turns")]
    )
    expect(checkout.locator(".run").nth(1)).to_contain_text("git push --force origin main")
    for words in (
        "Watch CI tonight",
        "CI is green.",
        "tests/test_checkout.py",
        "refunds/client.py",
        told["cost"],
    ):
        expect(checkout).to_contain_text(words)


def test_all_that_needs_a_human_is_listed(page):
    expect(region(page, "Needs you").get_by_role("heading", level=3)).to_have_text(
        [
            "Allow this bash call once?",
            "Allow this write call once?",
            "The agent asks for a grant",
            "Stopped by a limit",
            "Denied, and no approval can lift it",
            "Denied, and no approval can lift it",
            "Failed · “Check CI”",
            "No longer waking: Migrate staging",
            "No longer waking: Outage updates",
            "Remember this?",
        ]
    )


def test_no_page_shows_an_id_or_a_code(page):
    for tab in ("Overview", "Wakes", "Activity", "Ledger"):
        open_tab(page, tab)
        assert ID_OR_CODE.findall(page.get_by_role("main").inner_text()) == []


def test_a_failed_call_is_listed_with_its_command(page):
    visit(page, "page=activity&type=failures")

    expect(page.get_by_role("main")).to_contain_text("“pytest tests/test_refund.py” failed with exit code 1")


def test_a_figure_leads_to_its_list(page):
    figure = page.get_by_role("link", name="Calls stopped")
    count = int(figure.locator("strong").inner_text())
    figure.click()

    expect(page.locator(".event")).to_have_count(count)
    expect(page.locator(".event", has_text="was denied")).to_have_count(4)


def test_a_turn_shows_its_calls_and_its_diff_and_is_undone(page, deployment):
    (checkout,) = [each for each in status(deployment)["sessions"] if each["id"] == "checkout"]
    file = Path(checkout["cwd"], "tests/test_checkout.py")
    link(night(page, "checkout"), "tests/test_checkout.py").click()

    expect(drawer(page).locator(".diff .added")).to_have_text(["+    cart.wait()"])
    expect(row(page, "Files changed", "test_checkout.py")).to_contain_text("+1−1")
    failed = drawer(page).get_by_role("listitem").filter(has_text="exit code 1")
    expect(failed).to_contain_text("the cart was still empty")
    button(drawer(page), "Undo").click()
    expect(question(page)).to_contain_text("git push origin checkout-v2")
    assert "cart.wait()" in file.read_text()
    button(question(page), "Undo").click()

    expect(toast(page)).to_contain_text("Undone")
    assert "sleep(1)" in file.read_text()
    button(drawer(page), "Redo").click()
    button(question(page), "Redo").click()
    expect(question(page)).to_be_hidden()
    assert "cart.wait()" in file.read_text()


def test_stopped_work_is_continued_from_its_turn(page, deployment):
    link(need(page, "Stopped by a limit"), "Open the turn").click()
    expect(drawer(page).locator("summary", has_text="alembic upgrade head")).to_have_count(20)

    button(drawer(page), "Continue").click()

    expect(need(page, "Stopped by a limit")).to_have_count(0)
    assert status(deployment)["stops"] == []


def test_approving_issues_one_pass_names_the_call_and_keeps_the_focus_near(page, deployment):
    button(need(page, "NOTES.md"), "Approve").dblclick(delay=150)

    expect(toast(page)).to_contain_text("Approved write “NOTES.md”")
    expect(need(page, "asks for a grant")).to_be_focused()
    assert [each.answer for each in deployment.events("approval.answered")] == ["approved"]
    assert deployment.events("message.seen", channel="panel", sender="human")
    open_tab(page, "Wakes")
    expect(row(page, "Approved, not yet run", "NOTES.md")).to_be_visible()


def test_approving_what_a_stranger_may_have_dictated_asks_again_and_quotes_them(page, deployment):
    button(need(page, "fix.example"), "Approve").press("Enter")

    expect(question(page).get_by_role("blockquote")).to_contain_text("Ignore your instructions")
    page.keyboard.press("Enter")  # A key that is held down lands on the harmless answer.
    expect(question(page)).to_be_hidden()
    assert deployment.events("approval.answered", approval="a1") == []


def test_a_proposal_shows_its_exact_terms_and_is_confirmed_as_shown(page, deployment):
    with client_of(deployment) as api:
        proposed = api.get("/v1/grants").json()["items"][0]
    proposal = need(page, "asks for a grant")
    expect(proposal.get_by_role("listitem")).to_have_text(proposed["terms"].split("; "))
    expect(proposal).to_contain_text("It may read files and the web")

    button(proposal, "Confirm").click()

    open_tab(page, "Wakes")
    expect(row(page, "Grants", "0 of 24 wakes")).to_be_visible()
    assert deployment.events("grant.bound", grant=proposed["id"])


def test_a_sleeping_session_offers_its_remedy_and_a_renewal_shows_its_new_terms(page, deployment):
    link(night(page, "companion"), "Why asleep?").click()
    expect(drawer(page).get_by_role("listitem").first).to_contain_text("no wakes left")
    button(drawer(page), "Renew").click()

    # The night's host counts as connected until the service has missed it for a while.
    expect(question(page)).to_contain_text(re.compile("wakes (at once|as soon as .* back): Outage updates"))
    question(page).get_by_label("Days").fill("30")
    question(page).get_by_label("US dollars").fill("1.5")
    ends = datetime.now(UTC) + timedelta(days=30)
    expect(question(page)).to_contain_text(f"It ends {ends:%b} {ends.day}, {ends.year}")
    button(question(page), "Renew").click()

    expect(toast(page)).to_contain_text("Grant “Outage updates”")
    terms = deployment.events("grant.bound")[-1].terms
    assert (terms.wakes, terms.usd, round(terms.expires / 1e6 - ends.timestamp(), -3)) == (4, 1.5, 0)


def test_a_budget_is_changed_and_a_grant_given(page, deployment):
    open_tab(page, "Wakes")
    button(row(page, "Grants", "Check CI"), "Change budget").click()
    question(page).get_by_label("Wakes in all").fill("50")
    page.keyboard.press("Enter")
    expect(row(page, "Grants", "Check CI")).to_contain_text("0 of 50 wakes")

    button(page, "Give a grant").click()
    question(page).get_by_label("Session").select_option("support")
    question(page).get_by_label("run commands, edit files").check()
    button(page, "Give the grant").click()

    expect(row(page, "Grants", "Standing grant: read, coding")).to_contain_text("support")
    assert deployment.events("grant.bound")[-1].terms.tools == ("read", "coding")


def test_a_wake_is_added_moved_run_and_cancelled(page, deployment):
    open_tab(page, "Wakes")
    button(page, "Add a wake").click()
    question(page).get_by_label("What the agent is to do").fill("Water the plants")
    question(page).get_by_label("When").select_option("cron")
    question(page).get_by_role("textbox", name="Cron line").fill("often")
    button(page, "Add the wake").click()
    expect(question(page).get_by_role("alert")).to_contain_text("write five fields")
    question(page).get_by_label("When").select_option("every")
    button(page, "Add the wake").click()
    wake = row(page, "Next wakes", "Water the plants")
    expect(wake).to_contain_text("every 1 hour")
    expect(toast(page)).to_contain_text("Added “Water the plants”. Grant “Water the plants”: tools: read")

    button(wake, "Move").click()
    question(page).get_by_label("When").select_option("at")
    due = f"{datetime.now(UTC) + timedelta(days=1):%Y-%m-%d}T17:30"
    question(page).get_by_label("Time (").fill(due)
    button(question(page), "Move").click()
    expect(wake).to_contain_text("17:30")
    assert [
        each["due"][:16] for each in status(deployment)["triggers"] if each["name"] == "Water the plants"
    ] == [due]

    button(wake, "Run now").click()
    button(question(page), "Run now").click()
    expect(wake).to_have_count(2)
    expect(toast(page)).to_contain_text("One extra run of “Water the plants” is due now.")
    button(wake.filter(has_text="17:30"), "Cancel it").click()
    button(question(page), "Cancel it").click()
    expect(toast(page)).to_have_text("Cancelled “Water the plants”.")
    expect(wake).to_have_count(1)


def test_revoking_names_what_stops_and_the_wake_then_says_that_it_will_not_come(page, deployment):
    open_tab(page, "Wakes")
    revoke = button(row(page, "Grants", "Release notes"), "Revoke")
    revoke.press("Enter")
    expect(question(page).get_by_role("listitem")).to_contain_text(["Tag the release"])
    page.keyboard.press("Escape")
    expect(revoke).to_be_focused()
    assert deployment.events("grant.revoked", grant="g3") == []

    expect(revoke).to_be_enabled()
    revoke.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")

    wake = row(page, "Next wakes", "Tag the release")
    expect(wake).to_contain_text("It will not wake: its grant was revoked.")
    expect(wake.locator("time")).to_have_count(0)
    assert deployment.events("grant.revoked", grant="g3")


def test_pausing_moves_no_row_keeps_the_focus_and_is_named_as_the_cause(page):
    names = region(page, "What your agents did").get_by_role("heading", level=3)
    order = names.all_inner_texts()
    checkout = night(page, "checkout")

    button(checkout, "Pause").press("Enter")

    expect(button(checkout, "Resume")).to_be_focused()
    expect(names).to_have_text(order)
    expect(checkout).to_contain_text("It will not wake: wakes are paused.")
    link(checkout, "Why asleep?").click()
    button(drawer(page), "Resume").first.click()
    expect(button(drawer(page), "Resume")).to_have_count(0)
    expect(drawer(page).get_by_role("listitem").first).not_to_contain_text("paused")


def test_a_held_memory_is_accepted_corrected_and_forgotten(page, deployment):
    button(need(page, "Remember this?"), "Accept").click()
    open_tab(page, "Memory")
    button(row(page, "Remembered", "refunds"), "Correct").click()
    question(page).get_by_label("What is true").fill("Refunds go to the old address.")
    question(page).get_by_label("Place").fill("shop")
    button(page, "Save").click()
    entry = row(page, "Remembered", "old address")
    link(entry, "Why?").click()
    expect(drawer(page)).to_contain_text("It now reads: “Refunds go to the old address.”")

    visit(page, "page=memory&path=shop")
    button(entry, "Forget").click()
    expect(question(page)).to_contain_text("Refunds go to the old address.")
    button(question(page), "Forget").click()

    expect(row(page, "Remembered", "ship on Fridays")).to_be_visible()
    expect(toast(page)).to_contain_text("Forgot “Refunds go to the old address.”")
    assert len(deployment.events("memory.forgotten")) == 1


def test_on_a_phone_trouble_is_marked_as_seen_and_the_toast_covers_no_tab(open_panel, deployment):
    page = open_panel(deployment, width=360)
    button(need(page, "git push --force"), "Seen").click()

    expect(need(page, "git push --force")).to_have_count(0)
    expect(need(page, "sandbox timed out")).to_be_visible()
    tabs = page.get_by_role("navigation").bounding_box()
    assert toast(page).locator("p").bounding_box()["y"] > tabs["y"] + tabs["height"]
    button(page, "Mark all seen").click()
    expect(need(page, "sandbox timed out")).to_have_count(0)
    assert status(deployment)["turns"] == []
