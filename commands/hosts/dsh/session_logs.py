"""Reads the session logs that DSH keeps on disk, in its formats 3 and 4."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
import zstandard
from msgspec import Meta, Struct

from commands.hosts.importing.past import BadSessionLog
from projections.language import _

T = TypeVar("T")
Milliseconds = Annotated[int, Meta(ge=0, le=2**45)]

FORMATS = (3, 4)


class Header(Struct, frozen=True, rename="camel"):
    type: Literal["session"]
    version: int
    id: Annotated[str, Meta(pattern="^[^\0\ud800-\udfff]+$")]
    created_at: Milliseconds
    cwd: str = ""
    is_seeded: bool = False
    origin: str | None = None
    parent_session: str | None = None
    agent_preset: str | None = None

    @property
    def parent(self) -> str | None:
        """The id of a subagent's parent. A user's fork names a parent too, but counts as a root session."""
        return self.parent_session if self.origin == "subagent" else None


class Logged(Struct, frozen=True):
    type: str
    seq: int
    time: Milliseconds
    data: Any = None


class SessionLog(NamedTuple):
    path: Path
    header: Header

    def events(self) -> Iterator[Logged]:
        """The session's own events. The copy of its parent's events that begins a fork is left out."""
        copied = -1
        for event in self._all() if self.header.is_seeded else ():
            if (
                event.type == "session/end-seed"
                and isinstance(event.data, dict)
                and event.data.get("inherited")
            ):
                copied = event.seq
        return (event for event in self._all() if event.seq > copied)

    def _all(self) -> Iterator[Logged]:
        lines = _lines(self.path)
        next(lines)
        return (_as(Logged, self.path, *line) for line in lines)


def session_files(place: Path) -> list[Path]:
    """The session logs at `place`, which is one log file, DSH's home, or a folder inside that home."""
    if not place.is_dir():
        return [place]
    folder = place / "sessions" if (place / "sessions").is_dir() else place
    found = sorted(file for end in ("jsonl", "jsonl.zstd") for file in folder.rglob(f"session.v*.{end}"))
    # After an upgrade DSH may keep the older format beside the newer one.
    return list({file.parent: file for file in found}.values())


def open_session_log(path: Path) -> SessionLog:
    for number, fields in _lines(path):
        header = _as(Header, path, number, fields)
        if header.version not in FORMATS:
            problem = _("it is in format {n}, and only 3 and 4 are known").format(n=header.version)
            raise _bad(path, number, problem)
        return SessionLog(path, header)
    raise _bad(path, 1, _("it has no header"))


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    opener: Any = zstandard.open if path.suffix == ".zstd" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                try:
                    fields = json.loads(line) if line.strip() else None
                except ValueError as error:
                    if not line.endswith("\n"):
                        return  # A crash cut the last line short.
                    raise _bad(path, number, _("it is not JSON in UTF-8, one event to a line")) from error
                if fields is not None:
                    yield number, fields
    except (zstandard.ZstdError, OSError) as error:
        raise _bad(path, number + 1, error) from error


def _as(kind: type[T], path: Path, number: int, fields: Any) -> T:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        problem = _("it is not part of a DSH session log: {error}").format(error=error)
        raise _bad(path, number, problem) from error


def _bad(path: Path, number: int, problem: object) -> BadSessionLog:
    return BadSessionLog(_("{path}, line {n}: {problem}.").format(path=path, n=number, problem=problem))
