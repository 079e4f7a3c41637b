"""What stands at a path, and how to read it without following a link or waiting on a pipe."""

import os
import stat
from collections.abc import Iterator
from hashlib import sha256
from typing import Literal, NamedTuple

from eventstore.events.checkpoints import Unprotected
from projections.views.checkpoints.shapes import Uncovered

MAX_FILE_BYTES = 10_000_000
# SQLite keeps a database's latest writes in files with these endings, beside the database.
SIDECARS = ("-wal", "-shm", "-journal")

_READ_FLAGS = sum(getattr(os, name, 0) for name in ("O_RDONLY", "O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))

Kind = Literal["file", "link", "folder"] | Uncovered


class CannotCheckpoint(Exception):
    def __init__(self, reason: Unprotected, error: str = "") -> None:
        super().__init__(reason, error)
        self.reason, self.error = reason, error


class Entry(NamedTuple):
    kind: Kind
    mode: int = 0
    # The SHA-256 of a file's bytes or a link's target. For what has no copy, a sign of whether it changed.
    digest: bytes = b""

    @property
    def covered(self) -> bool:
        return self.kind in ("file", "link", "folder")


class Change(NamedTuple):
    """A path's entry at two moments. None means that nothing was there."""

    path: str
    before: Entry | None
    after: Entry | None

    @property
    def covered(self) -> bool:
        return all(entry.covered for entry in (self.before, self.after) if entry)


def digest_of(content: bytes) -> bytes:
    return sha256(content).digest()


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder"


def is_link(status: os.stat_result) -> bool:
    """Whether this is a symbolic link, or a Windows junction, which `lstat` calls a folder."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == 0xA0000003


def read_entry(full_path: str) -> tuple[Entry | None, bytes]:
    """The entry at a path, with its content if it is a file or a link."""
    try:
        status = os.lstat(full_path)
        mode = stat.S_IMODE(status.st_mode)
        if is_link(status):
            target = os.fsencode(os.readlink(full_path))
            return Entry("link", 0, digest_of(target)), target
        if stat.S_ISDIR(status.st_mode):
            return Entry("folder", mode), b""
        if not stat.S_ISREG(status.st_mode):
            return Entry("special"), b""
        if status.st_size <= MAX_FILE_BYTES:
            content = _read(full_path, status.st_size)
            if len(content) <= MAX_FILE_BYTES:
                return Entry("file", mode, digest_of(content)), content
        return Entry("large", mode, b"%d %d" % (status.st_size, status.st_mtime_ns)), b""
    except (FileNotFoundError, NotADirectoryError):
        return None, b""
    except OSError:
        return Entry("unreadable"), b""


def _read(full_path: str, size: int) -> bytes:
    file = os.open(full_path, _READ_FLAGS)  # A file object would cost as much as reading a small file.
    try:
        content = os.read(file, size + 1)
        if len(content) != size:  # It is growing, or the system gave only a part.
            while len(content) <= MAX_FILE_BYTES and (more := os.read(file, MAX_FILE_BYTES)):
                content += more
        return content
    finally:
        os.close(file)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, innermost first, without the project itself."""
    while path := parent_of(path):
        yield path


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def database_of(path: str) -> str:
    """The database that a file would belong to, if it were one of SQLite's. For most paths, the path."""
    return path.rpartition("-")[0] if path.endswith(SIDECARS) else path


def shown(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
