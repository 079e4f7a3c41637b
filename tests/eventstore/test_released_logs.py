"""What a release stored opens, whole, in every later one.

`released/` has a small log for each format, with every event type, and what `log --json` and `status --json`
printed for it then, less the wording. These files never change. Later releases may add fields.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.cli import run

LOGS = sorted((Path(__file__).parent / "released").glob("*.db"))


def cut_to(value, shape):
    """`value` without the fields that have been added since `shape` was recorded."""
    if isinstance(value, dict) and isinstance(shape, dict):
        return {name: cut_to(value[name], shape[name]) for name in shape}
    if isinstance(value, list) and isinstance(shape, list):
        return [cut_to(*pair) for pair in zip(value, shape, strict=True)]
    return value


@pytest.mark.parametrize("written_to", [False, True], ids=["as it was", "after a write"])
@pytest.mark.parametrize("released", LOGS, ids=lambda log: log.stem)
def test_a_released_log_verifies_and_gives_the_same_events_and_status(home, released, written_to):
    lines = released.with_suffix(".events.jsonl").read_text(encoding="utf-8").splitlines()
    events = [json.loads(line) for line in lines]
    status = json.loads(released.with_suffix(".status.json").read_text(encoding="utf-8"))
    home.create()
    log = shutil.copyfile(released, home.path / "log.db")
    if written_to:
        run("pause")
    then = ("--db", log, "--at", len(events), "--json")

    run("verify", "--db", log)
    assert cut_to([json.loads(line) for line in run("log", *then).splitlines()], events) == events
    assert cut_to(json.loads(run("status", *then)), status) == status
    assert "早上只喝豆浆" in run("memory", "list", "--db", log)


def test_the_first_format_is_among_them():
    assert LOGS[0].name == "format-1.db"
