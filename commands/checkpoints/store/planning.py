"""Planning an undo: for each path that the turns changed, what to put there, or why to leave it.

The turns are taken back one by one, newest first, so that what a human did between two of them stays.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple, cast

from commands.checkpoints.store.database import Store
from commands.checkpoints.store.entries import (
    SIDECARS,
    CannotCheckpoint,
    Change,
    Entry,
    database_of,
    digest_of,
    is_folder,
    is_within,
    parent_of,
    read_entry,
    shown,
)
from commands.checkpoints.store.lines import merge
from projections.views.checkpoints.shapes import Kept, Refusal, UndoStep

_SQLITE_HEADER = b"SQLite format 3\0"


class Preview(NamedTuple):
    steps: list[UndoStep]
    kept: list[Kept]
    token: str  # Stands for exactly these steps, on exactly the files as they are now.
    unmatched: list[str]  # The paths in `overwrite` that none of the turns changed.


class Plan:
    """`steps` go from what is at each path now to what should be. Nothing is written to make a plan.

    At or under a path in `overwrite`, later edits give way. They are saved, like all that an undo replaces.
    """

    def __init__(self, store: Store, checkpoints: Sequence[str], overwrite: Collection[str] = ()) -> None:
        if Path(store.project).resolve() != Path(store.project):
            raise CannotCheckpoint("failed", f"{store.project} has become a link")
        self.merged: dict[bytes, bytes] = {}  # The contents that merging made, by digest.
        self._store, self._overwrite = store, overwrite
        self._kept: dict[str, Refusal] = {}
        self._listings: dict[str, set[str]] = {}
        self._entries: dict[str, Entry | None] = {"": Entry("folder")}
        self._steps: dict[str, Change] = {}
        histories: dict[str, list[Change]] = defaultdict(list)
        for checkpoint in checkpoints:
            for change in store.changes(checkpoint):
                histories[change.path].append(change)
        self._unmatched = [each for each in overwrite if not any(_names(each, path) for path in histories)]
        for path, history in histories.items():
            wanted = self._taken_back(path, history)
            if isinstance(wanted, str):
                self._kept[path] = wanted
            elif wanted != self._now(path):
                self._steps[path] = Change(path, self._now(path), wanted)
        self._spare_databases()
        self._spare_filled_folders()
        self._require_folders()
        self.steps = sorted(self._steps.values())

    def preview(self) -> Preview:
        steps = []
        for path, now, wanted in self.steps:
            kind = cast(Literal["file", "link", "folder"], cast(Entry, wanted or now).kind)
            if wanted is None:
                steps.append(UndoStep(shown(path), "remove", kind))
            else:
                steps.append(
                    UndoStep(shown(path), "merge" if wanted.digest in self.merged else "restore", kind)
                )
        kept = [Kept(shown(path), why) for path, why in sorted(self._kept.items())]
        return Preview(steps, kept, sha256(ascii(self.steps).encode()).hexdigest()[:10], self._unmatched)

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = set(os.listdir(self._store.full_path(folder)))
            except FileNotFoundError:
                self._listings[folder] = set()
        return self._listings[folder]

    def _now(self, path: str) -> Entry | None:
        """What is at a path now. Nothing is behind a link, or under a name that differs in case."""
        if path not in self._entries:
            folder, _slash, name = path.rpartition("/")
            try:
                exists = is_folder(self._now(folder)) and name in self._listing(folder)
                self._entries[path] = read_entry(self._store.full_path(path))[0] if exists else None
            except PermissionError:
                self._entries[path] = Entry("unreadable")
        return self._entries[path]

    def _taken_back(self, path: str, history: list[Change]) -> Entry | Refusal | None:
        """What a path should hold once its changes, which come newest first, are taken back."""
        entry, original = self._now(path), history[-1].before
        if entry == original:
            return entry
        if not (all(change.covered for change in history) and Change(path, entry, None).covered):
            return "no_copy"
        for _path, before, after in history:
            if entry == after:
                entry = before
            elif entry != before:
                if merged := self._merge(path, before, after, entry):
                    entry = merged
                elif any(_names(each, path) for each in self._overwrite):
                    return original
                elif before is None and is_folder(after) and is_folder(entry):
                    entry = None  # Only the mode of a folder that the turn made has changed since.
                else:
                    return "changed_since"
        return entry

    def _merge(self, path: str, before: Entry | None, after: Entry | None, now: Entry | None) -> Entry | None:
        if not (before and after and now and before.kind == after.kind == now.kind == "file"):
            return None
        mode = before.mode if now.mode == after.mode else now.mode
        if now.digest == after.digest:
            return before._replace(mode=mode)
        if before.digest in (after.digest, now.digest):
            return now._replace(mode=mode)
        content = merge(self._store.content(after), self._store.content(before), self._content(path, now))
        if content is None:
            return None
        self.merged[digest_of(content)] = content
        return Entry("file", mode, digest_of(content))

    def _content(self, path: str, entry: Entry) -> bytes:
        if entry.digest in self.merged:
            return self.merged[entry.digest]
        if entry != self._now(path):
            return self._store.content(entry)
        found, content = read_entry(self._store.full_path(path))
        if found != entry:
            raise CannotCheckpoint("failed", f"{shown(path)} is being written to")
        return content

    def _keep(self, path: str, why: Refusal) -> None:
        if self._steps.pop(path, None):
            self._kept[path] = why

    def _spare_databases(self) -> None:
        """A SQLite database and its journals go back together or not at all, and never while in use."""
        for database in {database_of(path) for path in self._steps}:
            journals = [database + ending for ending in SIDECARS]
            in_use = (
                any(map(self._now, journals))
                and self._now(database) is not None
                and read_entry(self._store.full_path(database))[1].startswith(_SQLITE_HEADER)
            )
            if in_use or any(path in self._kept for path in (database, *journals)):
                for path in (database, *journals):
                    self._keep(path, "database")

    def _spare_filled_folders(self) -> None:
        for path, now, wanted in sorted(self._steps.values(), reverse=True):
            if is_folder(now) and not is_folder(wanted):
                inside = (self._steps.get(f"{path}/{name}") for name in self._listing(path))
                if not all(step and step.after is None for step in inside):
                    self._keep(path, "not_empty")

    def _require_folders(self) -> None:
        for path, _now, wanted in sorted(self._steps.values()):
            folder = parent_of(path)
            if wanted and not is_folder(
                self._steps[folder].after if folder in self._steps else self._now(folder)
            ):
                self._keep(path, "no_folder")


def _names(named: str, path: str) -> bool:
    """Whether a human who names one path means this one: it, a folder above it, or its database."""
    return any(is_within(shown(each), named) for each in (path, database_of(path)))
