"""Walking a project: which paths a checkpoint covers, and a signature that changes when a file does."""

import os
import re
import stat
import tempfile
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from commands.checkpoints.store import git
from commands.checkpoints.store.entries import (
    MAX_FILE_BYTES,
    CannotCheckpoint,
    Entry,
    Kind,
    folders_above,
    is_link,
    read_entry,
)

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_PATHS = 100_000
MAX_IGNORED_FILES = 200
MAX_IGNORED_BYTES = 20_000_000
MAX_WATCHED_ENTRIES = 1000  # Of an ignored folder that has no copy.
MAX_SEARCHED_FOLDERS = 200  # For tracked files. They all go on one command line.

_CACHES = (
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".cache",
)
_BY_NAME: dict[str, Kind] = {
    ".git": "repository",
    "node_modules": "dependencies",
    **dict.fromkeys(_CACHES, "cache"),
}
# A folder that holds one of these is what the name stands for.
_BY_MARKER: dict[str, Kind] = {
    "pyvenv.cfg": "dependencies",
    "conda-meta": "dependencies",
    "CACHEDIR.TAG": "cache",
}


class Signature(NamedTuple):
    """What `lstat` says of a file or a link. While this stays the same, so does the content."""

    mode: int
    size: int
    modified: int
    changed: int
    inode: int


# A file's or a link's signature, or else the entry itself, since nothing more has to be read to know it.
Seen = tuple[int, int, int, int, int] | Entry


class Scope(NamedTuple):
    """What a turn's first checkpoint covered. The second keeps to it, whatever became of the ignore rules."""

    folders: dict[str, Kind]
    rules: dict[str, str]  # The text of each folder's `.gitignore`.
    tracked: list[str]  # Files that git tracks, inside folders that are otherwise left out.


def refuse_broad(project: str, own_home: str) -> None:
    folder = Path(project)
    if (
        folder in (folder.parent, Path(tempfile.gettempdir()).resolve())
        or Path.home().resolve().is_relative_to(folder)
        or folder.is_relative_to(own_home)
    ):
        raise CannotCheckpoint("broad")


