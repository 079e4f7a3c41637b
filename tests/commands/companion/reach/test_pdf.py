"""What a PDF shows by the places of its characters, and by its annotations, is in the text."""

from io import BytesIO

import pytest
from PIL import Image

from commands.companion.reach.calls import DocumentCall
from commands.companion.reach.documents import read_bytes
from tests.support.documents import pdf_file, pdf_text

ROWS = [("Drug", "Morning", "Night"), ("Aspirin", "", "5"), ("Iron", "2", "")]
CELLS = "".join(
    pdf_text(25 + 100 * column, 285 - 20 * row, text)
    for row, texts in enumerate(ROWS)
    for column, text in enumerate(texts)
)
RULES = "".join(
    f"{20 + 100 * column} {280 - 20 * row} 100 20 re S\n" for row in range(3) for column in range(3)
)


@pytest.fixture
def lines(policy):
    return lambda *page: read_bytes(pdf_file(*page), DocumentCall(), policy).text.splitlines()[1:]


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 400 0 cm\n"], ids=["upright", "sideways"])
def test_a_ruled_table_keeps_its_rows_and_its_empty_cells(lines, turn):
    page = turn + pdf_text(25, 320, "Doses") + CELLS + RULES
    assert lines(page) == ["Doses", "Drug | Morning | Night", "Aspirin |  | 5", "Iron | 2 |"]


def test_a_table_without_rules_keeps_its_values_under_their_headings(lines):
    heading, aspirin, iron = lines(CELLS)
    assert (aspirin.index("5"), iron.index("2")) == (heading.index("Night"), heading.index("Morning"))


def test_raised_struck_and_hyphenated_text_is_not_run_together(lines):
    dose = pdf_text(20, 300, "5x10") + pdf_text(46, 305, "6", size=8) + pdf_text(54, 300, "cells")
    rent = pdf_text(20, 280, "900 950") + "20 284 m 40 284 l S\n"
    broken = pdf_text(20, 260, "take one-") + pdf_text(20, 246, "half")
    assert lines(dose + rent + broken) == ["5x10^(6) cells", "~~900~~ 950", "take one-", "half"]


def test_check_boxes_that_are_only_drawn_are_read_too(lines):
    boxes = "25 269 10 10 re S 25 269 m 35 279 l S 25 279 m 35 269 l S 70 269 10 10 re S"
    assert lines(pdf_text(40, 270, "Yes") + pdf_text(85, 270, "No") + boxes) == ["☒ Yes ☐ No"]


def test_a_forms_answers_and_the_comments_stand_beside_their_labels(lines):
    labels = (
        pdf_text(20, 300, "Name:")
        + pdf_text(40, 270, "Yes")
        + pdf_text(85, 270, "No")
        + pdf_text(20, 240, "Map")
    )
    annotations = [
        "/Subtype/Widget/FT/Tx/T(name)/V(Ada)/Rect[60 295 160 312]",
        "/Subtype/Widget/FT/Btn/T(yes)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[25 268 37 280]",
        "/Subtype/Widget/FT/Btn/T(no)/V/Off/AS/Off/AP<</N<</Yes 4 0 R>>>>/Rect[70 268 82 280]",
        "/Subtype/Link/A<</S/URI/URI(https://example.org/)>>/Rect[20 238 45 252]",
        "/Subtype/Text/T(Ann)/Contents(Sign here)/Rect[20 100 40 120]",
    ]
    assert lines(labels, annotations) == [
        "Name: [field name: Ada]",
        "☑ Yes ☐ No",
        "Map <https://example.org/>",
        "[comment by Ann: Sign here]",
    ]


def test_a_forms_answers_are_in_the_pages_image(policy):
    form = pdf_file("", ["/Subtype/Widget/FT/Tx/T(name)/V(Ada)/Rect[60 295 160 312]"])
    (image,) = read_bytes(form, DocumentCall(as_images=True), policy).images
    assert Image.open(BytesIO(image.data)).convert("L").getextrema()[0] < 64


@pytest.mark.parametrize(("font", "shown"), [(b"Wingdings", "🔾"), (b"OpenSymbol", "[symbol: μ or 🔾]")])
def test_a_letter_in_a_symbol_font_is_not_read_as_latin(policy, font, shown):
    to_latin = b"/BaseFont/" + font + b"/Encoding/WinAnsiEncoding"
    data = pdf_file(pdf_text(50, 300, "m")).replace(b"/BaseFont/Helvetica", to_latin)
    assert read_bytes(data, DocumentCall(), policy).text.splitlines()[1:] == [shown]
