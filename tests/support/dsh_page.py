"""DSH's own page in Chromium, to see what a human is really shown.

    with Web(ledger.root, model, env=ledger.env | page_environment(ledger.root)) as web:
        session = ledger.attach(web).session()
        session.say("Hello")
        with opened_page(web, session, "Hello") as page:
            ...

An open page is a client that can answer, so questions go to it.
"""

import json
import re
import subprocess
import tarfile
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import missing, require
from tests.support.waiting import PATIENCE_SECONDS

# DSH's wheel lacks this package, without which its page does not start.
_PICKER, _PICKER_VERSION = "@deepseek-ai/dsh-host-directory-picker", "0.1.0-rc.8"
_HOOK = """
const [picker, unpacked] = {names}
const cordis = 'file:///snapshot/node/node_modules/@deepseek-ai/cordis/lib/index.js'
require('node:module').registerHooks({{
  resolve(name, context, next) {{
    if (name === picker) return {{ url: unpacked, shortCircuit: true }}
    const wantsCordis = name === '@deepseek-ai/cordis' && context.parentURL === unpacked
    if (wantsCordis) return {{ url: cordis, shortCircuit: true }}
    return next(name, context)
  }},
}})
"""


def page_environment(folder):
    """Fetch the missing package into `folder`, and return the variables with which DSH finds it."""
    pack = [require("npm"), "pack", "--prefer-offline", "--silent", f"{_PICKER}@{_PICKER_VERSION}"]
    packed = subprocess.run(pack, cwd=folder, capture_output=True, encoding="utf-8", timeout=PATIENCE_SECONDS)
    if packed.returncode:
        missing(f"npm could not fetch {_PICKER}")
    with tarfile.open(folder / packed.stdout.strip()) as archive:
        (module := folder / "picker.mjs").write_bytes(archive.extractfile("package/lib/index.js").read())
    (hook := folder / "picker-hook.cjs").write_text(
        _HOOK.format(names=json.dumps([_PICKER, module.as_uri()]))
    )
    return {"NODE_OPTIONS": f"--require {json.dumps(str(hook))}"}


@contextmanager
def opened_page(web, session, title):
    """A Playwright page that shows `session`. DSH lists a session under its first prompt, the `title`."""
    web.rpc("workspace/create", request={"path": str(session.cwd)})  # The page wants one.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900}, locale="en-US")
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
        page.goto(re.search(r"dsh web: (\S+)", web.output())[1], wait_until="commit")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("treeitem", name="Ungrouped").click()
        show_session(page, title)
        yield page
        browser.close()


def show_session(page, title):
    page.get_by_text(title).first.click()
