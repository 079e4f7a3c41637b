"""Carrying out an undo, so that a crash at any point loses nothing.

`prepare` saves the steps and every content that they need or replace. `carry_out` can then be repeated until
it finishes: each step looks at what is there, and gives its temporary files names that it can find again.
"""

import errno
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from commands.checkpoints.store.comparing import describe
from commands.checkpoints.store.database import Place, Store, opened
from commands.checkpoints.store.entries import CannotCheckpoint, Change, Entry, is_folder, read_entry, shown
from commands.checkpoints.store.planning import Plan, Preview
from projections.views.checkpoints.shapes import Comparison, Kept

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EINVAL, errno.ENOSYS)


class Outcome(Comparison, frozen=True):
    failed: list[Kept]


class _ChangedMeanwhile(Exception):
    pass


def project_of(place: Place) -> str:
    with opened(place) as store:
        return store.project


def preview(place: Place, checkpoints: Sequence[str], overwrite: Collection[str]) -> Preview:
    with opened(place) as store:
        return Plan(store, checkpoints, overwrite).preview()


def prepare(
    place: Place,
    checkpoints: Sequence[str],
    overwrite: Collection[str],
    token: str,
    id: str,
    session: str,
    now: int,
) -> Preview | None:
    """Save an undo under `id`, without touching the project. None if it is not the one that `token` names."""
    with opened(place) as store:
        plan = Plan(store, checkpoints, overwrite)
        if (previewed := plan.preview()).token != token:
            return None
        for path, entry, wanted in plan.steps:
            if entry and entry.kind != "folder":
                found, content = read_entry(store.full_path(path))
                if found != entry:
                    return None
                store.keep(entry.digest, content)
            if wanted and wanted.digest in plan.merged:
                store.keep(wanted.digest, plan.merged[wanted.digest])
        store.run(
            "INSERT INTO checkpoints (id, session, time, is_undo) VALUES (?, ?, ?, 1)", (id, session, now)
        )
        store.save_changes(id, plan.steps)
        return previewed


def carry_out(place: Place, id: str) -> Outcome:
    with opened(place) as store:
        if saved := store.result(id):
            return msgspec.json.decode(saved, type=Outcome)
        done, failed = _Undo(store, id).run()
        comparison = describe(store, done)
        outcome = Outcome(comparison.project, comparison.counts, comparison.details, failed)
        store.save_changes(id, done)
        store.save_result(id, msgspec.json.encode(outcome))
        return outcome


