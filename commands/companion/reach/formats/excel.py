"""Reads a workbook by row. openpyxl streams the cells, so the start of a large sheet comes quickly."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta
from functools import partial
from io import BytesIO
from itertools import chain
from typing import Any

from openpyxl.cell.rich_text import CellRichText
from openpyxl.cell.text import InlineFont
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from commands.companion.reach.calls import DocumentCall, ReachError
from commands.companion.reach.formats import marks
from commands.companion.reach.formats.controls import check_boxes
from commands.companion.reach.formats.drawings import drawing_lines
from commands.companion.reach.formats.marks import Look, Span
from commands.companion.reach.formats.numbers import shown_number, shown_time
from commands.companion.reach.formats.package import (
    Element,
    Member,
    attribute,
    child,
    name_of,
    outermost,
    parse,
)
from commands.companion.reach.formats.parts import Part, in_range
from projections.language import _

# Built-in formats that openpyxl does not know: the dates and times of East Asian and Thai Excel.
_LOCAL_DATES = {*range(27, 37), *range(50, 59), *range(71, 82)}
_TRUE = ("1", "true")
MAX_ROWS = 1 << 20

Remarks = defaultdict[int, dict[int, str]]  # By row and column: what is said after a cell's value.


def read(data: bytes, workbook: Member, call: DocumentCall) -> Iterator[Part]:
    sheets = {each.get("name"): each for each in workbook.root.iterfind("{*}sheets/{*}sheet")}
    if call.sheet is not None and call.sheet not in sheets:
        raise ReachError(_("There is no such sheet. The sheets are {names}.").format(names=list(sheets)))
    names = (
        name if each.get("state", "visible") == "visible" else f"{name} {_('[hidden]')}"
        for name, each in sheets.items()
    )
    heading = _("[Sheets: {names}]").format(names=", ".join(names)) + "\n"
    cells = _Cells(data, attribute(child(workbook.root, "calcPr"), "fullCalcOnLoad") in _TRUE)
    for name in [call.sheet] if call.sheet else sheets:
        if (sheet := workbook.follow(sheets[name])) is None or not sheet.name.endswith(".xml"):
            yield Part(f"{heading}[{name}] {_('[This sheet is missing from the file.]')}", f'sheet="{name}"')
            heading = ""
            continue
        for _number, row, resume in in_range(cells.rows(sheet), call):
            if text := row():
                yield Part(f"{heading}[{name}] {text}", f'sheet="{name}", {resume}')
                heading = ""


class _Parser(WorkSheetParser):
    uncalculated = False  # The file asks to be calculated when opened. XlsxWriter then saves 0 for a formula.

    def parse_cell(self, element: Any) -> Any:
        """A formula has a value only if a spreadsheet program saved the file. Otherwise show the formula."""
        cell: Any = super().parse_cell(element)
        if (source := element.find(FORMULA_TAG)) is None:
            return cell
        # If any formula may be shown, all are parsed: only the first cell of a shared one spells it out.
        unsaved = cell["value"] is None and element.get("t") != "str"
        if unsaved or self.uncalculated:
            formula = self.parse_formula(element)  # type: ignore[no-untyped-call]
            if unsaved or element.findtext(VALUE_TAG) == "0":
                return cell | {"value": getattr(formula, "text", formula)}
        if link := re.match(r'HYPERLINK\("([^"#][^"]*)"[,)]', source.text or ""):
            cell["value"] = f"{cell['value']}{marks.link(link[1])}"
        return cell


class _Cells:
    """Turns a workbook's cells into text, with the strings and styles that its sheets share."""

    def __init__(self, data: bytes, uncalculated: bool) -> None:
        reader: Any = ExcelReader(BytesIO(data), read_only=True, keep_links=False, rich_text=True)
        reader.read_manifest()
        reader.read_strings()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        self._strings, self._book, self._uncalculated = reader.shared_strings, reader.wb, uncalculated

    def rows(self, sheet: Member) -> Iterator[Callable[[], str]]:
        """For every row from the first, a function that gives its text. Skipped rows cost little."""
        remarks = _remarks(sheet)
        parser: Any = _Parser(sheet.archive.open(sheet.name), self._strings, data_only=True, rich_text=True)
        parser.uncalculated, last = self._uncalculated, 0
        for number, cells in chain(parser.parse(), [(max(remarks, default=0), [])]):
            for skipped in range(last + 1, min(number, MAX_ROWS)):
                yield partial(self._row, skipped, [], remarks, parser)
            if cells or number > last:
                last = number
                yield partial(self._row, number, cells, remarks, parser)

    def _row(self, number: int, cells: list[Any], remarks: Remarks, parser: Any) -> str:
        texts = {cell["column"]: self._text(cell) for cell in cells if cell["value"] is not None}
        for column, remark in remarks.get(number, {}).items():
            texts[column] = texts.get(column, "") + remark
        if not texts:
            return ""
        hidden = [
            range(int(each["min"]), int(each.get("max", each["min"])) + 1)
            for each in parser.column_dimensions.values()
            if each.get("hidden") in _TRUE
        ]
        row = marks.row(
            f"{get_column_letter(column)}{number}"
            + (f" {_('[hidden]')}" if any(column in each for each in hidden) else "")
            + f": {text}"
            for column, text in sorted(texts.items())
            if text.strip()
        )
        folded = parser.row_dimensions.get(str(number), {}).get("hidden") in _TRUE
        return f"{_('[hidden]')} {row}" if row and folded else row

    def _text(self, cell: Any) -> str:
        content, styles = cell["value"], self._book._cell_styles
        style = styles[id] if (id := cell["style_id"] or 0) < len(styles) else styles[0]
        fonts = self._book._fonts
        font = fonts[style.fontId] if style.fontId < len(fonts) else None
        match content:
            case CellRichText():
                return marks.spelled(_span(str(run), getattr(run, "font", font)) for run in content)
            case bool():
                content = str(content).upper()
            case int() | float():
                content = shown_number(content, self._format(style.numFmtId), self._book.epoch)
            case datetime() | time() | timedelta():
                content = shown_time(content)
        return marks.spelled([_span(str(content), font)])

    def _format(self, id: int) -> str:
        if id in _LOCAL_DATES:
            return "yyyy-mm-dd"
        custom = self._book._number_formats
        if 0 <= id - BUILTIN_FORMATS_MAX_SIZE < len(custom):
            return str(custom[id - BUILTIN_FORMATS_MAX_SIZE])
        # The currency of the built-in formats 5 to 8, 42 and 44 is the reader's own, and so is not known.
        return BUILTIN_FORMATS.get(id, "General").replace('"$"', "")


