"""Taking the checkpoints before and after a turn. Each is one transaction, and only reads the project."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import zstandard

from commands.checkpoints.store import git
from commands.checkpoints.store.comparing import describe, saved_comparison
from commands.checkpoints.store.database import Place, Store, opened
from commands.checkpoints.store.entries import (
    MAX_FILE_BYTES,
    SIDECARS,
    CannotCheckpoint,
    Change,
    Entry,
    database_of,
    folders_above,
    read_entry,
)
from commands.checkpoints.store.walk import Scope, Seen, Signature, Walk, refuse_broad, signature_of
from projections.views.checkpoints.shapes import Comparison

SPARE_DISK_BYTES = 200_000_000  # Left free for the log and for the turn itself.
# Some disks keep times no finer than this, so a file as fresh as this can change again and look the same.
FRESH_NANOSECONDS = 2_000_000_000
MAX_TREES_IN_MEMORY = 2

_NOT_WORTH_TELLING = ("cache", "special", "own", "erased")

# What was last seen at each path. None stands for a file that must be read again.
Tree = dict[str, Seen | None]
_trees: dict[bytes, Tree] = {}  # By the stamp of the store that each was read from.


class Request(NamedTuple):
    """What every checkpoint is told."""

    place: Place
    session: str
    now: int
    max_bytes: int  # A checkpoint that would have to copy more is refused.


def begin(request: Request, project: str, checkpoint: str | None) -> None:
    """Take the checkpoint before a turn. With no id, only copy the files, so that the real one is quick."""
    refuse_broad(project, _own_home(request))
    with opened(request.place, project) as store:
        walk = _scan(store, request, None, SPARE_DISK_BYTES)
        if checkpoint:
            _open(store, request, checkpoint, walk.scope, git.read_refs(store.project, walk.repositories))


def finish(request: Request, checkpoint: str, carried: str | None = None) -> Comparison:
    """Take the checkpoint after a turn, and keep what changed. Repeating this gives the first answer.

    With `carried`, the project as it is now becomes a new checkpoint of that id.
    """
    with opened(request.place) as store:
        if saved := saved_comparison(store, checkpoint):
            return saved
        query = "SELECT version, start FROM checkpoints WHERE id = ?"
        version, start = store.run(query, (checkpoint,)).fetchone()
        fields, refs_before = json.loads(zstandard.decompress(start))
        scope = Scope(*fields)
        try:
            walk = _scan(store, request, scope, 0)
        except CannotCheckpoint:
            # However much the turn made, what it did to the folders that were there can still be undone.
            walk = _scan(store, request, scope, 0, new_folders=False)
        changes = list(_changes_since(store, version, set(scope.tracked)))
        refs = git.read_refs(store.project, walk.repositories)
        commits = list(git.new_commits(store.project, refs_before, refs))
        comparison = describe(store, changes, commits, list(git.ref_moves(refs_before, refs)))
        store.save_changes(checkpoint, changes)
        store.save_result(checkpoint, msgspec.json.encode(comparison))
        if carried:
            _open(store, request, carried, walk.scope, refs)
        return comparison


def _own_home(request: Request) -> str:
    return str(request.place.folder.parent.resolve())


def _open(store: Store, request: Request, id: str, scope: Scope, refs: dict[str, git.Refs]) -> None:
    store.run(
        "REPLACE INTO checkpoints (id, session, time, version, start) SELECT ?, ?, ?, version, ? FROM tree",
        (id, request.session, request.now, zstandard.compress(json.dumps([scope, refs]).encode(), 1)),
    )


def _scan(store: Store, request: Request, scope: Scope | None, spare: int, new_folders: bool = True) -> Walk:
    """Bring the store's tree up to date, as a new version."""
    fresh_from = time.time_ns() - FRESH_NANOSECONDS
    walk = Walk(store.project, _own_home(request), store.erased_paths(), scope, new_folders)
    known = _known_tree(store)
    last_seen = known.get
    stale = {path: seen for path, seen in walk.seen.items() if last_seen(path) != seen}
    sizes = (seen[1] for seen in stale.values() if not isinstance(seen, Entry))
    if (size := sum(each for each in sizes if each <= MAX_FILE_BYTES)) > request.max_bytes:
        raise CannotCheckpoint("too_large")
    if size and size + spare > shutil.disk_usage(store.place.folder).free:
        raise CannotCheckpoint("low_disk")

    version = store.value("SELECT version FROM tree") + 1
    tree: Tree = dict(walk.seen)
    for path in known.keys() - tree.keys():
        _put(store, version, path, None, None)
    databases = {database_of(path) for path in stale if path.endswith(SIDECARS)} & tree.keys()
    for path, seen in stale.items():
        entry: Entry | None
        signature = None
        if isinstance(seen, Entry):
            entry = seen
        else:
            entry, content = read_entry(store.full_path(path))
            if (
                databases
                and database_of(path) in databases
                and _is_being_written(store, walk, database_of(path))
            ):
                entry = Entry("busy")
            if entry and entry.kind in ("file", "link"):
                store.keep(entry.digest, content)
            settled = (
                Signature(*seen).changed < fresh_from and entry and entry.kind not in ("busy", "unreadable")
            )
            signature = tree[path] = seen if settled else None
        _put(store, version, path, entry, signature, is_new=path not in known)
    store.run("UPDATE tree SET version = ?, time = ?", (version, request.now))
    store.restamp()
    # If the transaction fails, the store never bears this stamp, and the tree is read from it again.
    _trees[store.value("SELECT stamp FROM tree")] = tree
    if len(_trees) > MAX_TREES_IN_MEMORY:
        del _trees[next(iter(_trees))]
    return walk


