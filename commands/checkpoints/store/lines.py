"""Comparing and merging texts line by line. A line keeps its own ending, so no byte is ever converted."""

from collections.abc import Sequence
from typing import NamedTuple

# Comparing takes a bit of memory for each pair of lines. Beyond this many, the texts count as all different.
MAX_PAIRS = 20_000**2


class Edit(NamedTuple):
    """The lines from `start` to just before `end` give way to `lines`."""

    start: int
    end: int
    lines: Sequence[bytes]


def is_text(*contents: bytes) -> bool:
    return not any(b"\0" in content for content in contents)


def edits(old: list[bytes], new: list[bytes]) -> list[Edit]:
    """The fewest changes of lines that turn `old` into `new`."""
    from rapidfuzz.distance import Indel, Postfix, Prefix

    numbers: dict[bytes, int] = {}
    a, b = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (old, new))
    same = Prefix.similarity(a, b)
    same_end = Postfix.similarity(a[same:], b[same:])
    a, b = a[same : len(a) - same_end], b[same : len(b) - same_end]
    blocks = Indel.opcodes(a, b).as_matching_blocks() if len(a) * len(b) <= MAX_PAIRS else []
    found, at_a, at_b = [], 0, 0
    for next_a, next_b, size in (*((each.a, each.b, each.size) for each in blocks), (len(a), len(b), 0)):
        if (at_a, at_b) != (next_a, next_b):
            found.append(Edit(same + at_a, same + next_a, new[same + at_b : same + next_b]))
        at_a, at_b = next_a + size, next_b + size
    return found


def line_counts(old: bytes, new: bytes) -> tuple[int, int] | tuple[None, None]:
    """How many lines were added and removed, if both contents are text."""
    if not is_text(old, new):
        return None, None
    found = edits(old.splitlines(keepends=True), new.splitlines(keepends=True))
    return sum(len(edit.lines) for edit in found), sum(edit.end - edit.start for edit in found)


def merge(base: bytes, one: bytes, other: bytes) -> bytes | None:
    """`base` with the edits of both its descendants. None if those touch the same or adjacent lines."""
    if not is_text(base, one, other):
        return None
    lines = base.splitlines(keepends=True)
    first, second = (edits(lines, each.splitlines(keepends=True)) for each in (one, other))
    merged: list[bytes] = []
    last = None
    for edit in sorted(first + second):
        if edit == last:
            continue
        if last and edit.start <= last.end:
            return None
        merged += (*lines[last.end if last else 0 : edit.start], *edit.lines)
        last = edit
    return b"".join((*merged, *lines[last.end if last else 0 :]))
