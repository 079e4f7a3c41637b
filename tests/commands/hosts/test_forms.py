import pytest
from rich.cells import cell_len

from commands.hosts.hooks.forms import pages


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