class Walk:
    """One walk of a project. With `new_folders` off, it stays out of the folders that `scope` lacks."""

    def __init__(
        self, project: str, own_home: str, erased: set[str], scope: Scope | None, new_folders: bool = True
    ) -> None:
        self.seen: dict[str, Seen] = {}
        self.scope = Scope({}, {}, [])  # As of this walk.
        self.repositories = {""} if git.is_in_repository(project) else set()
        self._project, self._own_home, self._erased = project, Path(own_home), erased
        self._fixed, self._new_folders = scope, new_folders
        self._rules = (scope or self.scope).rules
        self._walk()
        self._add_tracked()
        self._watch_ignored()
        for path in erased & self.seen.keys():
            self.seen[path] = Entry("erased")

    def _walk(self) -> None:
        if os.path.islink(self._project) or not os.path.isdir(self._project):
            return  # The turn removed the project itself.
        seen = self.seen
        waiting = [("", self._listing(""), False)]
        while waiting:
            folder, listing, ignored = waiting.pop()
            prefix = f"{folder}/" if folder else ""
            if ".git" in listing:
                self.repositories.add(folder)
            if ".gitignore" in listing or not folder:
                self._read_rules(folder, prefix)
            for name, found in listing.items():
                try:
                    status = found.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                except OSError:
                    seen[prefix + name] = Entry("unreadable")
                    continue
                mode = status.st_mode
                if mode & 0o170000 != stat.S_IFDIR or is_link(status):
                    # A plain tuple, because this line runs for every file.
                    seen[prefix + name] = (
                        mode,
                        status.st_size,
                        status.st_mtime_ns,
                        status.st_ctime_ns,
                        status.st_ino,
                    )
                elif inside := self._enter(prefix + name, name, status, ignored):
                    waiting.append(inside)
            if len(seen) > MAX_PATHS:
                raise CannotCheckpoint("too_many")

    def _listing(self, folder: str) -> dict[str, os.DirEntry[str]]:
        with os.scandir(f"{self._project}/{folder}") as found:
            return {each.name: each for each in found}

    def _enter(
        self, path: str, name: str, status: os.stat_result, inside_ignored: bool
    ) -> tuple[str, dict[str, os.DirEntry[str]], bool] | None:
        """Note a folder, and return what to walk next unless the folder is left out."""
        kind = self._fixed.folders.get(path) if self._fixed else None
        if path in self._erased:
            kind = "erased"
        elif name == self._own_home.name and Path(self._project, path) == self._own_home:
            kind = "own"
        elif kind is None:
            kind = _BY_NAME.get(name, None if self._new_folders else "ignored")
        ignored = inside_ignored or self._is_ignored(path)
        if kind is None and ignored and not inside_ignored and _is_bulky(f"{self._project}/{path}"):
            kind = "ignored"
        listing = {}
        if kind in (None, "folder"):
            try:
                listing = self._listing(path)
            except FileNotFoundError:
                return None
            except OSError:
                kind = "unreadable"
        kind = kind or next((each for marker, each in _BY_MARKER.items() if marker in listing), "folder")
        self.scope.folders[path] = kind
        if kind == "folder":
            self.seen[path] = Entry(kind, stat.S_IMODE(status.st_mode))
            return path, listing, ignored
        # The time shows whether something came or went directly inside the folder.
        self.seen[path] = Entry(kind, 0, b"%d" % status.st_mtime_ns if kind == "dependencies" else b"")
        return None

    def _read_rules(self, folder: str, prefix: str) -> None:
        names = (".gitignore",) if folder else (".git/info/exclude", ".gitignore")
        files = (read_entry(f"{self._project}/{prefix}{name}") for name in names)
        texts = (
            text.decode("utf-8-sig", "replace") for entry, text in files if entry and entry.kind == "file"
        )
        if text := "\n".join(texts):
            self.scope.rules[folder] = text

    def _is_ignored(self, path: str) -> bool:
        for folder in (*folders_above(path), ""):
            if rules := self._rules.get(folder):
                verdict = _verdict(rules, path[len(folder) :].removeprefix("/"))
                if verdict is not None:
                    return verdict
        return False

    def _add_tracked(self) -> None:
        left_out = [path for path, kind in self.scope.folders.items() if kind in ("ignored", "dependencies")]
        if self._fixed:
            self.scope.tracked.extend(self._fixed.tracked)
        elif left_out and "" in self.repositories:
            self.scope.tracked.extend(
                git.tracked_files(self._project, sorted(left_out)[:MAX_SEARCHED_FOLDERS])
            )
        is_real = lru_cache(None)(lambda folder: Path(folder).resolve() == Path(folder))
        for path in self.scope.tracked:
            full_path = f"{self._project}/{path}"
            if self._erased.isdisjoint(folders_above(path)) and is_real(full_path.rpartition("/")[0]):
                with suppress(OSError):  # A tracked file need not exist.
                    if not stat.S_ISDIR((status := os.lstat(full_path)).st_mode):
                        self.seen[path] = signature_of(status)
        if len(self.seen) > MAX_PATHS:
            raise CannotCheckpoint("too_many")

    def _watch_ignored(self) -> None:
        """Data lives in ignored folders, so a change there is worth telling even though it has no copy."""
        tracked = {f"{self._project}/{path}" for path in self.scope.tracked}
        for path, kind in self.scope.folders.items():
            if kind == "ignored":
                self.seen[path] = Entry(kind, 0, _sign_of_folder(f"{self._project}/{path}", tracked))


def signature_of(status: os.stat_result) -> Signature:
    return Signature(status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _is_bulky(folder: str) -> bool:
    files = size = 0
    for inside, _folders, names in os.walk(folder):
        files += len(names)
        if files > MAX_IGNORED_FILES:
            return True
        for name in names:
            with suppress(OSError):  # The walk itself reports what cannot be read.
                # A large file is never copied, so it is no reason to leave out the small ones beside it.
                if (length := os.lstat(f"{inside}/{name}").st_size) <= MAX_FILE_BYTES:
                    size += length
    return size > MAX_IGNORED_BYTES


def _sign_of_folder(folder: str, covered: set[str]) -> bytes:
    """A digest of the names, sizes and times in a folder, outermost first and as far as the bound allows."""
    sign, paths = sha256(), [folder]
    for path in islice(paths, MAX_WATCHED_ENTRIES):  # The list grows as folders are listed.
        try:
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode) and not is_link(status):
                inside = sorted({f"{path}/{name}" for name in os.listdir(path)} - covered)
                paths += inside
                sign.update(os.fsencode("\0".join(inside)))
            else:
                sign.update(b"%d %d;" % (status.st_size, status.st_mtime_ns))
        except OSError:
            sign.update(b"unreadable;")
    return sign.digest()


@lru_cache(maxsize=1 << 15)
def _verdict(rules: str, folder: str) -> bool | None:
    """Whether these rules ignore a folder. None if they say nothing about it."""
    return _compiled(rules).check_file(f"{folder}/").include


@lru_cache(maxsize=256)
def _compiled(rules: str) -> "GitIgnoreSpec":
    # Late, so that only the worker loads it: the service imports this module but never walks.
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    for line in rules.splitlines():
        with suppress(ValueError, re.error):  # Git passes over a malformed line too.
            patterns.append(GitIgnoreSpecPattern(line))
    # Left to choose, it takes re2 where that is installed, which fails on a name that is not UTF-8.
    return GitIgnoreSpec(patterns, backend="simple")
