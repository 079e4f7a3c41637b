"""The files as a command would find them: what is on disk, overlaid with what it has written so far."""

import re
from collections.abc import Callable

from commands.gate.shell.changes import Changes
from commands.gate.shell.places import DISPOSABLE, UNKNOWN, Places
from commands.gate.shell.surroundings import File, FileReader
from commands.gate.shell.syntax.tree import TooLarge

_PLACEHOLDER = re.compile(f"{UNKNOWN}\ufdd4([0-9]{{1,9}})\ufdd4")
_EXTENSION = re.compile(r"[^/]\.[a-z]{2,4}$")
_GENERATED = ("pyvenv.cfg", "CACHEDIR.TAG")
_MAX_FILES = 500


class Workspace:
    def __init__(self, reader: FileReader, places: Places) -> None:
        self.places = places
        self.asked: dict[str, File] = {}
        # Paths that the command makes, and paths that it has copied or moved elsewhere.
        self.made: set[str] = set()
        self.saved: set[str] = set()
        self.outputs: set[str] = set()  # Paths that a program is told to write to, if it does.
        self.changes = Changes()
        self._reader = reader
        self._written = {"/dev/null": ""}
        self._unopened: list[str] = []

    def text(self, path: str, remote: bool) -> str:
        """The text that the command wrote to a path, or else a placeholder for the file on disk.

        Files that an inspection opens are recorded in the log. The placeholder puts off opening one until its
        text is needed, so that `cat notes.txt` puts no notes in the log.
        """
        if path in self._written:
            return self._written[path]
        if path.lower().endswith("/nul"):
            return ""
        if remote or self.places.inside_wakeledger_home(path) is not None:
            return UNKNOWN
        self._unopened.append(path)
        return f"{UNKNOWN}\ufdd4{len(self._unopened) - 1}\ufdd4"

    def opened(self, text: str, spend: Callable[[int], None]) -> str:
        """Replace each placeholder in the text with the contents of its file."""

        def contents(placeholder: re.Match[str]) -> str:
            paths = self._unopened[int(placeholder[1]) : int(placeholder[1]) + 1]
            file = self._ask(paths[0], contents=True) if paths else File("", "absent")
            spend(len(file.text))
            return file.text if file.state in ("text", "empty") else UNKNOWN

        return _PLACEHOLDER.sub(contents, text)

    def state(self, path: str) -> str:
        return self._ask(path, contents=False).state

    def holds_data(self, path: str, remote: bool) -> bool:
        """Whether writing over this file would lose something."""
        kinds = self.places.kinds(path)
        if path in self.saved or kinds & DISPOSABLE or "device" in kinds:
            return False
        return (
            "data" in kinds if remote else self.state(path) not in ("absent", "empty", "folder", "unreadable")
        )

    def is_folder(self, path: str) -> bool:
        return path in self.changes.folders or self.state(path) == "folder"

    def is_file(self, path: str) -> bool:
        """Whether a path in the project is a plain file, going by its name if it is absent."""
        if "project" not in self.places.kinds(path) or not _EXTENSION.search(path):
            return False
        return self.state(path) != "folder"

    def is_generated(self, path: str) -> bool:
        """Whether a project folder holds a marker of generated output, such as `pyvenv.cfg`."""
        return (
            self.places.kinds(path) == {"project"}
            and self.state(path) == "folder"
            and any(self.state(f"{path}/{mark}") == "present" for mark in _GENERATED)
            and not self.places.facts.holds("tracked", path)
        )

    def is_made_by_command(self, path: str) -> bool:
        """Whether the path exists only because the command made it."""
        return path in self.made and "project" in self.places.kinds(path) and self.state(path) == "absent"

    def write(self, path: str, text: str, append: bool) -> int:
        if "sink" not in self.places.kinds(path):
            self.made.add(path)
            self._written[path] = text = self._written.get(path, UNKNOWN + "\n") + text if append else text
        return len(text)

    def pipe(self, text: str) -> str:
        """Store the output of a process substitution, `<(...)`, and return the path that names it."""
        path = f"/dev/fd/{len(self._written)}"
        self._written[path] = text
        return path

    def _ask(self, path: str, contents: bool) -> File:
        known = self.asked.get(path)
        if known is None or (contents and known.state == "present"):
            # A path that starts with two slashes is a network share: looking would contact its server.
            if UNKNOWN in path or "*" in path or path.startswith("//"):
                return File(path, "unreadable")
            if len(self.asked) >= _MAX_FILES:
                raise TooLarge
            known = self.asked[path] = self._reader(path, contents)
        return known
