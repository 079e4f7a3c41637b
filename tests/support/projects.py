"""A project folder with its store of checkpoints, used directly and without a service."""

import os
import stat
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

from commands.checkpoints.store import comparing, restoring, taking
from commands.checkpoints.store.database import Place
from commands.checkpoints.store.entries import CannotCheckpoint
from tests.support.programs import require


def tree_of(folder):
    """Everything under a folder: each file's mode and bytes, each link's target, and each folder's mode."""
    found = {}
    for inside, folders, files in os.walk(folder):
        for name in folders + files:
            path = Path(inside, name)
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                content = os.readlink(path)  # noqa: PTH115 - `Path` would tidy the target
            elif stat.S_ISREG(mode):
                content = path.read_bytes()
            else:
                content = None
            found[os.path.relpath(path, folder)] = (mode, content)
    return found


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def numbered_lines(count, **replaced):
    """`count` lines of text. `line3="x"` puts x in place of the third."""
    return "".join(f"{replaced.get(f'line{n}', f'line {n}')}\n" for n in range(1, count + 1))


def git(folder, *arguments):
    identity = ("-c", "user.name=Tester", "-c", "user.email=tester@example.invalid")
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = [require("git"), "-C", folder, *identity, "-c", "init.defaultBranch=main", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout.strip()


def commit_all(folder, subject="Start"):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "-m", subject)
    return git(folder, "rev-parse", "HEAD")


class Project:
    def __init__(self, root, name="project", home=None):
        self.path = root.resolve() / name
        self.path.mkdir(exist_ok=True)
        home = home or root / "home"
        home.mkdir(exist_ok=True)
        self.place = Place.of(home / "checkpoints", str(self.path))
        self.now, self.session, self.max_bytes = 0, "chat", 10**9
        self.last = self.comparison = None  # The id of the last turn or undo, and what that turn changed.
        self._ids = count(1)

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        write(self.path, files)

    def tree(self):
        return tree_of(self.path)

    def request(self):
        return taking.Request(self.place, self.session, self.now, self.max_bytes)

    def begin(self, id):
        taking.begin(self.request(), str(self.path), id)

    @contextmanager
    def turn(self):
        id = f"t{next(self._ids)}"
        self.begin(id)
        yield id
        self.last, self.comparison = id, taking.finish(self.request(), id)

    def changed(self):
        return {file.path: file.how for file in self.comparison.details.files}

    def uncovered(self):
        return {each.path: (each.how, each.why) for each in self.comparison.details.uncovered}

    def patch(self):
        return comparing.patch(self.place, self.last)[0]

    def prepare_undo(self, *ids, overwrite=()):
        ids = ids or [self.last]
        preview = restoring.preview(self.place, ids, overwrite)
        self.last = f"u{next(self._ids)}"
        assert restoring.prepare(self.place, ids, overwrite, preview.token, self.last, self.session, self.now)
        return preview

    def undo(self, *ids, overwrite=()):
        """Undo these turns, given newest first, or else the last. Returns why each kept path was kept."""
        preview = self.prepare_undo(*ids, overwrite=overwrite)
        outcome = restoring.carry_out(self.place, self.last)
        return {each.path: each.why for each in (*preview.kept, *outcome.failed)}


def refusal(work, *arguments):
    with pytest.raises(CannotCheckpoint) as caught:
        work(*arguments)
    return caught.value.reason


def stored_bytes(project):
    return b"".join(file.read_bytes() for file in project.place.folder.rglob("*") if file.is_file())
