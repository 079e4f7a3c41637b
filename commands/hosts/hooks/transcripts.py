"""Reading a host's transcript while it grows. It has what hooks leave out: who spoke, and what it cost."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from commands.hosts.hooks.dialect import Dialect, Opening, Row

BLOCK_BYTES = 256 << 10
MAX_SEARCH_BYTES = 256 << 20

logger = logging.getLogger(__name__)


class Line(NamedTuple):
    end: int  # The offset at which the next line begins.
    time: int  # Epoch milliseconds, or 0.
    rows: list[Row]


def size_of(transcript: Path | None) -> int:
    with suppress(FileNotFoundError):
        return transcript.stat().st_size if transcript else 0
    return 0


def lines_from(dialect: Dialect, transcript: Path, offset: int) -> Iterator[Line]:
    """The whole lines from an offset on. The last may be half written, and is left for later."""
    with suppress(FileNotFoundError), transcript.open("rb") as file:
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            offset += len(line)
            yield Line(offset, *_read(dialect, line))


def find_opening(dialect: Dialect, transcript: Path | None, turn: str) -> Opening | None:
    """Who opened a turn, once the host has written that down. The search goes backwards from the end."""
    if not (transcript and turn):
        return None
    for line in _lines_backwards(transcript):
        if dialect.opening_mark in line and turn.encode() in line:
            for row in _read(dialect, line)[1]:
                if isinstance(row, Opening) and row.turn == turn:
                    return row
    return None


def _lines_backwards(transcript: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError), transcript.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        limit, rest = max(0, end - MAX_SEARCH_BYTES), b""
        while end > limit:
            start = file.seek(max(limit, end - max(BLOCK_BYTES, len(rest))))
            rest, *lines = (file.read(end - start) + rest).split(b"\n")
            yield from reversed(lines)
            end = start
        yield rest


def _read(dialect: Dialect, line: bytes) -> tuple[int, list[Row]]:
    try:
        timestamp, rows = dialect.read_row(line)
        return round(datetime.fromisoformat(timestamp).timestamp() * 1000) if timestamp else 0, rows
    except (msgspec.DecodeError, ValueError) as error:
        # The format is the host's own, and one strange row must not close the gate.
        logger.info("Skipped a row of a %s transcript: %s", dialect.kind, error)
        return 0, []