class _Undo:
    def __init__(self, store: Store, id: str) -> None:
        self._store, self._id = store, id
        self._steps = [step for step in store.changes(id) if step.covered]
        self._numbers = {step.path: number for number, step in enumerate(self._steps)}
        self._failed: dict[str, Kept] = {}
        self._emptied: set[str] = set()

    def run(self) -> tuple[list[Change], list[Kept]]:
        """Do every step that can be done. Returns what changed, and the paths that failed."""
        Path(self._store.project).mkdir(parents=True, exist_ok=True)
        outermost_first, innermost_first = self._steps, self._steps[::-1]
        for steps, stage in (
            (outermost_first, self._open_folder),
            (innermost_first, self._clear),
            (outermost_first, self._fill),
            (innermost_first, self._set_folder_mode),
        ):
            for step in steps:
                if step.path not in self._failed:
                    with self._noting_failure(step.path):
                        stage(step, Path(self._store.full_path(step.path)))
        done = [step for step in self._steps if step.path not in self._failed]
        half_done = (step for step in self._steps if step.path in self._emptied & self._failed.keys())
        return sorted([*done, *(step._replace(after=None) for step in half_done)]), sorted(
            self._failed.values(), key=lambda kept: kept.path
        )

    @contextmanager
    def _noting_failure(self, path: str) -> Iterator[None]:
        try:
            yield
        except (_ChangedMeanwhile, FileExistsError):
            self._failed[path] = Kept(shown(path), "changed_since")
        except OSError as error:
            if error.errno in _NO_ROOM:
                # The undo stays unfinished, and goes on from here once there is room.
                raise CannotCheckpoint("low_disk", str(error)) from error
            self._failed[path] = Kept(shown(path), "failed", error.strerror or str(error))

    def _open_folder(self, step: Change, path: Path) -> None:
        """Let us work inside a folder that the turn made read-only."""
        if (
            step.before
            and is_folder(step.before)
            and step.before.mode & 0o700 != 0o700
            and _is_real_folder(path)
        ):
            path.chmod(step.before.mode | 0o700)

    def _clear(self, step: Change, path: Path) -> None:
        """Remove what has to go before anything is made, since a file may take the place of a folder."""
        _path, old, new = step
        if old is None or (new and is_folder(old) == is_folder(new)) or not _is_real_folder(path.parent):
            return
        if is_folder(old):
            if _is_real_folder(path):
                path.rmdir()
        else:
            if not (new and _is_real_folder(path)):
                self._set_aside(step, path)
            self._retire(step, path)
        if new:
            self._emptied.add(step.path)

    def _fill(self, step: Change, path: Path) -> None:
        _path, old, new = step
        if new is None:
            return
        if not _is_real_folder(path.parent):
            raise _ChangedMeanwhile
        if is_folder(new):
            if not _is_real_folder(path):
                path.mkdir(mode=0o700)
            return
        draft, now = self._beside(step, path, "new"), read_entry(str(path))[0]
        try:
            if now == old and old and old._replace(mode=new.mode) == new:
                path.chmod(new.mode)
            elif now != new:
                self._write(draft, new)
                self._set_aside(step, path)
                _move_without_replacing(draft, path)
        except BaseException:
            self._put_back(step, path)
            raise
        finally:
            draft.unlink(missing_ok=True)
        self._retire(step, path)

    def _set_folder_mode(self, step: Change, path: Path) -> None:
        if step.after and is_folder(step.after) and _is_real_folder(path):
            path.chmod(step.after.mode)

    def _beside(self, step: Change, path: Path, ending: str) -> Path:
        return path.with_name(f".wakeledger-{self._id}-{self._numbers[step.path]}.{ending}")

    def _write(self, draft: Path, entry: Entry) -> None:
        draft.unlink(missing_ok=True)
        content = self._store.content(entry)
        if entry.kind == "link":
            os.symlink(os.fsdecode(content), draft)
            return
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(entry.mode)

    def _set_aside(self, step: Change, path: Path) -> None:
        """Move a file out of the way, provided that it is still the one that was saved."""
        aside = self._beside(step, path, "old")
        if not os.path.lexists(aside):
            if (now := read_entry(str(path))[0]) is None:
                return
            if now != step.before:
                raise _ChangedMeanwhile
            path.rename(aside)
        # Only now that the file has no name can nobody open it and write after this check.
        if read_entry(str(aside))[0] != step.before:
            self._put_back(step, path)
            raise _ChangedMeanwhile

    def _put_back(self, step: Change, path: Path) -> None:
        if os.path.lexists(aside := self._beside(step, path, "old")):
            try:
                _move_without_replacing(aside, path)
            except FileExistsError:
                self._retire(step, path)

    def _retire(self, step: Change, path: Path) -> None:
        """Move a replaced file out of the project. It is kept, since a program may still have it open."""
        if not os.path.lexists(aside := self._beside(step, path, "old")):
            return
        folder = self._store.place.displaced / self._id
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            aside.replace(folder / aside.name)
        except OSError:
            # The store is on another disk, or on a full one. Only a file whose content is saved may go.
            if read_entry(str(aside))[0] != step.before:
                raise
            aside.unlink()


def _is_real_folder(path: Path) -> bool:
    """Whether this is a folder with no link on the way to it, so that nothing is written elsewhere."""
    with suppress(OSError, RuntimeError):  # Such as a loop of links.
        return path.is_dir() and path.resolve() == path
    return False


def _move_without_replacing(source: Path, target: Path) -> None:
    if source.is_symlink():
        os.symlink(os.readlink(source), target)
    else:
        try:
            os.link(source, target)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS or os.path.lexists(target):
                raise
            source.rename(target)
    source.unlink(missing_ok=True)
