"""Listing the files that a watch covers, and saying how two listings differ."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from commands.decide.base import Rejected
from eventstore.events.triggers import Listing
from projections.language import _
from projections.views.phrases import excerpt

SKIPPED_FOLDERS = ("node_modules", "__pycache__")
MAX_NAMED = 200


class Stamp(NamedTuple):
    written: int
    size: int
    touched: int  # A file that is moved or unpacked here keeps its old `written`.


Files = dict[str, Stamp]


class Scan(NamedTuple):
    found: dict[str | None, tuple[Files, Listing]]  # By pattern.
    folders: list[str]
    size: int  # How many files there are, matched or not.


def matchable(pattern: str) -> str:
    """Return the pattern, or reject it if it could never match a file."""
    *folders, name = pattern.split("/")
    foreign = re.search(r"\\|\{.*,.*\}", pattern)
    if foreign or not (name and all(folders)) or any(map(is_skipped, folders)):
        raise Rejected(
            _(
                "pattern: it can never match. Give one like *.csv or in/*.csv, with no braces, backslashes "
                "or leading slash. To watch a hidden folder, give it as the path."
            )
        )
    return pattern


def scan(path: Path, patterns: Collection[str | None], most: int, home: Path) -> Scan:
    """List the files under `path` once, for all of the patterns. A path that does not exist has no files."""
    found: dict[str | None, Files] = {pattern: {} for pattern in patterns}
    folders: list[str] = []
    size = 0
    for size, (name, file) in enumerate(_walk(path, home, folders), 1):
        if size > most:
            problem = _(
                "path: it holds over {most} files. Choose a smaller folder, or raise watch.max_files."
            )
            raise Rejected(problem.format(most=most))
        if wanting := [files for pattern, files in found.items() if matches(name, pattern)]:
            with suppress(OSError):  # The file was just removed, or is a broken link.
                seen = os.stat(file)  # noqa: PTH116 - a Path for each file doubles the scan's time
                stamp = Stamp(seen.st_mtime_ns, seen.st_size, max(seen.st_mtime_ns, seen.st_ctime_ns))
                for files in wanting:
                    files[name] = stamp
    return Scan({pattern: (files, _summary(files)) for pattern, files in found.items()}, folders, size)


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


def _walk(path: Path, home: Path, entered: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each file's relative and full path, and add each folder to `entered`.

    wakeledger's home is skipped, or each fire would cause the next.
    """

    def unreadable(error: OSError) -> None:
        if error.filename == str(path):
            raise error

    if not path.is_dir():
        yield path.name, str(path)
        return
    for name, folders, files in os.walk(path, onerror=unreadable):
        entered.append(name)
        folder = Path(name)
        folders[:] = sorted(each for each in folders if folder / each != home and not is_skipped(each))
        within = "".join(f"{part}/" for part in folder.relative_to(path).parts)
        yield from ((within + file, f"{name}{os.sep}{file}") for file in files)


def is_skipped(folder: str) -> bool:
    return folder.startswith(".") or folder in SKIPPED_FOLDERS


def matches(name: str, pattern: str | None) -> bool:
    """A pattern with a slash is matched against the whole relative path, and any other against the name."""
    if pattern is None:
        return True
    if "/" not in pattern:
        return fnmatch(name.rpartition("/")[2], pattern)
    return fnmatch(name, pattern) or fnmatch(name, pattern.replace("**/", ""))
