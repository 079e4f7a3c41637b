"""Fitting a question into a host's form. Nobody should agree to terms that the host has cut short."""

import os

import psutil
from rich.console import Console
from rich.text import Text

from projections.language import _

FORM_ROWS = {"claude": 4}  # The most lines of a question that a host shows, if it cuts any.
MARGIN_COLUMNS = 8
MIN_COLUMNS = 20


def host_columns() -> int | None:
    """The width of the terminal in which our parent runs. None if it has none."""
    if (terminal := psutil.Process(os.getppid()).terminal()) is None:
        return None
    descriptor = os.open(terminal, os.O_RDONLY | os.O_NOCTTY)
    try:
        return os.get_terminal_size(descriptor).columns
    finally:
        os.close(descriptor)


def pages(message: str, rows: int, columns: int) -> list[str]:
    """The message in pieces that each fit. All but the last end by saying that more follows."""
    width = max(MIN_COLUMNS, columns - MARGIN_COLUMNS)
    lines = [line.plain.rstrip() for line in Text(message).wrap(Console(), width)]
    earlier = []
    while len(lines) > rows:
        earlier.append("\n".join(lines[: rows - 1]))
        del lines[: rows - 1]
    more = _("Page {number} of {count}. Accept only shows the next.")
    marked = [
        f"{page}\n{more.format(number=number, count=len(earlier) + 1)}"
        for number, page in enumerate(earlier, 1)
    ]
    return [*marked, "\n".join(lines)]
