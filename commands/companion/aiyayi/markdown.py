"""Parses aiyayi's Markdown files leniently, since its tools, other agents and people all write to them."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import takewhile
from typing import NamedTuple

from eventstore.events.base import SECOND

ENTRY = re.compile(r"[-*+－–•]\s*[\[［【](?P<stamp>[^\]］】]*)[\]］】]\s*(?P<text>\S.*)")
# A date must begin with the year: in any other order, the day and the month could be confused.
STAMP = re.compile(
    r"(20\d\d) *[-/.年] *(\d\d?) *[-/.月] *(\d\d?) *日?(?:[ T]*(\d\d?) *[:时点] *(\d\d?)分?(?::(\d\d))?)?"
)
INDEX_START = re.compile(r"<!--\s*索引\s*-->")
INDEX_END = re.compile(r"<!--\s*/\s*索引\s*-->")
SAVE_END = re.compile(r"[（(]详见\s*docs[/\\].*[）)]$")
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


class Block(NamedTuple):
    """A memory entry or, if `stamp` is None, a line that is not part of any entry."""

    line: int
    stamp: str | None
    text: str


def instant(stamp: str, zone: tzinfo) -> int | None:
    match = STAMP.fullmatch(" ".join(unicodedata.normalize("NFKC", stamp).split()))
    if match is None:
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        return int(datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp()) * SECOND
    except ValueError:
        return None


def split_index(text: str) -> tuple[str, str]:
    """Separate a file's index blocks from the rest, and return (the rest, the blocks' content).

    The blocks are replaced by blank lines, so that the other lines keep their numbers.
    """
    lines, index = text.split("\n"), []
    start = None
    for number, line in enumerate(lines):
        if INDEX_START.fullmatch(line.strip()):
            start = number
        elif start is not None and INDEX_END.fullmatch(line.strip()):
            index += lines[start + 1 : number]
            lines[start : number + 1] = [""] * (number + 1 - start)
            start = None
    return "\n".join(lines), "\n".join(index)


def prose(text: str) -> str:
    lines = (line.strip() for line in COMMENT.sub("", text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def blocks(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    number = 0
    while number < len(lines):
        line, length = lines[number].strip(), 1
        if entry := ENTRY.fullmatch(line):
            rest = _rest_of_save(lines, number) or _indented(lines, number)
            length += len(rest)
            yield Block(number + 1, entry["stamp"].strip(), "\n".join([entry["text"], *rest]))
        elif line:
            yield Block(number + 1, None, line)
        number += length


def _rest_of_save(lines: list[str], first: int) -> list[str]:
    """The continuation lines of an entry that aiyayi saved just before compacting its context.

    Such an entry is not indented. It is recognised by the reference to a document at its end (SAVE_END).
    """
    for number in range(first, len(lines)):
        line = lines[number].strip()
        entry = ENTRY.fullmatch(line)
        # A checkbox or a link is part of the save, but a date or an empty stamp begins another entry.
        if number > first and entry and re.search(r"\d|^$", entry["stamp"]):
            break
        if SAVE_END.search(line):
            return [each.strip() for each in lines[first + 1 : number + 1]]
    return []


def _indented(lines: list[str], first: int) -> list[str]:
    """The indented continuation lines of an entry that someone wrapped by hand."""

    def indent(line: str) -> int:
        return len(line) - len(line.lstrip())

    def goes_on(line: str) -> bool:
        return bool(line.strip()) and indent(line) > indent(lines[first]) and not ENTRY.match(line.strip())

    return [line.strip() for line in takewhile(goes_on, lines[first + 1 :])]
