"""Removing copies: those that are too old or too many, and those that a human erases."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from commands.checkpoints.store.database import Place, Store, opened, places_in
from commands.checkpoints.store.entries import CannotCheckpoint
from eventstore.events.base import DAY

# The latest undo, and the day that ends with the latest turn that changed something, are never too old.
_EXPENDABLE = """
WITH useful AS (SELECT rowid AS number, * FROM checkpoints WHERE id IN (SELECT checkpoint FROM changes))
SELECT time, id FROM checkpoints WHERE time < :now - :day
AND id IS NOT (SELECT id FROM useful WHERE is_undo ORDER BY number DESC LIMIT 1)
AND id NOT IN (SELECT id FROM useful WHERE time > (SELECT max(time) FROM useful WHERE NOT is_undo) - :day)
"""
_AT_OR_UNDER = "(path = :path OR substr(path, 1, length(:folder)) = :folder)"
_WHOLE_TREE = ""  # Stands, among the ids of checkpoints, for the copy of the project as it last was.


class Usage(NamedTuple):
    projects: int
    bytes: int


def usage(folder: Path) -> Usage:
    size = 0
    for inside, _folders, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # A journal comes and goes.
                size += os.lstat(f"{inside}/{name}").st_size
    return Usage(len(places_in(folder)), size)


def prune(folder: Path, now: int, max_age: int, max_bytes: int) -> None:
    """Drop what is older than `max_age`, and then the oldest, a day at a time, until the stores fit."""
    expendable: list[tuple[int, str, Place]] = []
    failures: list[CannotCheckpoint] = []
    for place in places_in(folder):
        try:
            with _tidied(place) as store:
                found = store.run(_EXPENDABLE, {"now": now, "day": DAY}).fetchall()
                if (scanned := store.value("SELECT time FROM tree")) < now - DAY:
                    found.append((scanned, _WHOLE_TREE))
                _drop(store, [id for time, id in found if time < now - max_age])
                expendable += [(time, id, place) for time, id in found if time >= now - max_age]
        except CannotCheckpoint as error:
            failures.append(error)  # One damaged store must not let the others grow.
    for day in sorted({time // DAY for time, _id, _place in expendable}):
        if usage(folder).bytes <= max_bytes:
            break
        of_day = [(id, place) for time, id, place in expendable if time // DAY == day]
        for place in {place for _id, place in of_day}:
            with _tidied(place) as store:
                _drop(store, [id for id, where in of_day if where == place])
    if failures:
        raise failures[0]


def erase_checkpoints(folder: Path, session: str | None, until: int | None) -> int:
    """Erase the checkpoints of a session, those up to a time, or those that are both. Returns how many."""
    count = 0
    for place in places_in(folder):
        with _tidied(place) as store:
            query = "SELECT id FROM checkpoints WHERE ifnull(session = ?, 1) AND ifnull(time <= ?, 1)"
            ids = [id for (id,) in store.run(query, (session, until))]
            whole_tree = bool(ids) if session else store.value("SELECT time <= ? FROM tree", until)
            _drop(store, [*ids, _WHOLE_TREE] if whole_tree else ids)
            count += len(ids)
    return count


def erase_path(folder: Path, erased: Path) -> int:
    """Erase every copy of a file or folder, and make no more. Returns how many paths had one.

    Of a whole project, all copies are erased, and the next turn that writes copies it anew.
    """
    count = 0
    for place in places_in(folder):
        with _tidied(place) as store:
            if Path(store.project).is_relative_to(erased):
                count += _count_paths(store, "1", {})
                _drop(store, [*(id for (id,) in store.run("SELECT id FROM checkpoints")), _WHOLE_TREE])
            elif erased.is_relative_to(store.project):
                count += _erase_within(store, os.fsencode(erased.relative_to(store.project).as_posix()))
    return count


def _erase_within(store: Store, path: bytes) -> int:
    names = {"path": path, "folder": path + b"/"}
    count = _count_paths(store, _AT_OR_UNDER, names)
    store.run("INSERT OR IGNORE INTO erased VALUES (:path)", names)
    store.run(
        f"UPDATE entries SET kind = 'erased', digest = x'', signature = NULL WHERE {_AT_OR_UNDER}", names
    )
    store.run(
        "UPDATE changes SET kind_before = 'erased', mode_before = 0, digest_before = x'', "
        f"kind_after = 'erased', mode_after = 0, digest_after = x'' WHERE {_AT_OR_UNDER}",
        names,
    )
    store.restamp()
    if store.place.displaced.exists():
        shutil.rmtree(store.place.displaced)
    return count


def _count_paths(store: Store, condition: str, names: dict[str, bytes]) -> int:
    copied = """SELECT path FROM entries WHERE kind IN ('file', 'link') UNION SELECT path FROM changes
        WHERE kind_before IN ('file', 'link') OR kind_after IN ('file', 'link')"""
    return int(store.run(f"SELECT count(*) FROM ({copied}) WHERE {condition}", names).fetchone()[0])


def _drop(store: Store, ids: list[str]) -> None:
    store.drop_checkpoints(id for id in ids if id != _WHOLE_TREE)
    if _WHOLE_TREE in ids and not store.value("SELECT 1 FROM checkpoints WHERE version IS NOT NULL"):
        store.run("DELETE FROM entries")
        store.restamp()


@contextmanager
def _tidied(place: Place) -> Iterator[Store]:
    """Open a store, and afterwards delete the versions and contents that nothing needs any more."""
    with opened(place) as store:
        yield store
        store.run(
            """DELETE FROM entries WHERE until IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE since <= version AND version < until)"""
        )
        store.run(
            """DELETE FROM blobs WHERE digest NOT IN (
                SELECT digest FROM entries
                UNION SELECT ifnull(digest_before, x'') FROM changes
                UNION SELECT ifnull(digest_after, x'') FROM changes
            )"""
        )
        tables = ("entries", "checkpoints", "erased")
        if not any(store.value(f"SELECT 1 FROM {table}") for table in tables):
            store.remove()
