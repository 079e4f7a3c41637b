"""Checks on a real page."""

import gzip

import pytest

from tests.commands.triggers.checks.steps import (
    after,
    edges,
    until,
    watch_page,
)
from tests.support.checks import quoted, serving_page


def test_a_field_is_compared_through_conditional_requests_and_an_error_in_between(world, chat, page):
    page.show({"runs": [{"status": "queued"}], "time": 1})
    after(world, polls := watch_page(world, page, field=".runs[0].status"))
    assert page.statuses[:3] == [200, 304, 304]
    page.show({"runs": [{"status": "queued"}], "time": 2})
    after(world, polls)
    assert chat.notices == []
    page.show("busy", status=503)
    after(world, polls, 8)
    page.show(gzip.compress('{"runs": [{"status": "完成"}]}'.encode()), content_encoding="gzip")
    until(world, lambda: len(chat.notices) == 2)
    assert (quoted(chat), world.at().health.problems) == (["HTTP 503", "+ 完成\n- queued"], [])


def test_json_on_one_line_is_compared_field_by_field_and_a_page_may_appear(world, chat, page):
    after(world, polls := watch_page(world, page))
    for state in ("a", "b"):
        page.show({"pad": "x" * 2000, "state": state})
        after(world, polls)
    assert (edges(world), quoted(chat)[-1]) == (["changed"] * 2, '+  "state": "b"\n-  "state": "a"')


@pytest.mark.parametrize(("when", "expected"), [("succeeds", ["succeeded"]), ("fails", ["failed"] * 2)])
def test_a_server_that_is_down_counts_as_failing(world, chat, when, expected):
    with serving_page() as page:
        pass
    watch_page(world, page, when=when)
    until(world, lambda: world.events("check.noted", "check.fired"))
    with serving_page(page.server_port) as page:
        page.show("up")
        after(world, lambda: len(page.statuses))
    until(world, lambda: len(world.events("check.noted", "check.fired")) == 3)
    assert edges(world) == expected


def test_a_redirect_is_followed_only_within_the_site(world, chat, page):
    page.show(status=302, location="/moved")
    page.show("ready", path="/moved")
    with serving_page() as other:
        after(world, polls := watch_page(world, page, when="succeeds", match="ready"))
        page.show(status=302, location=other.url)
        after(world, polls, 6)
    assert (edges(world), other.statuses) == (["matched", "unreachable"], [])


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        ({"body": {"state": 1, "name": 2}}, "no field status. In its place there is: state, name"),
        ({"body": "<html>"}, "not JSON: <html>"),
        ({"body": gzip.compress(b"0" * 5_000_000), "content_encoding": "gzip"}, "watch.check_bytes"),
    ],
)
def test_a_page_that_cannot_be_used_says_why(world, chat, page, answer, told):
    page.show(**answer)
    after(world, watch_page(world, page, field="status"), 6)
    assert [told in content for content in quoted(chat)] == [True]
