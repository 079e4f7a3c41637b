"""Turns the characters of a PDF page into text that keeps what their places mean.

A PDF has no tables, superscripts or struck text, only characters and lines at coordinates. Distances here
are in ems: fractions of the size of the text.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress, pairwise
from statistics import median
from typing import NamedTuple

from commands.companion.reach.formats import marks
from commands.companion.reach.formats.marks import Look, Span

SMALLER = 0.87  # A superscript or subscript is at most this large, beside the text that it follows.
RAISED, LOWERED, NEXT_LINE = 0.2, 0.07, 0.7  # How far its baseline moves.
WORD_GAP, COLUMN_GAP = 0.2, 1.5
CHARACTER_WIDTH = 0.45
STRIKE_HEIGHTS = (0.18, 0.5)  # A line between these heights above the baseline goes through the text.
MAX_WRAPPED_LINES = 3
MAX_WIDTH = 300  # In characters.


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: "Box") -> bool:
        """Whether the centre of `other` lies in this box."""
        x, y = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= x < self.right and self.top <= y < self.bottom


class Glyph(NamedTuple):
    text: str
    box: Box
    baseline: float
    size: float
    before: str  # The space or line break that comes first, if any.
    struck: bool = False
    sideways: bool = False  # It runs across the page's other text, so its place says little.


Grid = list[list[Box | None]]  # A table's cells by row. None stands where a merged cell reaches.


def insert(glyphs: list[Glyph], text: str, box: Box) -> None:
    """Put an annotation's text among the characters of the line that it stands on, or on its own line."""
    middle = (box.left + box.right) / 2
    edge = box.right if text.startswith("<") else middle  # A link's address follows the words that it covers.
    level = [at for at, each in enumerate(glyphs) if box.top <= each.baseline - each.size / 3 <= box.bottom]
    if not level:
        above = [at for at, each in enumerate(glyphs) if each.baseline < box.bottom]
        at = max(above, key=lambda at: (round(glyphs[at].baseline), at), default=-1)
        glyphs.insert(
            at + 1, Glyph(text, box, box.bottom, median(each.size for each in glyphs) if glyphs else 1, "\n")
        )
        return
    left = [at for at in level if glyphs[at].box.left < edge]
    if left:
        at = max(left, key=lambda at: glyphs[at].box.left)
        while at + 1 < len(glyphs) and not glyphs[at + 1].before and glyphs[at + 1].box.left < box.right:
            at += 1  # Never split a word.
        glyphs.insert(at + 1, Glyph(text, box, glyphs[at].baseline, glyphs[at].size, " "))
    else:
        first = glyphs[at := min(level, key=lambda at: glyphs[at].box.left)]
        glyphs[at : at + 1] = [first._replace(text=text, box=box, struck=False), first._replace(before=" ")]


def page_text(glyphs: list[Glyph], tables: list[Grid], rules: list[Box]) -> str:
    """The page's lines in the file's order, with each table's rows where its first character comes."""
    if not glyphs:
        return ""
    glyphs = _struck(glyphs, rules)
    tables = [grid for grid in tables if len(grid) > 1 and len(grid[0]) > 1]
    # An inner table's cells are smaller, so they are tried first.
    cells = sorted(
        ((cell, number) for number, grid in enumerate(tables) for row in grid for cell in row if cell),
        key=lambda each: each[0].height * (each[0].right - each[0].left),
    )
    by_height: defaultdict[int, list[tuple[Box, int]]] = defaultdict(list)
    for level in {int((each.box.top + each.box.bottom) / 2) for each in glyphs}:
        by_height[level] = [each for each in cells if each[0].top - 1 <= level <= each[0].bottom]
    contents: defaultdict[Box, list[Glyph]] = defaultdict(list)
    blocks: list[list[Glyph] | int] = []  # Loose text, or the number of a table.
    for glyph in glyphs:
        near = by_height[int((glyph.box.top + glyph.box.bottom) / 2)]
        if home := next((each for each in near if each[0].holds(glyph.box)), None):
            contents[home[0]].append(glyph)
            blocks += [] if home[1] in blocks else [home[1]]
        elif blocks and isinstance(blocks[-1], list):
            blocks[-1].append(glyph)
        else:
            blocks.append([glyph])
    margin = min(each.box.left for each in glyphs)
    unit = CHARACTER_WIDTH * median(each.size for each in glyphs) or 1
    aligned = partial(_aligned, margin=margin, unit=unit)
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, int):
            lines += _rows(tables[block], contents, aligned)
        else:
            lines += map(aligned, _lines(block))
    return "\n".join(lines)


def _struck(glyphs: list[Glyph], rules: list[Box]) -> list[Glyph]:
    """Mark the characters under a line that begins and ends with them. A longer line is part of a drawing."""
    glyphs, (low, high) = list(glyphs), STRIKE_HEIGHTS
    by_baseline = defaultdict(list)
    for at, glyph in enumerate(glyphs):
        by_baseline[glyph.baseline, glyph.size].append(at)
    for rule in rules:
        height = (rule.top + rule.bottom) / 2
        crossed = [
            at
            for (baseline, size), line in by_baseline.items()
            if low * size < baseline - height < high * size
            for at in line
            if rule.left <= (glyphs[at].box.left + glyphs[at].box.right) / 2 <= rule.right
        ]
        covered = sum(glyphs[at].box.right - glyphs[at].box.left for at in crossed)
        legible = any(glyphs[at].text.isalnum() and not glyphs[at].sideways for at in crossed)
        for at in crossed if legible and covered > 0.6 * (rule.right - rule.left) else ():
            glyphs[at] = glyphs[at]._replace(struck=True)
    return glyphs


