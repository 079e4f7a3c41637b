"""Undo on random trees and random edits."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from commands.checkpoints.store.entries import shown
from commands.checkpoints.store.lines import edits, merge
from tests.support.programs import require
from tests.support.projects import Project, numbered_lines

NAMES = ["a", "A", "a.b", "d", ".env", ".gitignore", "new\nline", "文件", os.fsdecode(b"\xff")]
paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"d/\n", b"*\n", b"\n", b"c"]), max_size=8).map(b"".join)
operations = st.lists(
    st.one_of(
        st.tuples(st.just("write"), paths, texts | st.binary(max_size=8)),
        st.tuples(st.just("link"), paths, st.sampled_from(["a", "d", "nowhere", "."])),
        st.tuples(st.just("folder"), paths, st.none()),
        st.tuples(st.just("remove"), st.integers(0, 50), st.none()),
        st.tuples(st.just("append"), st.integers(0, 50), texts),
        st.tuples(st.just("chmod"), st.integers(0, 50), st.sampled_from([0o700, 0o750, 0o755])),
        st.tuples(st.just("move"), st.integers(0, 50), paths),
    ),
    max_size=8,
)
few = settings(max_examples=60, deadline=None)


@contextmanager
def fresh_project():
    with tempfile.TemporaryDirectory() as root:
        yield Project(Path(root))


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_room(project, name):
    """Clear a path, and turn whatever stands on the way to it into folders."""
    for folder in reversed(Path(name).parents[:-1]):
        if (project / folder).is_symlink() or not (project / folder).is_dir():
            remove(project / folder)
            (project / folder).mkdir()
    remove(project / name)
    return project / name


def apply(project, steps):
    for verb, target, value in steps:
        if verb == "write":
            make_room(project, target).write_bytes(value)
        elif verb == "link":
            make_room(project, target).symlink_to(value)
        elif verb == "folder":
            make_room(project, target).mkdir()
        elif existing := sorted(project.tree()):
            path = project / existing[target % len(existing)]
            if verb == "remove":
                remove(path)
            elif verb == "move":
                destination = make_room(project, value)
                with suppress(OSError):  # Making room removed the source, or it would go inside itself.
                    path.rename(destination)
            elif verb == "chmod" and not path.is_symlink():
                path.chmod(value)
            elif verb == "append" and not path.is_symlink() and path.is_file():
                path.write_bytes(path.read_bytes() + value)


@few
@given(operations, st.lists(operations, min_size=1, max_size=3))
def test_undo_gives_back_the_exact_tree_and_undoing_that_gives_back_the_later_one(start, turns):
    with fresh_project() as project:
        apply(project, start)
        before, ids = project.tree(), []
        for steps in turns:
            with project.turn() as id:
                apply(project, steps)
                after = project.tree()
            ids.insert(0, id)
        assert project.tree() == after

        assert project.undo(*ids) == {}
        assert project.tree() == before
        assert project.undo() == {}
        assert project.tree() == after


@few
@given(operations, operations, operations)
def test_what_a_human_did_afterwards_is_never_lost(start, agents, humans):
    with fresh_project() as project:
        apply(project, start)
        with project.turn() as turn:
            apply(project, agents)
        after = project.tree()
        apply(project, humans)
        edited = project.tree()

        merged = {step.path for step in project.prepare_undo(turn).steps if step.action == "merge"}
        project.undo(turn)

        undone = project.tree()
        for path in after.keys() | edited.keys():
            was, made = (tree.get(path, (0, "absent"))[1] for tree in (after, edited))
            if made != was and shown(path) not in merged:
                assert undone.get(path, (0, "absent"))[1] == made, path
        assert project.undo() == {}
        assert project.tree() == edited


@few
@given(
    st.sets(st.integers(1, 30), min_size=1, max_size=4), st.sets(st.integers(1, 30), min_size=1, max_size=4)
)
def test_a_humans_lines_stay_whether_the_file_is_merged_or_refused(agents, humans):
    by_agent = {f"line{n}": f"agent {n}" for n in agents}
    by_human = {f"line{n}": f"human {n}" for n in humans}
    with fresh_project() as project:
        project.write({"f": numbered_lines(30)})
        with project.turn():
            project.write({"f": numbered_lines(30, **by_agent)})
        project.write({"f": (edited := numbered_lines(30, **by_agent | by_human))})

        kept = project.undo()

        if any(abs(one - other) <= 1 for one in agents for other in humans):
            assert (kept, (project / "f").read_text()) == ({"f": "changed_since"}, edited)
        else:
            assert (kept, (project / "f").read_text()) == ({}, numbered_lines(30, **by_human))


@given(texts, texts)
def test_edits_turn_one_text_into_the_other_and_merging_with_no_change_is_the_identity(old, new):
    lines = old.splitlines(keepends=True)
    for edit in reversed(edits(lines[:], new.splitlines(keepends=True))):
        lines[edit.start : edit.end] = edit.lines

    assert b"".join(lines) == merge(old, new, old) == merge(old, old, new) == merge(old, new, new) == new


@settings(max_examples=25, deadline=None)
@given(*[st.lists(st.sampled_from("abcdefgh"), max_size=40).map("\n".join)] * 2)
def test_git_can_apply_the_patch(old, new):
    with fresh_project() as project:
        project.write({"f": old})
        with project.turn():
            project.write({"f": new})

        if old != new:
            command = [require("git"), "apply", "--reverse", "-"]
            subprocess.run(command, cwd=project.path, input=project.patch(), text=True, check=True)
        assert (project / "f").read_text() == old
