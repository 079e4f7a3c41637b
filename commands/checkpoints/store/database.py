"""One project's store: a SQLite file of compressed contents, and of the paths that had them.

`entries` holds the project's tree at each version that an open checkpoint still needs, as rows that are
valid from version `since` to just before `until`. Once a turn is over, its checkpoint keeps only the paths
that changed, in `changes`.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import zstandard

from commands.checkpoints.store.entries import CannotCheckpoint, Change, Entry, digest_of

LOCK_SECONDS = 300

_SCHEMA = """
BEGIN;
CREATE TABLE tree (project BLOB NOT NULL, version INTEGER NOT NULL, stamp BLOB, time INTEGER NOT NULL);
CREATE TABLE blobs (digest BLOB NOT NULL UNIQUE, packed BLOB NOT NULL);
CREATE TABLE entries (
    path BLOB, since INTEGER, until INTEGER, kind TEXT, mode INTEGER, digest BLOB, signature BLOB,
    PRIMARY KEY (path, since)
) WITHOUT ROWID;
CREATE INDEX entries_since ON entries (since);
CREATE INDEX entries_until ON entries (until) WHERE until IS NOT NULL;
CREATE TABLE checkpoints (
    id TEXT PRIMARY KEY, session TEXT NOT NULL, time INTEGER NOT NULL, is_undo INTEGER NOT NULL DEFAULT 0,
    version INTEGER, start BLOB, -- While the turn runs.
    result BLOB -- Once the turn or the undo is over.
);
CREATE TABLE changes (
    checkpoint TEXT REFERENCES checkpoints ON DELETE CASCADE, path BLOB,
    kind_before TEXT, mode_before INTEGER, digest_before BLOB,
    kind_after TEXT, mode_after INTEGER, digest_after BLOB,
    PRIMARY KEY (checkpoint, path)
) WITHOUT ROWID;
CREATE TABLE erased (path BLOB PRIMARY KEY);
PRAGMA user_version = 1;
"""
# Packing is a third of a first checkpoint. Passing over short matches speeds it up, and costs little room.
_PACKING = zstandard.ZstdCompressionParameters.from_level(1, min_match=7)
_NO_ENTRY = (None, None, None)


class Place(NamedTuple):
    """Where a store is."""

    folder: Path  # The folder of all stores, in wakeledger's home.
    name: str

    @classmethod
    def of(cls, folder: Path, project: str) -> "Place":
        return cls(folder, sha256(os.fsencode(project)).hexdigest()[:16])

    @property
    def file(self) -> Path:
        return self.folder / f"{self.name}.db"

    @property
    def displaced(self) -> Path:
        """The files that undos replaced. A program that had one open may still be writing to it."""
        return self.folder / f"{self.name}.displaced"


class Store:
    def __init__(self, place: Place, connection: sqlite3.Connection) -> None:
        self.place = place
        self.run = connection.execute
        self.run_many = connection.executemany
        self.removed = False
        self.project = os.fsdecode(self.value("SELECT project FROM tree"))
        self._pack = zstandard.ZstdCompressor(compression_params=_PACKING).compress

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of a query's first row, or None."""
        return next(self.run(query, parameters), (None,))[0]

    def full_path(self, path: str) -> str:
        return f"{self.project}/{path}"

    def keep(self, digest: bytes, content: bytes) -> None:
        if not self.value("SELECT 1 FROM blobs WHERE digest = ?", digest):
            self.run("INSERT INTO blobs VALUES (?, ?)", (digest, self._pack(content)))

    def content(self, entry: Entry | None) -> bytes:
        if entry is None or entry.kind not in ("file", "link"):
            return b""
        packed = self.value("SELECT packed FROM blobs WHERE digest = ?", entry.digest)
        if packed is None or digest_of(content := zstandard.decompress(packed)) != entry.digest:
            raise CannotCheckpoint("failed", f"a copy in {self.place.file} is damaged")
        return content

    def result(self, checkpoint: str) -> bytes | None:
        """What was recorded when the checkpoint's turn or undo ended, if it has."""
        row = self.run("SELECT result FROM checkpoints WHERE id = ?", (checkpoint,)).fetchone()
        if row is None:
            raise CannotCheckpoint("gone")
        return row[0] and zstandard.decompress(row[0])

    def save_result(self, checkpoint: str, result: bytes) -> None:
        self.run(
            "UPDATE checkpoints SET version = NULL, start = NULL, result = ? WHERE id = ?",
            (self._pack(result), checkpoint),
        )

    def changes(self, checkpoint: str) -> list[Change]:
        self.result(checkpoint)
        rows = self.run("SELECT * FROM changes WHERE checkpoint = ? ORDER BY path", (checkpoint,))
        return [Change(os.fsdecode(row[1]), _entry(row[2:5]), _entry(row[5:])) for row in rows]

    def save_changes(self, checkpoint: str, changes: Iterable[Change]) -> None:
        self.run("DELETE FROM changes WHERE checkpoint = ?", (checkpoint,))
        self.run_many(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (checkpoint, os.fsencode(path), *(before or _NO_ENTRY), *(after or _NO_ENTRY))
                for path, before, after in changes
            ),
        )

    def entry_at(self, path: str, version: int) -> Entry | None:
        query = (
            "SELECT kind, mode, digest FROM entries WHERE path = ? AND since <= ? AND ifnull(until > ?, 1)"
        )
        return _entry(self.run(query, (os.fsencode(path), version, version)).fetchone() or _NO_ENTRY)

    def paths_touched_since(self, version: int) -> list[str]:
        query = "SELECT path FROM entries WHERE since > ? UNION ALL SELECT path FROM entries WHERE until > ?"
        return sorted({os.fsdecode(path) for (path,) in self.run(query, (version, version))})

    def erased_paths(self) -> set[str]:
        return {os.fsdecode(path) for (path,) in self.run("SELECT path FROM erased")}

    def drop_checkpoints(self, ids: Iterable[str]) -> None:
        for id in ids:
            self.run("DELETE FROM checkpoints WHERE id = ?", (id,))
            if (displaced := self.place.displaced / id).exists():
                shutil.rmtree(displaced)

    def remove(self) -> None:
        """Have the store's file deleted when this piece of work is done."""
        self.removed = True

    def restamp(self) -> None:
        """Mark `entries` as changed, so that no worker trusts the copy that it has in memory."""
        self.run("UPDATE tree SET stamp = randomblob(16)")


