"""The shapes in which changed files are described, from the store to the log, the CLI and the API.

A path here is for showing: it is relative to the project, and bytes that are not UTF-8 are escaped.
"""

from typing import Literal

from msgspec import Struct

from eventstore.events.checkpoints import Counts

How = Literal["added", "changed", "removed"]
# Why a path has no copy.
Uncovered = Literal[
    "large",
    "unreadable",
    "busy",  # A database that was written to while it was being copied.
    "ignored",  # An ignored folder with many files, or large ones.
    "dependencies",
    "repository",  # A `.git` folder.
    "cache",
    "special",  # A socket, a pipe or a device.
    "own",  # wakeledger's home.
    "erased",
]
# Why an undo leaves a path as it is.
Refusal = Literal["no_copy", "changed_since", "no_folder", "not_empty", "database", "failed"]


class FileChange(Struct, frozen=True):
    path: str
    how: How
    kind: Literal["file", "link", "folder"] = "file"
    lines_added: int | None = None  # None for anything but text.
    lines_removed: int | None = None
    mode: str | None = None  # Such as "644 → 755", if the permissions changed.


class UncoveredChange(Struct, frozen=True):
    """A path that changed, but has no copy and so cannot be restored."""

    path: str
    how: How
    why: Uncovered


class RefMove(Struct, frozen=True):
    """A git ref that moved. For `HEAD`, the values are the branches or commits that were checked out."""

    repository: str  # Its folder: "" for the project's own.
    ref: str
    before: str | None
    after: str | None


class Commit(Struct, frozen=True):
    repository: str
    id: str
    subject: str


class Details(Struct, frozen=True):
    """The changes behind the counts."""

    files: list[FileChange] = []
    uncovered: list[UncoveredChange] = []
    commits: list[Commit] = []
    refs: list[RefMove] = []

    def first(self, most: int) -> "Details":
        return Details(self.files[:most], self.uncovered[:most], self.commits[:most], self.refs[:most])


class Comparison(Struct, frozen=True):
    project: str
    counts: Counts
    details: Details


class UndoStep(Struct, frozen=True):
    path: str
    action: Literal["restore", "merge", "remove"]
    kind: Literal["file", "link", "folder"] = "file"


class Kept(Struct, frozen=True):
    """A path that an undo leaves as it is."""

    path: str
    why: Refusal
    error: str = ""  # The system's words, if `why` is `failed`.
