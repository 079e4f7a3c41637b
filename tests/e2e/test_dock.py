"""The dock in DSH's own page."""

import re

import httpx
from playwright.sync_api import expect

from tests.support.dsh import Web
from tests.support.dsh_page import opened_page, page_environment
from tests.support.service import Client
from tests.support.waiting import PATIENCE_SECONDS

WAIT = {"timeout": PATIENCE_SECONDS * 1000}


def test_the_dock_shows_the_grant_the_next_wake_and_what_waits_and_opens_the_panel(own, model):
    with Web(own.root, model, env=own.env | page_environment(own.root)) as web:
        session = own.attach(web).session()
        session.say("Hello there")
        service = Client(own)
        with opened_page(web, session, "Hello there") as page:
            dock = page.get_by_role("group", name="wakeledger")
            expect(dock).to_contain_text("No grant", **WAIT)

            service.act("alarm", session=session.id, note="<b>Check</b>", every_seconds=3600, wakes=5)
            expect(dock).to_contain_text("Grant: read, 5 wakes left", **WAIT)
            expect(dock).to_contain_text(re.compile(r"Next wake \d\d:\d\d: “<b>Check</b>”"))
            service.call("gate", session.id, "bash", command="docker volume rm data")
            expect(dock).to_contain_text("1 thing waits for you", **WAIT)

            with page.context.expect_page() as opened:
                dock.get_by_role("button", name="Open the panel").click()
            expect(opened.value.get_by_role("button", name="Approve")).to_be_visible(**WAIT)
            assert opened.value.evaluate("window.opener") is None

            address = re.match(r"http://[^/]+", page.url)[0]
            without_cookie = httpx.post(f"{address}/wakeledger/dock?session={session.id}", trust_env=False)
            assert (without_cookie.status_code, without_cookie.text) == (401, "")

            own.run("stop")
            expect(dock).to_contain_text("wakeledger is not answering", **WAIT)
