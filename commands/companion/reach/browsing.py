"""Opens a page in a throwaway browser behind the guarded proxy, or in a new tab of the user's browser."""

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
from commands.config.companion import ReachSettings
from projections.language import _

SETTLE_MILLISECONDS = 3000
FLAGS = [
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # WebRTC over UDP would bypass the proxy.
    # By default the browser contacts its vendor about updates, accounts and each form that it sees.
    "--component-updater=url-source=about:blank",
    "--gaia-url=http://localhost:1",  # The flag needs a web address. Browsers never connect to port 1.
    "--autofill-server-url=about:blank",
]

# An open page, and the reason why each host that it could not reach failed.
Tab = Iterator[tuple[Page, dict[str, ReachError]]]


def visit(call: Visit, settings: ReachSettings) -> Extract:
    url = str(web_url(call.url))
    open_tab = _throwaway_tab if isinstance(call, Browse) else _users_tab
    with playwright.sync_playwright() as driver, open_tab(driver.chromium, settings) as (page, failures):
        # Time out ahead of the call's deadline, so that the error can name what the page was waiting for.
        page.set_default_timeout(settings.deadline_seconds * 1000 / 3)
        failed_requests: list[playwright.Request] = []
        page.on("requestfailed", lambda request: failed_requests.append(request))
        try:
            page.goto(url, wait_until="domcontentloaded")
            return _read(page, call)
        except playwright.Error as error:
            hosts = [
                web_url(each.url).raw_host.decode()
                for each in failed_requests
                if each.is_navigation_request()
            ]
            if hosts and hosts[-1] in failures:
                raise failures[hosts[-1]] from error
            raise ReachError(_("The browser failed: {cause}").format(cause=error.message)) from error


def _read(page: Page, call: Visit) -> Extract:
    for step in call.steps if isinstance(call, Interaction) else ():
        _take_step(page, step)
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


def _take_step(page: Page, step: Step) -> None:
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
def _throwaway_tab(chromium: BrowserType, settings: ReachSettings) -> Tab:
    program = find_program(settings.browser, BROWSERS)
    if program is None:
        raise ReachError(_("Found no Chrome, Edge or Chromium. Install one, or name it in reach.browser."))
    proxy = GuardedProxy(settings)
    Thread(target=proxy.serve_forever, daemon=True).start()
    try:
        browser = chromium.launch(
            executable_path=program,
            args=FLAGS,
            chromium_sandbox=settings.browser_sandbox,
            proxy={"server": f"socks5://127.0.0.1:{proxy.server_address[1]}", "bypass": "<-loopback>"},
        )
    except playwright.Error as error:
        message = _("The browser did not start. As root, it needs reach.browser_sandbox = false. {cause}")
        raise ReachError(message.format(cause=error.message)) from error
    with closing(browser):
        yield browser.new_page(accept_downloads=False), proxy.failures


@contextmanager
def _users_tab(chromium: BrowserType, settings: ReachSettings) -> Tab:
    if settings.user_browser_port is None:
        raise ReachError(_("The user has not shared their browser: reach.user_browser_port is not set."))
    try:
        browser = chromium.connect_over_cdp(f"http://127.0.0.1:{settings.user_browser_port}")
    except playwright.Error as error:
        message = _("No browser answers. Start it with --remote-debugging-port={port}.")
        raise ReachError(message.format(port=settings.user_browser_port)) from error
    with closing(browser.contexts[0].new_page()) as page:
        yield page, _guard_requests(page, settings)


def _guard_requests(page: Page, settings: ReachSettings) -> dict[str, ReachError]:
    """Check the address of each request of a tab in the user's browser, where we can't set a proxy.

    The check uses the DevTools protocol, because Playwright's `page.route` does not see redirects.
    """
    failures: dict[str, ReachError] = {}
    session = page.context.new_cdp_session(page)

    def check(paused: dict[str, Any]) -> None:
        host = web_url(paused["request"]["url"]).raw_host.decode()
        answer, arguments = "Fetch.continueRequest", {"requestId": paused["requestId"]}
        try:
            resolve(host, settings)
        except ReachError as error:
            failures[host] = error
            answer, arguments["errorReason"] = "Fetch.failRequest", "AccessDenied"
        with suppress(playwright.Error):  # The page may have dropped the request meanwhile.
            session.send(answer, arguments)

    session.on("Fetch.requestPaused", check)
    session.send("Fetch.enable", {"patterns": [{"urlPattern": "http*"}]})
    return failures
