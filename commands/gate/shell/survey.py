"""Answering an inspection's questions from the real disk. `facts` says what each question means."""

import glob
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from commands.gate.shell.archives import replaced_work
from commands.gate.shell.facts import IF_UNKNOWN, Question
from commands.gate.shell.places import CLOCK, UNKNOWN, is_precious
from commands.gate.shell.repository import NoAnswer, Repository, root_of

SECONDS = 1.5  # For all the facts about one command.
_MAX_ENTRIES = 20_000
_MAX_MATCHES = 200
_WILDCARD = re.compile(r"[*?\[]")
# Patterns that a shell expands and `glob` does not, such as `{1..9}`, `!(a)`, `[^a]` and `~bob`.
_UNEXPANDED = re.compile(rf"[{{({UNKNOWN}]|\[[\^\[]|/~")
_STRICT: tuple[Question, ...] = ("repository", "tracked", "guarded", "links", "replaced")

# For a path that the session made, or that lies in a folder that it made: a test of whether a file's time of
# change, in seconds, can be the session's doing. None for any other path.
Ownership = Callable[[Path], Callable[[float], bool] | None]


class TooSlow(Exception):
    """A survey that must be quick was asked something that needs git, or a walk through a folder."""


class DiskSurvey:
    """The survey for one inspection. Unless it is `lenient`, every path is taken to hold something."""

    def __init__(self, lenient: bool, ownership: Ownership | None = None, quick: bool = False) -> None:
        self._lenient = lenient
        self._ownership = ownership
        self._quick = quick
        self._deadline = time.monotonic() + SECONDS

    def __call__(self, question: Question, about: tuple[str, ...]) -> str:
        path = Path(about[0])
        # Looking at a network share would contact its server, and /proc would describe this process.
        is_local = path.is_absolute() and not about[0].startswith(("//", "/proc/", "/dev/"))
        if not is_local or not (self._lenient or question in _STRICT):
            return ""
        try:
            answer = self._answer(question, path, about[1:])
        except (NoAnswer, OSError, ValueError):
            answer = IF_UNKNOWN.get(question, "")
        return answer if isinstance(answer, str) else "yes" * answer

    def _answer(self, question: Question, path: Path, rest: tuple[str, ...]) -> str | bool:
        match question:
            case "repository":
                return root.as_posix() if (root := root_of(path)) else ""
            case "tracked":
                return self._is_tracked(path)
            case "guarded":
                return root_of(path) is not None and self._repository(path).guards(rest[0])
            case "links":
                return self._links(path)
            case "replaced":
                return self._replaced(path, *rest)
            case "absent":
                return not self._matches(path)
            case "empty":
                return all(each.name == ".git" for found in self._matches(path) for each in found.iterdir())
            case "own":
                return all(map(self._is_own, self._matches(path))) and not self._is_tracked(path)
            case "ignored":
                return self._is_ignored(path)
            case "status":
                return " ".join(["known", *sorted(self._repository(path).status(rest))])
            case "kept":
                return self._repository(path).keeps_elsewhere(rest)

    def _is_tracked(self, path: Path) -> bool:
        path = Path(CLOCK.sub("*", str(path)).replace(UNKNOWN, "*"))
        if "*" not in str(path) and not _WILDCARD.search(path.name) and not os.path.lexists(path):
            return False
        folder = next((parent for parent in path.parents if parent.is_dir()), path)
        if root_of(folder.resolve()) is None:
            return False
        return self._repository(folder).tracks(path.relative_to(folder).as_posix())

    def _links(self, pattern: Path) -> str:
        folder, name = pattern.parent, pattern.name
        if not folder.is_dir():
            return ""
        self._go_slowly()
        if name == "**":
            entries: Iterable[Path] = self._files(folder.resolve())
        else:
            entries = (entry for entry in folder.iterdir() if fnmatchcase(entry.name, name))
        links = sorted(entry.as_posix() for entry in entries if entry.is_symlink() and entry.is_dir())
        if len(links) > _MAX_MATCHES or not all(link.isprintable() for link in links):
            raise NoAnswer
        return "\n".join(links)

    def _replaced(self, folder: Path, archive: str, stripped: str, *wanted: str) -> str:
        if archive.startswith("//") or not (folder.is_dir() and Path(archive).is_file()):
            return ""
        self._go_slowly()
        files = replaced_work(Path(archive), folder, int(stripped), wanted, self._deadline)
        names = (file.as_posix() for file in files)
        return "\n".join(islice(filter(str.isprintable, names), _MAX_MATCHES))

    def _is_own(self, path: Path) -> bool:
        is_its_doing = self._ownership and self._ownership(path.parent.resolve() / path.name)
        if not is_its_doing or path.is_symlink():
            return False
        return all(is_its_doing(file.lstat().st_mtime) for file in self._files(path))

    def _is_ignored(self, path: Path) -> bool:
        files = [file.relative_to(path.parent).as_posix() for file in self._files(path)]
        if not files or any(is_precious(f"/{name}") for name in files):
            return False
        return self._repository(path.parent).ignores(path.name)

    def _matches(self, path: Path) -> list[Path]:
        """What a path or a glob names. For a search through folders, that is the folder where it starts."""
        pattern = path.as_posix().partition("/**")[0]
        if _UNEXPANDED.search(pattern):
            raise NoAnswer
        found = [Path(pattern)] if _exists(Path(pattern)) else []
        if _WILDCARD.search(pattern):
            self._go_slowly()
            folder = Path(pattern).parent
            if _WILDCARD.search(str(folder)):
                return self._matches(folder)
            # `glob` would take a folder that it may not read for an empty one.
            if _exists(folder) and any(folder.iterdir()):
                found += map(Path, islice(glob.iglob(pattern, include_hidden=True), _MAX_MATCHES))  # noqa: PTH207
        if len(found) >= _MAX_MATCHES:
            raise NoAnswer
        return found

    def _files(self, path: Path) -> Iterator[Path]:
        """Every file at or below a path. Links are not followed."""
        waiting = [path]
        for _ in range(_MAX_ENTRIES):
            if not waiting:
                return
            if (entry := waiting.pop()).is_dir() and not entry.is_symlink():
                self._go_slowly()
                waiting += entry.iterdir()
            else:
                yield entry
        raise NoAnswer

    def _repository(self, folder: Path) -> Repository:
        if root_of(folder.resolve()) is None:
            raise NoAnswer
        self._go_slowly()
        return Repository(folder, self._deadline)

    def _go_slowly(self) -> None:
        if self._quick:
            raise TooSlow
        if time.monotonic() >= self._deadline:
            raise NoAnswer


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, this raises if the path may not be looked at, and counts a broken link."""
    try:
        path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True
