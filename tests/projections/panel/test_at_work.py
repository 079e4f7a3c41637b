"""The panel beside a session at work, in Chromium: checks, waiting calls, watch-only mode, channels."""

import pytest
from playwright.sync_api import expect

from tests.support.deployment import NOWHERE, Deployment
from tests.support.panel import button, drawer, need, night, open_tab, question, region, row
from tests.support.service import Client, new_key, serving


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    deployment = Deployment(tmp_path_factory.mktemp("at_work"))
    with serving(deployment):
        yield deployment


def test_a_proposed_check_shows_its_whole_command_and_its_caveat_beside_confirm(page, deployment, tmp_path):
    bridge, command = Client(deployment).hello(), f"echo green # {'x' * 300}"
    bridge.open_turn("ci", "Watch the build")
    check = {"command": command, "every_seconds": 300, "tools": ["coding"], "note": "Fix it and push"}
    call = {"key": new_key(), "session": "ci", "call_id": "1", "tool": "watch_set", "cwd": str(tmp_path)}
    bridge.host("tool", **call, arguments=check)
    (proposed,) = bridge.request("/v1/status")["grants"]
    proposal = need(page, "asks for a grant")

    expect(proposal.locator("pre")).to_contain_text(command)
    expect(proposal).to_contain_text(proposed["caveat"].replace("`", ""))
    expect(proposal).not_to_contain_text("tools: none")
    button(proposal, "Confirm").click()

    open_tab(page, "Wakes")
    expect(row(page, "Grants", "Fix it")).to_contain_text(
        "When text from outside woke it, it may run commands"
    )
    expect(row(page, "Next wakes", "Fix it").get_by_role("button")).to_have_text(["Cancel it"])


def test_a_waiting_call_is_answered_from_its_turn(page, deployment):
    bridge = Client(deployment).hello()
    bridge.open_turn("dev")
    bridge.call("gate", "dev", "bash", command="docker volume rm cache")

    night(page, "dev").get_by_role("link", name="docker volume rm").click()
    button(drawer(page), "Reject").click()

    expect(button(drawer(page), "Reject")).to_have_count(0)
    assert [each.answer for each in deployment.events("approval.answered")] == ["rejected"]


def test_watch_only_mode_is_announced_with_the_calls_that_it_let_run(page, deployment):
    deployment.configure({"gate.watch_only": True})
    expect(page.get_by_text("Watch-only mode is on")).to_be_visible()
    bridge = Client(deployment).hello()
    bridge.open_turn("trial")

    assert bridge.call("gate", "trial", "bash", command="docker volume rm logs")["ok"]

    expect(region(page, "Ran only because of watch-only mode")).to_contain_text("docker volume rm logs")


def test_a_channel_is_added_shown_as_failing_and_removed(page, deployment):
    open_tab(page, "Wakes")
    button(page, "Add a channel").click()
    page.get_by_label("Apprise URL").fill(NOWHERE.replace("http", "json") + "/secret")
    button(page, "Add the channel").click()
    channel = row(page, "Notifications", "JSON")

    button(channel, "Send a test").click()
    expect(channel).to_contain_text("failed")
    expect(channel).not_to_contain_text("secret")
    button(channel, "Remove").click()
    button(question(page), "Remove").click()

    expect(channel).to_have_count(0)
    assert Client(deployment).request("/v1/status")["channels"] == []
