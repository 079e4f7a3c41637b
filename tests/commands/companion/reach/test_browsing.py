import subprocess

import psutil
import pytest
from msgspec.structs import replace

from commands.companion.reach.browsing import FLAGS
from commands.companion.reach.calls import Browse, ReachError, Step, UserBrowserAct, UserBrowserRead
from commands.companion.reach.programs import BROWSERS, find_program
from tests.support.programs import missing
from tests.support.waiting import until


@pytest.fixture
def browser():
    return find_program(None, BROWSERS) or missing("no Chrome, Edge or Chromium is installed")


@pytest.fixture
def users_port(browser, tmp_path):
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*"
    flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0", f"--user-data-dir={tmp_path}"]
    process = psutil.Popen([browser, *flags, *FLAGS, offline], stderr=subprocess.DEVNULL)
    note = tmp_path / "DevToolsActivePort"
    try:
        yield int(until(lambda: note.exists() and note.read_text(), "the browser's port").split()[0])
    finally:
        process.terminate()
        process.wait()


def test_a_throwaway_browser_runs_the_page_takes_steps_and_keeps_off_private_addresses(
    browser, site, private_site, policy, run
):
    url = site.page(
        "/",
        f"""<img src="{private_site.url}/image"><script>new WebSocket("ws{private_site.url[4:]}/")</script>
        <input id=name><button onclick="out.textContent = '你好, ' + document.all.name.value">Greet</button>
        <p id=out>""",
    )
    steps = (Step("fill", "#name", "Ada"), Step("click", "text=Greet"))
    reading = run(Browse(url=url, steps=steps, screenshot=True), policy)
    assert "你好, Ada" in reading.text
    assert reading.images[0].data.startswith(b"\xff\xd8")
    assert private_site.seen == []


def test_a_throwaway_browser_refuses_a_redirect_to_a_private_address(
    browser, site, private_site, policy, run
):
    url = site.page("/", status=302, location=private_site.page("/admin"))
    with pytest.raises(ReachError, match=r"127\.0\.0\.2 is not a public address"):
        run(Browse(url=url), policy)
    assert private_site.seen == []


def test_the_users_browser_keeps_its_sign_in_and_is_guarded_too(users_port, site, private_site, policy, run):
    policy = replace(policy, user_browser_port=users_port)
    sign_in = site.page("/in", "Welcome", set_cookie="session=s3cret; HttpOnly")
    text = run(UserBrowserRead(url=sign_in), policy).text
    assert "Welcome" in text
    assert "s3cret" not in text

    text = run(UserBrowserAct(url=site.page("/", "Home"), script="6 * 7", cookies=True), policy).text
    assert '"value": "s3cret"' in text
    assert "\n42\n" in text

    with pytest.raises(ReachError, match=r"127\.0\.0\.2 is not a public address"):
        run(UserBrowserRead(url=site.page("/out", status=302, location=private_site.url)), policy)
    assert private_site.seen == []


@pytest.mark.parametrize(
    ("call", "message"), [(UserBrowserRead, "user_browser_port is not set"), (Browse, "Found no Chrome")]
)
def test_a_missing_browser_names_the_setting(site, policy, run, call, message):
    with pytest.raises(ReachError, match=message):
        run(call(url=site.url), replace(policy, browser="no-such-browser"))
