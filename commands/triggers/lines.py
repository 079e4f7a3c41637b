"""Checks on a growing file: for new lines that match, and for a silence.

The log holds a place in the file. Nothing between that place and what has been read since matched, so a
restart can read that stretch again without telling anything twice.
"""

import codecs
import os
import stat
import zlib
from asyncio import get_running_loop
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec.structs import replace

from commands.decide.base import Rejected
from commands.gate.shell import Surroundings, inspect_path
from commands.runtime import Runtime
from commands.triggers.matching import in_thread, match_slot, matching_lines, plain_lines, quoted_lines
from commands.triggers.paths import watchable_path
from commands.triggers.probe import CannotRun, Finding, Probe, Slots
from commands.triggers.requests import storable
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.base import SECOND
from eventstore.events.triggers import LineCheck, Place
from projections.folds.watches import CheckProgress
from projections.language import _

STEP_BYTES = 1 << 20  # Read in one look. If more is left, the next look comes at once.
NOTE_EVERY_BYTES = 64 << 20  # Bounds what a restart reads again.
ANCHOR_BYTES = 1024
TAIL_BYTES = 2000
MAX_SIBLINGS = 5000
# Do not wait for a pipe's writer, nor follow a link that was made since the path was checked.
_CAREFULLY = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


class Step(NamedTuple):
    place: Place
    lines: list[str]
    size: int  # Of the file that `place` is in.
    more: bool = False


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFULLY)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(_("it is not a plain file"))
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise OSError(_("it is UTF-16, and only UTF-8 is read"))
        yield file


def _readable(runtime: Runtime, written: Path) -> Path:
    """Where the path leads now. A link may be turned to another log, but not to what the gate protects."""
    path, home = Path(os.path.realpath(written)), runtime.home.path
    here = Surroundings.here(home, runtime.protected)
    if path.is_relative_to(home.resolve()) or inspect_path(str(path), False, str(path.parent), here).findings:
        raise OSError(_("agents may not read it"))
    return path


def _length(file: BinaryIO) -> int:
    """Nothing beyond this is read. So the files in /proc, which hold our environment, are empty."""
    return os.fstat(file.fileno()).st_size


def _place(file: BinaryIO, offset: int) -> Place:
    file.seek(start := max(0, offset - ANCHOR_BYTES))
    return Place(str(os.fstat(file.fileno()).st_ino), offset, zlib.crc32(file.read(offset - start)))


def _end_of(path: Path) -> Place:
    try:
        with _opened(path) as file:
            return _place(file, _length(file))
    except FileNotFoundError:
        return Place()


def _goes_on(file: BinaryIO, place: Place) -> bool:
    """Whether this file has what was read before `place`. A copy or an editor's new file does too."""
    here = _place(file, place.offset)
    return here.anchor == place.anchor if place.offset else here.file == place.file


def _rotated(path: Path, place: Place) -> Path | None:
    """The file beside `path` in which `place` now lies, after a rename or a copy."""
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry, _count in zip(entries, range(MAX_SIBLINGS), strict=False):
            with suppress(OSError):
                renamed = str(entry.inode()) == place.file
                # Other jobs' logs can begin alike, so a copy must also be named like `app.log.1`.
                copied = place.offset and entry.name.startswith(path.name)
                if entry.name != path.name and (renamed or copied) and entry.is_file(follow_symlinks=False):
                    with _opened(Path(entry.path)) as file:
                        if _goes_on(file, place):
                            return Path(entry.path)
    return None


def _read(file: BinaryIO, offset: int, match: str, settled_size: int | None) -> Step:
    """Read whole lines. An unfinished one counts if it matches and the file has kept its `settled_size`."""
    size = _length(file)
    file.seek(offset)
    data = file.read(max(0, min(STEP_BYTES, size - offset)))
    more = len(data) == STEP_BYTES
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or (len(data) if more else 0)
    lines = matching_lines(match, data[:end].decode("utf-8-sig", "replace"))
    if (
        size == settled_size
        and not more
        and (last := matching_lines(match, data[end:].decode("utf-8-sig", "replace")))
    ):
        lines, end = lines + last, len(data)
    return Step(_place(file, offset + end), lines, size, more)


