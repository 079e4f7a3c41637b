"""Erasing and pruning checkpoints."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from commands.checkpoints.store import restoring, retention
from commands.checkpoints.store.entries import CannotCheckpoint
from eventstore.events.base import DAY
from tests.support.projects import Project, refusal, stored_bytes


def test_erasing_a_path_removes_every_copy_and_makes_no_more(project):
    secrets = [os.urandom(24) for _ in range(3)]
    project.write({".env": secrets[0], ".env.example": "1"})
    with project.turn() as turn:
        project.write({".env": secrets[1], ".env.example": "2"})
    project.undo()
    project.undo()
    assert all(secret in stored_bytes(project) for secret in secrets[:2])

    assert retention.erase_path(project.place.folder, project / ".env") == 1
    with project.turn():
        project.write({".env": secrets[2]})

    assert not any(secret in stored_bytes(project) for secret in secrets)
    assert project.undo(turn) == {".env": "no_copy"}
    assert (project / ".env.example").read_text() == "1"


def test_erasing_a_session_leaves_other_sessions_turns(project):
    secret = os.urandom(24)
    with project.turn() as kept:
        project.write({"a": "1"})
    project.session = "private"
    with project.turn() as erased:
        project.write({"diary": secret})

    assert retention.erase_checkpoints(project.place.folder, "private", None) == 1
    assert secret not in stored_bytes(project)
    assert refusal(restoring.preview, project.place, [erased], ()) == "gone"
    assert project.undo(kept) == {}
    retention.erase_path(project.place.folder, project.path)
    assert not project.place.file.exists()


@pytest.mark.parametrize(
    ("today", "max_bytes", "kept"),
    [(20, 10**9, [10, 19, 20]), (20, 4_000_000, [19, 20]), (20, 1, [19, 20]), (400, 1, [19, 20])],
)
def test_the_oldest_go_first_but_never_the_latest_night(project, today, max_bytes, kept):
    turns = {}
    for day in (1, 10, 19, 20):
        project.now = day * DAY - (day == 20)
        with project.turn() as turns[day]:
            project.write({"f": os.urandom(1_000_000)})

    retention.prune(project.place.folder, today * DAY, 14 * DAY, max_bytes)

    with closing(sqlite3.connect(project.place.file)) as store:
        assert [id for (id,) in store.execute("SELECT id FROM checkpoints ORDER BY time")] == [
            turns[d] for d in kept
        ]
    assert project.undo(*(turns[day] for day in reversed(kept))) == {}
    assert project.place.file.stat().st_size < (len(kept) + 2.5) * 1_000_000


def test_a_damaged_store_is_named_and_keeps_no_other_from_being_pruned(tmp_path):
    damaged, sound = Project(tmp_path, "damaged"), Project(tmp_path, "sound")
    for project in (damaged, sound):
        with project.turn():
            pass
    damaged.place.file.write_bytes(b"not a database" * 100)

    with pytest.raises(CannotCheckpoint, match=damaged.place.name):
        retention.prune(sound.place.folder, 30 * DAY, 14 * DAY, 10**9)
    assert not sound.place.file.exists()


def test_pruning_beside_running_turns_takes_nothing_that_they_need(project):
    project.write({"a": "start"})
    turns = []
    with ThreadPoolExecutor(1) as beside:
        for n in range(20):
            with project.turn() as id:
                pruning = beside.submit(retention.prune, project.place.folder, 0, DAY, 1)
                project.write({"a": str(n)})
            pruning.result()
            turns.insert(0, id)

    assert project.undo(*turns) == {}
    assert (project / "a").read_text() == "start"