def _lines(glyphs: list[Glyph]) -> list[list[Glyph]]:
    lines = [glyphs[:1]] if glyphs else []
    for last, glyph in pairwise(glyphs):
        size = max(last.size, glyph.size)
        level = abs(glyph.baseline - last.baseline) < NEXT_LINE * size
        # PDFium may break a line at a superscript, or run two lines together.
        if last.sideways or glyph.sideways:
            ends = "\n" in glyph.before or last.sideways != glyph.sideways
        elif level:
            ends = "\n" in glyph.before and glyph.box.left <= last.box.left
        else:
            ends = bool(glyph.before) or glyph.box.left < last.box.right - size / 4
        if ends:
            lines.append([])
        lines[-1].append(glyph)
    return lines


def _columns(line: list[Glyph]) -> list[list[Glyph]]:
    pieces = [line[:1]]
    for last, glyph in pairwise(line):
        if glyph.box.left - last.box.right > COLUMN_GAP * glyph.size:
            pieces.append([])
        pieces[-1].append(glyph)
    return pieces


def _aligned(line: list[Glyph], margin: float, unit: float) -> str:
    """Pad a line with wide gaps to its columns, so that an empty cell shows in a table without rules."""
    pieces = _columns(line)
    if len(pieces) == 1:
        return _spelled(line)
    text = ""
    for piece in pieces:
        column = min(round((piece[0].box.left - margin) / unit), MAX_WIDTH)
        text = (text and f"{text}  ").ljust(column) + _spelled(piece)
    return text


def _spelled(line: list[Glyph]) -> str:
    spans: list[Span] = []
    base = last = line[0]  # `base` is the latest character of ordinary height.
    for glyph in line:
        looks: list[Look] = []
        gap, shift = (glyph.box.left - last.box.right) / (base.size or 1), base.baseline - glyph.baseline
        small = not glyph.sideways and glyph.size <= SMALLER * base.size and abs(gap) < COLUMN_GAP / 2
        if small and RAISED < shift / base.size < NEXT_LINE:
            looks.append("superscript")
        elif small and LOWERED < -shift / base.size < NEXT_LINE:
            looks.append("subscript")
        else:
            base = glyph
        looks += ["struck"] if glyph.struck else []
        attached = abs(gap) < WORD_GAP and glyph.size != last.size and glyph.baseline != last.baseline
        spaced = spans and (gap > COLUMN_GAP or (glyph.before and not attached))
        spans.append(Span(f" {glyph.text}" if spaced else glyph.text, tuple(looks)))
        last = glyph
    return marks.spelled(spans)


def _rows(
    grid: Grid, contents: dict[Box, list[Glyph]], aligned: Callable[[list[Glyph]], str]
) -> Iterator[str]:
    # Shading makes narrow columns of its own, which hold nothing.
    used = [any(cell in contents for cell in column) for column in zip(*grid, strict=True)]
    lefts = [next((cell.left for cell in column if cell), 0) for column in zip(*grid, strict=True)]
    spanning: list[Box] = []
    for row in grid:
        cells = [_lines(contents.get(cell, [])) if cell else [] for cell in row]
        top = min(cell.top for cell in row if cell)
        spanning = [cell for cell in (*spanning, *row) if cell and cell.bottom > top + 1]
        fillers = []
        for cell, left in zip(row, lefts, strict=True):
            owner = next((each for each in spanning if each.left <= left + 1 < each.right), None)
            if cell or owner is None:
                fillers.append("")
            elif owner.left < left - 1:
                fillers.append(marks.merged_left() if owner in contents else "")
            else:
                fillers.append(marks.merged_up(" ".join(map(_spelled, _lines(contents.get(owner, []))))))
        filled = [lines for lines in cells if lines]
        if len(filled) == 1 and len(filled[0]) > MAX_WRAPPED_LINES:  # A frame, or a body without rules.
            yield from map(aligned, filled[0])
            continue
        for texts in _levels(cells):
            if any(texts):
                yield marks.row(
                    compress((text or filler for text, filler in zip(texts, fillers, strict=True)), used)
                )


def _levels(cells: list[list[list[Glyph]]]) -> Iterator[list[str]]:
    """A row's texts. Where several cells hold several figures, it is really many rows with no rules."""

    def has_figure(line: list[Glyph]) -> bool:
        return any(glyph.text.isdigit() for glyph in line)

    if sum(sum(map(has_figure, lines)) > 1 for lines in cells) < 2 and not any(
        len(lines) > 1 and not any(glyph.text.isalpha() for line in lines for glyph in line)
        for lines in cells
    ):
        yield [" ".join(map(_spelled, lines)) for lines in cells]
        return
    placed = sorted((line[0].baseline, column, line) for column, lines in enumerate(cells) for line in lines)
    texts, level = [""] * len(cells), placed[0][0]
    for baseline, column, line in placed:
        if baseline - level > line[0].size / 2:
            yield texts
            texts, level = [""] * len(cells), baseline
        texts[column] = f"{texts[column]} {_spelled(line)}".strip()
    yield texts