@contextmanager
def opened(place: Place, project: str | None = None) -> Iterator[Store]:
    """Open a store for one piece of work, which is one transaction. With `project`, make it if need be.

    The lock is the operating system's, so a killed process leaves none behind.
    """
    if project is None and not place.file.exists():
        raise CannotCheckpoint("gone")
    try:
        place.folder.mkdir(mode=0o700, exist_ok=True)
        with filelock.FileLock(place.file.with_suffix(".lock"), LOCK_SECONDS, mode=0o600):
            os.close(os.open(place.file, os.O_CREAT | os.O_RDWR, 0o600))
            with closing(sqlite3.connect(place.file)) as connection:
                _prepare(connection, project)
                yield (store := Store(place, connection))
                connection.commit()
            if store.removed:
                place.file.unlink()
    except (OSError, sqlite3.Error, zstandard.ZstdError) as error:
        full = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        raise CannotCheckpoint("low_disk" if full else "failed", f"{place.file}: {error}") from error


def places_in(folder: Path) -> list[Place]:
    return [Place(folder, file.stem) for file in sorted(folder.glob("*.db"))]


def _prepare(connection: sqlite3.Connection, project: str | None) -> None:
    # With a rollback journal and these settings, deleted contents are overwritten and the file shrinks.
    connection.executescript(
        "PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA cache_size = -16000;"
    )
    if connection.execute("PRAGMA user_version").fetchone() == (0,):
        connection.executescript(f"PRAGMA page_size = 32768; PRAGMA auto_vacuum = FULL; {_SCHEMA}")
        connection.execute("INSERT INTO tree VALUES (x'', 0, randomblob(16), 0)")
        connection.commit()
    if project:
        connection.execute("UPDATE tree SET project = ?1 WHERE project != ?1", (os.fsencode(project),))
        connection.commit()


def _entry(columns: tuple[Any, ...]) -> Entry | None:
    return Entry(*columns) if columns[0] else None
