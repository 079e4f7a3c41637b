"""Watches on files, which find changes by listing the files every few seconds.

Comparing listings works on any file system, and finds changes made while the service was down.
"""

import asyncio
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from commands.decide.base import Rejected
from commands.decide.watches import WatchEvent, record_watch_event
from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.requests import storable
from commands.triggers.source import Source, TriggersOfKind, Validated, Validator, WatchRequest
from eventstore.events.triggers import FileWatch, Listing
from eventstore.events.watches import FilesChanged
from projections.folds.triggers import Trigger
from projections.folds.watches import FileProgress
from projections.language import _
from projections.queries.watches import RECOUNT_INTERVAL, is_watching
from projections.views.phrases import excerpt

SKIPPED_FOLDERS = ("node_modules", "__pycache__")
MAX_NAMED = 200
# Files that never settle, such as a growing log, are reported after this many scans.
MAX_UNSETTLED_SCANS = 15


class Stamp(NamedTuple):
    written: int
    size: int
    touched: int  # A file that is moved or unpacked here keeps its old `written`.


Files = dict[str, Stamp]


def matchable(pattern: str) -> str:
    """Return the pattern, or reject it if it could never match a file."""
    *folders, name = pattern.split("/")
    foreign = re.search(r"\\|\{.*,.*\}", pattern)
    if foreign or not (name and all(folders)) or any(map(_is_skipped, folders)):
        raise Rejected(
            _(
                "pattern: it can never match. Give one like *.csv or in/*.csv, with no braces, backslashes "
                "or leading slash. To watch a hidden folder, give it as the path."
            )
        )
    return pattern


def scan(path: Path, pattern: str | None, most: int, home: Path) -> tuple[Files, Listing]:
    """List the files under `path` that match `pattern`.

    A path that does not exist has no files. A pattern with a slash is matched against the whole relative
    path, and any other against the file's name.
    """
    files = {}
    for count, (name, file) in enumerate(_walk(path, home)):
        if count >= most:
            raise Rejected(
                _(
                    "path: it holds over {most} files. Choose a smaller folder, or raise watch.max_files."
                ).format(most=most)
            )
        if pattern is None or _matches(name, pattern):
            with suppress(OSError):  # The file was just removed, or is a broken link.
                found = os.stat(file)  # noqa: PTH116 - a Path for each file doubles the scan's time
                files[name] = Stamp(
                    found.st_mtime_ns, found.st_size, max(found.st_mtime_ns, found.st_ctime_ns)
                )
    return files, _summary(files)


def _summary(files: Files) -> Listing:
    stamps = ascii(sorted((name, stamp.written, stamp.size) for name, stamp in files.items()))
    return Listing(sha256(stamps.encode()).hexdigest(), max((s.touched for s in files.values()), default=0))


def changes(before: Files | Listing, after: Files) -> list[str]:
    """A line for each change.

    After a restart `before` is only a summary, so removed files cannot be named.
    """
    if isinstance(before, Listing):
        named = [("changed", name) for name, stamp in after.items() if stamp.touched > before.newest]
    else:
        named = [("removed", name) for name in before if name not in after]
        named += [
            ("changed" if name in before else "added", name)
            for name, stamp in after.items()
            if name not in before or before[name][:2] != stamp[:2]
        ]
    lines = [f"{change} {excerpt(name, 300)}" for change, name in sorted(named)[:MAX_NAMED]]
    if len(named) > MAX_NAMED:
        lines.append(_("and {n} more").format(n=len(named) - MAX_NAMED))
    return lines or [_("something was removed or renamed")]


@dataclass
class _Scans:
    """What the scans of one watch have found so far."""

    announced: Files | None = None  # The files behind the log's summary, if they have been seen.
    last: Listing | None = None
    unsettled: int = 0
    problem: str | None = None


