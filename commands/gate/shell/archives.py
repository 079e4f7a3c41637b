"""Finding the work that unpacking a zip or tar archive would replace. Nothing is unpacked."""

import lzma
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from commands.gate.shell.places import is_precious
from commands.gate.shell.repository import NoAnswer, Repository, root_of

_MAX_UNPACKED_BYTES = 32_000_000  # To pass over a member of a compressed tar, it must be decompressed.
# What the two modules raise for a damaged or encrypted archive, or a method that they lack.
_UNREADABLE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)


class _Member(NamedTuple):
    name: str
    size: int
    changed: float
    open: Callable[[], IO[bytes] | None]


def replaced_work(
    archive: Path, folder: Path, stripped: int, wanted: Sequence[str], deadline: float
) -> Iterator[Path]:
    """The files that differ from the archive's, and hold work that is kept nowhere else.

    A file that git does not track counts if it is precious, or newer than the archive's. An older one is most
    likely left from an earlier version of the archive.
    """
    unsaved = cache(lambda root: Repository(root, deadline).unsaved(["."]))
    try:
        for member in _members(archive):
            if time.monotonic() >= deadline:
                return
            names = member.name.lstrip("/").split("/")[stripped:]
            file = folder.joinpath(*names)
            if ".." in names or not (
                _is_wanted(member, wanted) and file.is_file() and _differs(member, file)
            ):
                continue
            status = _status(file.resolve(), unsaved)
            # A zip keeps times only to two seconds.
            is_newer = file.stat().st_mtime > member.changed + 2
            if status == "changed" or (status and (is_newer or is_precious(file.as_posix()))):
                yield file
    except _UNREADABLE as error:
        raise NoAnswer from error


def _members(archive: Path) -> Iterator[_Member]:
    if not tarfile.is_tarfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                changed = time.mktime((*info.date_time, 0, 0, -1))
                yield _Member(info.filename, info.file_size, changed, partial(zipped.open, info))
        return
    with tarfile.open(archive) as tar:
        for entry in tar:
            if entry.isfile():
                yield _Member(entry.name, entry.size, entry.mtime, partial(tar.extractfile, entry))
            if entry.offset_data + entry.size > _MAX_UNPACKED_BYTES:
                return


def _is_wanted(member: _Member, wanted: Sequence[str]) -> bool:
    path = PurePosixPath(member.name)
    globs = [str(PurePosixPath(name)) for name in wanted]
    return not globs or any(fnmatchcase(str(each), glob) for each in (path, *path.parents) for glob in globs)


def _differs(member: _Member, file: Path) -> bool:
    size = file.stat().st_size
    if size != member.size or size > _MAX_UNPACKED_BYTES:
        return size > 0
    packed = member.open()
    return packed is None or packed.read(size) != file.read_bytes()


def _status(file: Path, unsaved: Callable[[Path], dict[Path, str]]) -> str:
    """`changed`, `untracked` or `ignored`, or nothing if git could bring the file back."""
    if (root := root_of(file.parent)) is None:
        return "untracked"
    try:
        found = unsaved(root)
    except NoAnswer:
        return "changed"
    return next((found[each] for each in (file, *file.parents) if each in found), "")
