"""What a human is shown in DSH's own page is what would run."""

import pytest
from playwright.sync_api import expect

from tests.support.dsh import Web
from tests.support.dsh_page import opened_page, page_environment
from tests.support.model import bash, call

DISGUISED = "echo '[ok](<'; touch hidden.txt; echo '>)'; git reset --hard src/__init__.py"
UNTEACHABLE = f"{DISGUISED}; rm .wakeledger.toml"  # Takes only a yes or a no, so it gets the card.
SEVERAL_LINES = f"{DISGUISED}\n```\necho   '<b>*a*</b>' # ![x](http://127.0.0.1:9/x.png)\n\t````"
NOTE = "see [the docs](http://127.0.0.1:9/) about __this__"


@pytest.fixture
def web(own, model):
    with Web(own.root, model, env=own.env | page_environment(own.root)) as host:
        yield own.attach(host)


def test_questions_and_replies_show_their_exact_text(web, model):
    session = web.session()
    (rules := session.cwd / ".wakeledger.toml").write_text("[shell]\n")
    session.say("Hello there")
    with opened_page(web, session, "Hello there") as page:
        model.on("one line", bash(UNTEACHABLE))
        session.send("one line")
        assert UNTEACHABLE in page.get_by_text("Allow bash this once?").last.inner_text()
        page.get_by_role("button", name="Reject").click()
        session.turn(2)

        model.on("several lines", bash(SEVERAL_LINES))
        session.send("several lines")
        question = page.get_by_role("region", name="Allow bash this once?")
        assert SEVERAL_LINES.replace("\n", "\n    ") in question.locator("pre").inner_text()
        expect(question.locator("a, img")).to_have_count(0)
        expect(question.get_by_role("radio", name="Always allow in this project")).not_to_be_checked()
        question.get_by_role("radio", name="Deny").click()
        question.get_by_role("button", name="Submit").click()
        session.turn(3)

        link = session.command("/wake panel").split()[-1]
        page.get_by_role("button", name="Open the panel with this link").click()
        assert link in page.locator("pre", has_text="Open the panel").inner_text()

        model.on("an alarm", call("alarm_set", note=NOTE, every_seconds=600, tools=["mcp__a__*", "b*"]))
        session.send("an alarm")
        question = page.get_by_role("region", name="May wakeledger wake this session")
        shown = question.locator("pre").inner_text()
        assert NOTE in shown and "tools: mcp__a__*, b*;" in shown
        expect(question.locator("a")).to_have_count(0)
    assert list(session.cwd.iterdir()) == [rules]