def _step(path: Path, place: Place, match: str, settled_size: int | None) -> Step:
    with suppress(FileNotFoundError), _opened(path) as file:
        # A new log can begin just as the old one did, so another file goes on only if the old one is gone.
        if _goes_on(file, place) and (_place(file, 0).file == place.file or not _rotated(path, place)):
            return _read(file, place.offset, match, settled_size)
    lines: list[str] = []
    if place.file and (old := _rotated(path, place)):
        with _opened(old) as file:
            rest = _read(file, place.offset, match, old.stat().st_size)
        # The writer keeps to the old file until it is told to reopen, which the new one's first bytes show.
        if rest.more or not _size(path):
            return rest
        lines = rest.lines
    try:
        with _opened(path) as file:
            new = _read(file, 0, match, None)
    except FileNotFoundError:
        return Step(Place(), lines, 0)
    return new._replace(lines=lines + new.lines)


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return None


def _tail(path: Path) -> str:
    try:
        with _opened(path) as file:
            start = file.seek(max(0, (size := _length(file)) - TAIL_BYTES))
            return "\n".join(plain_lines(file.read(size - start).decode("utf-8-sig", "replace")))
    except FileNotFoundError:
        return _("The file does not exist.")


class LineProbe(Probe):
    def __init__(self, runtime: Runtime, spec: LineCheck) -> None:
        super().__init__(runtime)
        self._spec = spec
        self._step: Step | None = None
        self._size: int | None = None
        self._grew_at = get_running_loop().time()  # This clock stands still while the machine sleeps.

    def pause_seconds(self) -> float:
        return 0.01 if self._step and self._step.more else super().pause_seconds()

    async def look(self, slots: Slots, recorded: CheckProgress) -> Finding | None:
        known = recorded.seen if isinstance(recorded.seen, Place) else self._spec.start
        try:
            path = await in_thread(_readable, self._runtime, Path(slots["path"]))
            found = await self._new_lines(path, slots["match"], known) if "match" in slots else None
            return found or await self._silence(path, known)
        except OSError as error:
            self._step = self._step and self._step._replace(more=False)
            raise CannotRun("unreadable", error.strerror or str(error)) from None

    async def _new_lines(self, path: Path, match: str, known: Place) -> Finding | None:
        before, size = (self._step.place, self._step.size) if self._step else (known, None)
        step = self._step = await in_thread(_step, path, before, match, size)
        place = replace(step.place, quiet_size=known.quiet_size)
        if step.lines:
            return Finding(place, "matched", quoted_lines(step.lines))
        began_again = place.file != before.file or place.offset < before.offset
        return Finding(place) if began_again or place.offset - known.offset >= NOTE_EVERY_BYTES else None

    async def _silence(self, path: Path, known: Place) -> Finding | None:
        if self._spec.quiet is None:
            return None
        size, now = await in_thread(_size, path) or 0, get_running_loop().time()
        if size != self._size:
            self._size, self._grew_at = size, now
        if known.quiet_size is not None:  # This silence has been told. Another can come once it is over.
            return None if size == known.quiet_size else Finding(replace(known, quiet_size=None))
        if now - self._grew_at < self._spec.quiet / SECOND:
            return None
        return Finding(replace(known, quiet_size=size), "quiet", await in_thread(_tail, path))


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch = request.watch
    path = watchable_path(watch.path or "", request.cwd, runtime.home.path.resolve())
    if path.is_dir():
        raise Rejected(_("path: match and quiet_seconds need one file, and this is a folder."))
    slots = {"path": storable("path", str(path))} | match_slot(watch.match)
    try:
        start = await in_thread(_end_of, await in_thread(_readable, runtime, path))
    except OSError as error:
        raise Rejected(_("path: it cannot be read ({why}).").format(why=error.strerror or error)) from None
    quiet = round(watch.quiet_seconds * SECOND) if watch.quiet_seconds else None
    return Validated(LineCheck(start, quiet, request.trusted_note, watch.once), slots)


SOURCE = Source(validator=Validator("path", _validate, ("match", "quiet_seconds")), probe=LineProbe)
