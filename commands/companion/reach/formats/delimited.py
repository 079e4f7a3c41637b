"""Reads a CSV file by row, with the cell names that a spreadsheet would give. Values stay as typed."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from openpyxl.utils import get_column_letter

from commands.companion.reach.calls import ReachError, ReadDocument
from commands.companion.reach.formats import marks
from commands.companion.reach.formats.parts import Part, in_range
from projections.language import _

SAMPLE_ROWS = 200
_NUMBER_WITH_COMMAS = re.compile(r"[^\w,]*\d[\d.]*(,\d[\d.]*)+[^\w,]*")


def read(data: bytes, separators: str, call: ReadDocument) -> Iterator[Part]:
    text = _decoded(data, call.encoding)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):  # Excel's own way to name the separator.
        text = text[declared.end() :]
    separator = declared[1] if declared else _separator(text, separators)
    heading = (
        _("[Columns are separated by {separator!r}.]").format(separator=separator) + "\n" if separator else ""
    )
    rows = _rows(text, separator) if separator else ([line] for line in StringIO(text, newline=None))
    for number, row, resume in in_range(rows, call):
        cells = (f"{get_column_letter(at)}{number}: {cell}" for at, cell in enumerate(row, 1) if cell.strip())
        if line := marks.row(cells):
            yield Part(heading + line, resume)
            heading = ""


def _decoded(data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ReachError(
            _("encoding: {name!r} is not known. Try gb18030, utf-16 or cp1252.").format(name=encoding)
        ) from None
    except UnicodeError:
        raise _wrong_encoding(encoding) from None
    if "\0" in text:
        raise _wrong_encoding(encoding)
    return text


def _wrong_encoding(encoding: str) -> ReachError:
    wording = _(
        "The file is not {name} text. Give its `encoding`, such as gb18030 (Chinese Windows), "
        "utf-16 (Excel's Unicode text) or cp1252 (Western Windows)."
    )
    return ReachError(wording.format(name=encoding))


def _separator(text: str, candidates: str) -> str | None:
    """The candidate that splits the most rows into the same number of cells. None means one column.

    Of two that fit equally well the earlier wins. Commas come late, since they also occur in numbers.
    """

    def evenness(separator: str) -> int:
        sample = islice(csv.reader(StringIO(text, newline=""), delimiter=separator), SAMPLE_ROWS)
        return max(Counter(len(row) for row in sample if len(row) > 1).values(), default=0)

    best = max(candidates, key=evenness)
    # Under a heading of one column, 1,5 is a number.
    first, *rest = islice(StringIO(text, newline=None), SAMPLE_ROWS) if text else [""]
    numbers = "," not in first and all(_NUMBER_WITH_COMMAS.fullmatch(line) for line in rest if "," in line)
    return best if evenness(best) and not (best == "," and numbers) else None


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    for row in reader:
        if reader.line_num > start:
            _check_quotes(lines[start - 1 : reader.line_num], separator, start)
        yield row
        start = reader.line_num + 1


def _check_quotes(lines: list[str], separator: str, start: int) -> None:
    """Refuse a row of several lines whose quote is never closed, as it would swallow the rows below it."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise ReachError(_("Line {number} opens a quote that is not closed.").format(number=start)) from None
