"""Finds what the lines on a PDF page make: tables, strokes that may cross out text, and check boxes."""

from io import BytesIO
from typing import Any, NamedTuple

from commands.companion.reach.formats.layout import Box, Grid
from commands.companion.reach.formats.marks import UNTICKED

THICKEST_RULE = 2
CHECK_BOX_SIDES = (6, 15)  # In points, as are the other lengths.


class Ruling(NamedTuple):
    tables: list[Grid]
    rules: list[Box]
    check_boxes: list[tuple[str, Box]]


def ruling_of(single_page: BytesIO) -> Ruling:
    import pdfplumber  # A page without lines does not need it.

    with pdfplumber.open(single_page) as opened:
        page = opened.pages[0]
        left, top = page.mediabox[:2]

        def placed(x0: float, y0: float, x1: float, y1: float) -> Box:
            return Box(x0 - left, y0 - top, x1 - left, y1 - top)

        def box(shape: dict[str, Any]) -> Box:
            return placed(shape["x0"], shape["top"], shape["x1"], shape["bottom"])

        tables = [
            [[cell and placed(*cell) for cell in row.cells] for row in table.rows]
            for table in page.find_tables()
        ]
        rules = [box(each) for each in (*page.lines, *page.rects) if each["height"] < THICKEST_RULE]
        slanted = [
            box(each)
            for each in (*page.lines, *page.curves)
            if min(each["width"], each["height"]) > THICKEST_RULE and each["width"] < 2 * CHECK_BOX_SIDES[1]
        ]
        squares = dict.fromkeys(box(each) for each in page.rects if _is_check_box(each))
    return Ruling(
        tables, rules, [("☒" if any(map(each.holds, slanted)) else UNTICKED, each) for each in squares]
    )


def _is_check_box(rect: dict[str, Any]) -> bool:
    least, most = CHECK_BOX_SIDES
    outline = rect["stroke"] and not rect["fill"]
    return bool(outline and least <= rect["width"] <= most and abs(rect["width"] - rect["height"]) < 1)