def _span(text: str, font: Any) -> Span:
    if font is None:
        return Span(unescape(text))
    looks: list[Look] = [font.vertAlign] if font.vertAlign in ("superscript", "subscript") else []
    name = font.rFont if isinstance(font, InlineFont) else font.name
    return Span(marks.in_font(unescape(text), name), (*looks, "struck") if font.strike else tuple(looks))


def _remarks(sheet: Member) -> Remarks:
    """A sheet's merged ranges, links, comments and drawings, each at its first cell."""
    remarks: Remarks = defaultdict(dict)

    def add(row: int | None, column: int | None, text: str) -> None:
        cells = remarks[row or 1]
        cells[column or 1] = f"{cells.get(column or 1, '')} {text.strip()}"

    for each in _after_cells(sheet):
        column, row, *_end = range_boundaries(each.get("ref"))
        if name_of(each) == "mergeCell":
            add(row, column, _("[merged {range}]").format(range=each.get("ref")))
        elif link := sheet.links.get(attribute(each, "id") or ""):
            add(row, column, marks.link(link.target, each.get("location")))
    for member in sheet.linked("comments"):
        authors = {str(at): each.text for at, each in enumerate(member.root.iter("{*}author"))}
        for each in member.root.iter("{*}comment"):
            column, row, *_end = range_boundaries(each.get("ref"))
            author = authors.get(each.get("authorId")) or ""
            text = unescape("".join(each.itertext("{*}t")))
            add(row, column, marks.comment(None if author.startswith("tc=") else author, text))
    for box in check_boxes(sheet):
        add(*box)
    for member in sheet.linked("drawing"):
        for anchor in outermost(member.root, "twoCellAnchor", "oneCellAnchor", "absoluteAnchor"):
            row, column = (int(anchor.findtext(f"{{*}}from/{{*}}{axis}") or 0) + 1 for axis in ("row", "col"))
            if text := " ".join(drawing_lines(anchor, member)):
                add(row, column, text)
    return remarks


def _after_cells(sheet: Member) -> Iterator[Element]:
    """The merged ranges and links, which follow the cells. They are found without parsing every cell."""
    content = sheet.archive.read(sheet.name)
    start, end = re.search(rb"<(?:\w+:)?sheetData\b", content), content.rfind(b"sheetData>")
    if start and end > start.end():
        content = content[: start.start()] + content[end + len(b"sheetData>") :]
    return outermost(parse(content), "mergeCell", "hyperlink")