class FileSource:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._triggers = TriggersOfKind(runtime, FileWatch)
        self._scans: dict[str, _Scans] = {}

    async def run(self) -> None:
        runtime = self._runtime
        while True:
            state, now = runtime.state, runtime.now()
            triggers = [
                trigger
                for trigger in self._triggers
                if state.sessions[trigger.session].node == runtime.node and is_watching(state, trigger, now)
            ]
            self._scans = {trigger.id: self._scans.get(trigger.id, _Scans()) for trigger in triggers}
            for trigger in triggers:
                scans = self._scans[trigger.id]
                try:
                    files, listing = await self._scan(trigger)
                except Rejected as error:
                    scans.problem = _("Watch {id} cannot see its files. {why}").format(
                        id=trigger.id, why=error
                    )
                else:
                    scans.problem = None
                    await self._compare(trigger, scans, files, listing)
            await asyncio.sleep(runtime.settings.watch.scan_seconds)

    def problems(self) -> list[str]:
        return [scans.problem for scans in self._scans.values() if scans.problem]

    async def _scan(self, trigger: Trigger) -> tuple[Files, Listing]:
        text = self._runtime.log.text(trigger.armed.words)
        if (path := text.get("path")) is None:
            raise Rejected(_("Its path was erased. Cancel it."))
        return await _scan_in_thread(self._runtime, Path(path), text.get("pattern"))

    async def _compare(self, trigger: Trigger, scans: _Scans, files: Files, listing: Listing) -> None:
        spec = trigger.armed.spec
        known = trigger.progress_as(FileProgress).listing or (
            spec.start if isinstance(spec, FileWatch) else listing
        )
        settled, scans.last = listing == scans.last, listing
        if listing.digest == known.digest:
            scans.announced, scans.unsettled = files, 0
            return
        scans.unsettled += 1
        too_soon = trigger.waiting and 0 <= self._runtime.now() - trigger.fired_at < RECOUNT_INTERVAL
        if (settled or scans.unsettled >= MAX_UNSETTLED_SCANS) and not too_soon:
            content = "\n".join(changes(known if scans.announced is None else scans.announced, files))
            await self._runtime.submit(
                record_watch_event, WatchEvent(FilesChanged(trigger.id, listing), content)
            )
            scans.announced, scans.unsettled = files, 0


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch = request.watch
    path = _watchable_path(watch.path or "", request.cwd, runtime.home.path.resolve())
    text = {"path": storable("path", str(path))}
    if watch.pattern:
        text["pattern"] = storable("pattern", matchable(watch.pattern))
    _files, listing = await _scan_in_thread(runtime, path, watch.pattern)
    return Validated(FileWatch(listing, request.trusted_note), text)


def _watchable_path(written: str, cwd: str, home: Path) -> Path:
    try:
        path = Path(cwd) / Path(written).expanduser()
        absolute, path = path.is_absolute(), path.resolve()
        placed = path.parent.is_dir()
    except (OSError, RuntimeError) as error:
        raise Rejected(_("path: it cannot be read ({why}).").format(why=error)) from None
    if not absolute:
        raise Rejected(_("path: give an absolute path."))
    if "*" in path.name:
        raise Rejected(_("path: name a file or a folder, and put the wildcard in pattern."))
    if not placed:
        raise Rejected(_("path: there is no folder {folder}.").format(folder=path.parent))
    if path.is_relative_to(home):
        raise Rejected(_("path: wakeledger's own home cannot be watched."))
    return path


async def _scan_in_thread(runtime: Runtime, path: Path, pattern: str | None) -> tuple[Files, Listing]:
    try:
        return await asyncio.to_thread(
            scan, path, pattern, runtime.settings.watch.max_files, runtime.home.path.resolve()
        )
    except OSError as error:
        raise Rejected(_("path: it cannot be read ({why}).").format(why=error.strerror)) from None


def _walk(path: Path, home: Path) -> Iterator[tuple[str, str]]:
    """Yield each file's relative and full path.

    wakeledger's home is skipped, or each fire would cause the next.
    """

    def unreadable(error: OSError) -> None:
        if error.filename == str(path):
            raise error

    if not path.is_dir():
        yield path.name, str(path)
        return
    for name, folders, files in os.walk(path, onerror=unreadable):
        folder = Path(name)
        folders[:] = [each for each in folders if folder / each != home and not _is_skipped(each)]
        within = "".join(f"{part}/" for part in folder.relative_to(path).parts)
        yield from ((within + file, f"{name}{os.sep}{file}") for file in files)


def _is_skipped(folder: str) -> bool:
    return folder.startswith(".") or folder in SKIPPED_FOLDERS


def _matches(name: str, pattern: str) -> bool:
    if "/" not in pattern:
        return fnmatch(name.rpartition("/")[2], pattern)
    return fnmatch(name, pattern) or fnmatch(name, pattern.replace("**/", ""))


def _feature(runtime: Runtime) -> Feature:
    files = FileSource(runtime)
    return Feature(background=files.run, problems=files.problems)


SOURCE = Source(feature=_feature, validator=Validator("path", _validate, options=("pattern",)))
