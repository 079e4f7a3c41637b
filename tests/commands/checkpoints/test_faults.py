"""kill -9 and a full disk, at every point of a checkpoint and of an undo."""

import errno
import os
import shutil
import signal
import sqlite3
import sys
from functools import partial
from itertools import count

import pytest

from commands.checkpoints.store import restoring, taking
from commands.checkpoints.store.entries import CannotCheckpoint
from tests.support.projects import Project, numbered_lines

resource = pytest.importorskip("resource", reason="these tests fork, and limit the size of files")

# What Python reports to an audit hook just before it touches the disk.
NEED_SPACE = ("open", "os.rename", "os.link", "os.symlink", "os.mkdir")
ON_DISK = (*NEED_SPACE, "os.remove", "os.rmdir", "os.chmod")


def in_child(fault, work):
    """Do `work` in a process that has this fault. Returns whether the work ended without an error."""
    if (child := os.fork()) == 0:
        try:
            fault()
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def killed_at(point):
    """Die just before the disk is touched, or a statement runs in SQLite, for the `point`th time."""

    def fault():
        points, connect = count(), sqlite3.connect

        def step(*_):
            if next(points) == point:
                os.kill(os.getpid(), signal.SIGKILL)

        def traced(*arguments):
            connection = connect(*arguments)
            connection.execute("PRAGMA cache_size = 1")  # So that a transaction reaches the file unfinished.
            connection.set_trace_callback(lambda sql: sql.startswith(("SELECT", "PRAGMA")) or step())
            return connection

        sqlite3.connect = traced
        sys.addaudithook(lambda event, _arguments: event in ON_DISK and step())

    return fault


def files_limited_to(size):
    """The system itself refuses to write beyond this size, to SQLite too."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def start(project):
    project.write(
        {"edited": "old", "merged": numbered_lines(9), "removed": "old", "swap": "a file", "d/in": "1"}
    )
    (project / "link").symlink_to("edited")


def agent_works(project):
    for name in ("removed", "swap", "link"):
        (project / name).unlink()
    shutil.rmtree(project / "d")
    project.write({"edited": "new", "merged": numbered_lines(9, line1="agent"), "swap/in": "", "d": "a file"})
    (project / "link").symlink_to("merged")


def projects(tmp_path):
    for point in count():
        (tmp_path / str(point)).mkdir()
        project = Project(tmp_path / str(point))
        start(project)
        yield point, project


def ready_to_undo(project):
    """Play a turn and a human's later edit. Returns the tree as it is, and as an undo should leave it."""
    undone = project.tree()
    with project.turn():
        agent_works(project)
    project.write({"merged": numbered_lines(9, line1="agent", line9="human")})
    undone["merged"] = (undone["merged"][0], numbered_lines(9, line9="human").encode())
    return project.tree(), undone


def test_a_checkpoint_that_is_killed_at_any_point_is_simply_taken_again(tmp_path):
    for point, project in projects(tmp_path):
        before, request = project.tree(), project.request()

        began = in_child(killed_at(point), partial(project.begin, "t"))
        assert project.tree() == before
        project.begin("t")
        agent_works(project)
        finished = in_child(killed_at(point), partial(taking.finish, request, "t"))
        taking.finish(request, "t")

        assert project.undo("t") == {}
        assert project.tree() == before
        if began and finished:
            break
    assert point > 30


def test_an_undo_that_is_killed_at_any_point_is_finished_by_the_next_try(tmp_path):
    for point, project in projects(tmp_path):
        later, undone = ready_to_undo(project)

        def undo(project=project):
            project.undo("t1")

        survived = in_child(killed_at(point), undo)
        try:
            assert restoring.carry_out(project.place, "u2").failed == []
        except CannotCheckpoint as error:
            assert (error.reason, project.tree()) == ("gone", later), "it died before it had begun"
            continue

        assert project.tree() == undone, point
        preview = restoring.preview(project.place, ["u2"], ())
        restoring.prepare(project.place, ["u2"], (), preview.token, "redo", "chat", 0)
        restoring.carry_out(project.place, "redo")
        assert project.tree() == later, point
        if survived:
            break
    assert point > 60


def test_a_disk_that_fills_at_any_point_of_an_undo_loses_nothing(tmp_path):
    for point, project in projects(tmp_path):
        _later, undone = ready_to_undo(project)
        project.prepare_undo("t1")

        def fill_disk(point=point):
            points = count()

            def hook(event, arguments):
                reads = event == "open" and not arguments[2] & os.O_CREAT
                if event in NEED_SPACE and not reads and next(points) >= point:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

            sys.addaudithook(hook)

        def undo(project=project):
            assert restoring.carry_out(project.place, project.last).failed == []

        had_room = in_child(fill_disk, undo)

        assert restoring.carry_out(project.place, project.last).failed == []
        assert project.tree() == undone, point
        if had_room:
            break
    assert point > 10


@pytest.mark.parametrize("room", [0, 100_000, 1_000_000, 2_500_000])
def test_a_store_that_cannot_grow_refuses_and_works_again_when_it_can(project, room):
    project.write({"big": os.urandom(3_000_000)})
    before, request = project.tree(), project.request()

    assert not in_child(files_limited_to(room), lambda: project.begin("t"))
    project.begin("t")
    project.write({"big": os.urandom(3_000_000)})
    after = project.tree()
    assert not in_child(files_limited_to(room), lambda: taking.finish(request, "t"))
    taking.finish(request, "t")
    project.prepare_undo("t")
    in_child(files_limited_to(room), lambda: restoring.carry_out(project.place, project.last))
    assert project.tree() == after

    restoring.carry_out(project.place, project.last)
    assert project.tree() == before
