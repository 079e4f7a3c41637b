import ast
from pathlib import Path

import pytest

from projections import folding
from projections.folding import code_digest
from projections.folds import bounds

FOLDS = sorted(Path(bounds.__file__).parent.rglob("*.py"))
SOURCE = b'"""A fold."""\n\n\ndef count(state):\n    """Counts."""\n    state.total += 1  # One more.\n'


def test_the_bounds_of_the_folds_are_format_and_never_change():
    """Add a new bound here. Changing a released one would break the replay of valid logs."""
    assert {name: value for name, value in vars(bounds).items() if name.isupper()} == {
        "MAX_JOBS": 64,
        "MAX_SESSIONS_WITH_SCRATCH": 100,
        "MAX_MADE_PATHS": 256,
        "MAX_RESTS": 32,
        "MAX_WAKES_WITH_FOLLOW_ONS": 32,
        "MAX_UNSEEN_PER_SESSION": 20,
        "MAX_ENDED_PER_SESSION": 10,
        "MAX_PARKED_GRANTS": 200,
        "MAX_DELIVERY_IDS": 1000,
        "MAX_RUNNING_CALLS": 64,
        "MAX_RECENT_TURNS": 5,
        "MAX_WAITS_PER_TURN": 10,
        "MAX_CANCELLED": 10,
        "MAX_WORK_PER_SESSION": 40,
        "MAX_HELD_REPORTS": 64,
        "MAX_RECENT_CALLS": 10,
        "MAX_CHECKPOINTS_PER_TURN": 16,
        "MAX_UNTOLD_UNDOS": 200,
        "MAX_TEAM_FILES": 100,
        "MAX_WATCHED_CALLS": 20,
        "MAX_DAYS": 31,
        "MAX_PAST_GRANTS": 50,
    }


def test_no_fold_keeps_a_bound_of_its_own():
    lines = (
        line for file in FOLDS if file.name != "bounds.py" for line in file.read_text("utf-8").split("\n")
    )
    assert [line for line in lines if line.startswith(("MAX_", "_MAX_"))] == []


def test_folds_use_no_code_that_the_snapshots_version_leaves_out():
    nodes = (node for file in FOLDS for node in ast.walk(ast.parse(file.read_bytes())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    ours = [name for name in modules if name.startswith(("projections", "eventstore", "commands"))]
    covered = ("projections.folds", "eventstore.events", "eventstore.records")
    assert [name for name in ours if not name.startswith(covered)] == []


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        (SOURCE.replace(b"One more", b"Another"), True),
        (SOURCE.replace(b"Counts.", b"Adds\n    one.").replace(b'"""A fold."""', b""), True),
        (SOURCE.replace(b"(state)", b"(\n    state,\n)").replace(b"\n", b"\r\n"), True),
        (SOURCE.replace(b"+= 1", b"+= 2"), False),
        (SOURCE.replace(b"total", b"count"), False),
    ],
)
def test_only_a_change_to_the_code_sets_snapshots_aside(edited, same):
    assert (code_digest([edited]) == code_digest([SOURCE])) is same


def test_the_cached_version_follows_the_code(tmp_path, monkeypatch):
    monkeypatch.setattr(folding, "cache_from_source", lambda _file: tmp_path / "cache" / "folding.pyc")
    monkeypatch.setattr(folding.folds, "__path__", [str(tmp_path)])
    monkeypatch.setattr(folding.events, "__path__", [str(tmp_path / "none")])
    versions = []
    for source in (SOURCE, SOURCE, SOURCE + b"# A comment.\n", SOURCE + b"x = 1\n"):
        (tmp_path / "fold.py").write_bytes(source)
        versions.append(folding._fold_version())
    assert versions[0] == versions[1] == versions[2] != versions[3]
    monkeypatch.setattr(folding, "code_digest", None)  # Unchanged files are not parsed again.
    assert folding._fold_version() == versions[3]