def _known_tree(store: Store) -> Tree:
    if (tree := _trees.pop(store.value("SELECT stamp FROM tree"), None)) is not None:
        return tree
    decode = msgspec.msgpack.Decoder(tuple[int, int, int, int, int]).decode
    rows = store.run("SELECT path, kind, mode, digest, signature FROM entries WHERE until IS NULL")
    return {
        os.fsdecode(path): decode(signature) if signature else Entry(kind, mode, digest)
        for path, kind, mode, digest, signature in rows
    }


def _put(
    store: Store, version: int, path: str, entry: Entry | None, signature: Seen | None, is_new: bool = False
) -> None:
    key, packed = os.fsencode(path), signature and msgspec.msgpack.encode(signature)
    if not is_new:
        if entry == store.entry_at(path, version):
            store.run("UPDATE entries SET signature = ? WHERE path = ? AND until IS NULL", (packed, key))
            return
        store.run("UPDATE entries SET until = ? WHERE path = ? AND until IS NULL", (version, key))
    if entry:
        store.run("INSERT INTO entries VALUES (?, ?, NULL, ?, ?, ?, ?)", (key, version, *entry, packed))


def _is_being_written(store: Store, walk: Walk, database: str) -> bool:
    """Whether a database or its journal changed since the walk, so that their copies would not match."""
    for path in walk.seen.keys() & {database, f"{database}-wal", f"{database}-journal"}:
        try:
            if signature_of(os.lstat(store.full_path(path))) != walk.seen[path]:
                return True
        except FileNotFoundError:
            return True
    return False


def _changes_since(store: Store, version: int, tracked: set[str]) -> Iterator[Change]:
    latest = store.value("SELECT version FROM tree")

    def unseen(path: str, at: int) -> bool:
        """A path inside a folder that was left out is not absent: nobody looked."""
        above = (store.entry_at(folder, at) for folder in folders_above(path))
        return path not in tracked and any(
            each and not each.covered and each.kind != "large" for each in above
        )

    for path in store.paths_touched_since(version):
        before, after = store.entry_at(path, version), store.entry_at(path, latest)
        if before == after or all(entry.kind in _NOT_WORTH_TELLING for entry in (before, after) if entry):
            continue
        if not ((before is None and unseen(path, version)) or (after is None and unseen(path, latest))):
            yield Change(path, before, after)
