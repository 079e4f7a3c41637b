import asyncio
from types import SimpleNamespace

import pytest
from mcp.types import ElicitResult
from rich.cells import cell_len

from commands.hosts.hooks import mcp_server
from commands.hosts.hooks.forms import pages
from tests.support.virtual_time import VirtualLoop


def test_a_question_that_fits_is_one_page():
    assert pages("One\nTwo\nThree\nFour", 4, 80) == ["One\nTwo\nThree\nFour"]


@pytest.mark.parametrize("terms", ["word " * 100, "x" * 500, "条款" * 200, "[bold]a[/bold]\n" * 9])
@pytest.mark.parametrize("columns", [60, 80, 200])
def test_every_page_fits_and_no_word_is_lost(terms, columns):
    *earlier, last = shown = [page.splitlines() for page in pages(f"Title\nCost\n{terms}", 4, columns)]

    assert all(len(page) <= 4 and max(map(cell_len, page)) <= columns - 4 for page in shown)
    assert all(page[-1].startswith(f"Page {n} of {len(shown)}.") for n, page in enumerate(earlier, 1))
    read = "".join(line for page in (*(page[:-1] for page in earlier), last) for line in page)
    assert read.replace(" ", "") == "".join(f"TitleCost{terms}".split())


@pytest.mark.parametrize(("seconds_a_page", "answer"), [(100, "yes"), (130, "none")])
def test_a_slow_reader_gets_the_whole_wait_for_each_page(monkeypatch, seconds_a_page, answer):
    async def read_and_accept(*_form):
        await asyncio.sleep(seconds_a_page)
        return ElicitResult(action="accept", content={"answer": "Grant"})

    monkeypatch.setattr(mcp_server, "host_columns", lambda: 80)
    host = SimpleNamespace(request_id=1, session=SimpleNamespace(elicit_form=read_and_accept))
    question = {
        "title": "May it?",
        "detail": "term\n" * 9,
        "yes": "Grant",
        "no": "No",
        "timeout_seconds": 120,
    }

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        assert runner.run(mcp_server._ask(host, question, rows=4)) == answer
