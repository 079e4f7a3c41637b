from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.morning import morning
from tests.support.programs import require
from tests.support.service import Client
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_SECONDS * 500)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    """One service for a whole module, so each test must change a different part of its state."""
    with morning(tmp_path_factory) as deployment:
        yield deployment


@pytest.fixture
def open_panel(browser):
    """Opens a new browser. A script error, a breach of the CSP or an outside request fails the test."""
    faults = []
    with ExitStack() as contexts:

        def open_panel(deployment, read_only=False, width=1280, **options):
            context = browser.new_context(viewport={"width": width, "height": 900}, **options)
            contexts.enter_context(context)
            context.on("weberror", lambda error: faults.append(error.error))
            context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            context.on(
                "request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url)
            )
            page = context.new_page()
            page.goto(Client(deployment).act("panel", read_only=read_only)["ids"][0])
            expect(page.locator(".dock")).to_be_visible()
            return page

        yield open_panel
    assert faults == []


@pytest.fixture
def page(open_panel, deployment):
    return open_panel(deployment)
