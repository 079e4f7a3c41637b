"""Driving a browser: a throwaway one behind the guarded proxy, or a new tab in the user's own."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Thread
from typing import Any

from playwright import sync_api as playwright
from playwright.sync_api import BrowserType, Page

from commands.companion.reach.addresses import resolve, web_url
from commands.companion.reach.calls import (
    Browse,
    Extract,
    Image,
    Interaction,
    ReachError,
    Step,
    UserBrowserAct,
    Visit,
)
from commands.companion.reach.pages import excerpt, readable
from commands.companion.reach.programs import BROWSERS, find_program
from commands.companion.reach.proxy import GuardedProxy
from eventstore.events.reach_policy import ReachPolicy
from projections.language import _

SETTLE_MILLISECONDS = 3000
FLAGS = [
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # Datagrams would go round the proxy.
    # Left alone, the browser asks its maker about updates, accounts and each form that it sees.
    "--component-updater=url-source=about:blank",
    "--gaia-url=http://localhost:1",  # It must be a web address; browsers never dial this port.
    "--autofill-server-url=about:blank",
]

Tab = Iterator[tuple[Page, dict[str, ReachError]]]  # With the reason for each host that was not reached.


def visit(call: Visit, policy: ReachPolicy) -> Extract:
    url = str(web_url(call.url))
    open_tab = _throwaway_tab if isinstance(call, Browse) else _users_tab
    with playwright.sync_playwright() as driver, open_tab(driver.chromium, policy) as (page, failures):
        # Time out before the deadline does, so that the error can name what was waited for.
        page.set_default_timeout(policy.deadline_seconds * 1000 / 3)
        lost: list[playwright.Request] = []
        page.on("requestfailed", lambda request: lost.append(request))
        try:
            page.goto(url, wait_until="domcontentloaded")
            return _read(page, call)
        except playwright.Error as error:
            hosts = [web_url(each.url).raw_host.decode() for each in lost if each.is_navigation_request()]
            if hosts and hosts[-1] in failures:
                raise failures[hosts[-1]] from error
            raise ReachError(_("The browser failed: {cause}").format(cause=error.message)) from error


def _read(page: Page, call: Visit) -> Extract:
    for step in call.steps if isinstance(call, Interaction) else ():
        _take(page, step)
    with suppress(playwright.TimeoutError):  # Some pages never stop loading; read what is there.
        page.wait_for_load_state("networkidle", timeout=SETTLE_MILLISECONDS)
    if page.url.startswith("chrome-error:"):
        raise playwright.Error(_("a step led to a page that could not be opened"))
    if isinstance(call, Interaction) and call.script:
        text = json.dumps(page.evaluate(call.script), ensure_ascii=False, default=str)
    else:
        text = readable(page.content(), page.url)
    if isinstance(call, UserBrowserAct) and call.cookies:
        text = f"{json.dumps(page.context.cookies(page.url), ensure_ascii=False)}\n{text}"
    images = (Image("screenshot.jpg", page.screenshot(type="jpeg")),) if call.screenshot else ()
    return Extract(f"{page.url[:2000]}\n{excerpt(text, call.start, call.max_chars)}", images)


def _take(page: Page, step: Step) -> None:
    element = page.locator(step.selector).first
    match step.action:
        case "click":
            element.click()
        case "fill":
            element.fill(step.value)
        case "press":
            element.press(step.value)
        case "wait_for":
            element.wait_for()


@contextmanager
def _throwaway_tab(chromium: BrowserType, policy: ReachPolicy) -> Tab:
    program = find_program(policy.browser, BROWSERS)
    if program is None:
        raise ReachError(_("Found no Chrome, Edge or Chromium. Install one, or name it in reach.browser."))
    proxy = GuardedProxy(policy)
    Thread(target=proxy.serve_forever, daemon=True).start()
    try:
        browser = chromium.launch(
            executable_path=program,
            args=FLAGS,
            chromium_sandbox=policy.browser_sandbox,
            proxy={"server": f"socks5://127.0.0.1:{proxy.server_address[1]}", "bypass": "<-loopback>"},
        )
    except playwright.Error as error:
        message = _("The browser did not start. As root, it needs reach.browser_sandbox = false. {cause}")
        raise ReachError(message.format(cause=error.message)) from error
    with closing(browser):
        yield browser.new_page(accept_downloads=False), proxy.failures


@contextmanager
def _users_tab(chromium: BrowserType, policy: ReachPolicy) -> Tab:
    if policy.user_browser_port is None:
        raise ReachError(_("The user has not shared their browser: reach.user_browser_port is not set."))
    try:
        browser = chromium.connect_over_cdp(f"http://127.0.0.1:{policy.user_browser_port}")
    except playwright.Error as error:
        message = _("No browser answers. Start it with --remote-debugging-port={port}.")
        raise ReachError(message.format(port=policy.user_browser_port)) from error
    with closing(browser.contexts[0].new_page()) as page:
        yield page, _guard_requests(page, policy)


def _guard_requests(page: Page, policy: ReachPolicy) -> dict[str, ReachError]:
    """Check a tab's requests in a browser whose proxy is not ours to set. `page.route` skips redirects."""
    failures: dict[str, ReachError] = {}
    session = page.context.new_cdp_session(page)

    def check(paused: dict[str, Any]) -> None:
        host = web_url(paused["request"]["url"]).raw_host.decode()
        answer, arguments = "Fetch.continueRequest", {"requestId": paused["requestId"]}
        try:
            resolve(host, policy)
        except ReachError as error:
            failures[host] = error
            answer, arguments["errorReason"] = "Fetch.failRequest", "AccessDenied"
        with suppress(playwright.Error):  # The page may have dropped the request meanwhile.
            session.send(answer, arguments)

    session.on("Fetch.requestPaused", check)
    session.send("Fetch.enable", {"patterns": [{"urlPattern": "http*"}]})
    return failures
