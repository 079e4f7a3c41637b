import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require
from tests.support.service import Client
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_SECONDS * 500)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def open_panel(browser):
    """A script error, a breach of the CSP or an outside request fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))

    def open_panel(deployment, **link):
        page = context.new_page()
        page.goto(Client(deployment).act("panel", **link)["ids"][0])
        expect(page.get_by_role("region", name="Timeline")).to_be_visible()
        return page

    yield open_panel
    context.close()
    assert faults == []
