"""What a release stored opens, whole, in every later one.

`released/` has a small log for each format, with every event type, and what `log --json` and `status --json`
printed for it then, less the wording. It also has an export, and the `config.toml` that the exported log was
written under. The release itself made or read all of them, and they never change.
Later releases may add fields. `releasing/` makes the files of the format that is about to be released.
"""

import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest
import sqlalchemy

from commands.config.reading import read_settings
from commands.config.recording import recorded_settings, to_record
from eventstore import schema
from eventstore.events.base import DAY, EVENT_TYPES
from eventstore.log import open_log
from eventstore.migrations import upgrade
from eventstore.records import Entry, Record
from eventstore.urls import file_url
from eventstore.writer import open_writer
from tests.support.cli import json_lines, run
from tests.support.logs import connection, sql

LOGS = sorted((Path(__file__).parent / "released").glob("*.db"))
EXPORTS = [log.with_suffix(".export.jsonl") for log in LOGS]

# Event types that are in no log here yet. Add a new type, until `releasing/story.py` tells of it.
NOT_YET_RELEASED = set()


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


def test_every_format_is_among_them():
    assert [log.stem for log in LOGS] == [f"format-{number}" for number in range(1, int(schema.FORMAT) + 1)]


def types_in(log):
    return {json.loads(line)["type"] for line in log.with_suffix(".events.jsonl").read_bytes().splitlines()}


def test_the_latest_log_has_every_event_type_and_none_was_ever_dropped():
    known = {tag for tag, kind in EVENT_TYPES.items() if kind.__module__.startswith("eventstore.")}
    assert known - types_in(LOGS[-1]) == NOT_YET_RELEASED
    assert set().union(*map(types_in, LOGS)) <= known


def test_the_latest_export_folds_to_the_same_status_on_either_database(home, url, monkeypatch):
    status = json.loads(LOGS[-1].with_suffix(".status.json").read_text(encoding="utf-8"))
    monkeypatch.setenv("WAKELEDGER_DB", url)
    run("import", "log", EXPORTS[-1])
    run("verify")
    assert cut_to(json.loads(run("status", "--at", status["position"], "--json")), status) == status


def test_format_1_is_read_as_it_is_and_upgraded_by_the_first_writer(home, url, tmp_path, monkeypatch):
    source = file_url(shutil.copyfile(LOGS[0], tmp_path / "released.db"))
    sql(source, "INSERT INTO answers VALUES ('import:s:1:0', :null), ('pause:api-k', :null)", null=b"null")
    with connection(url) as target:
        upgrade(target, "1")
        for table in ("events", "texts", "answers"):
            rows = sql(source, f"SELECT * FROM {table} ORDER BY 1")
            # PostgreSQL keeps no row for erased words.
            rows = [row._asdict() for row in rows if row._asdict().get("salt") != schema.NO_SALT]
            target.execute(sqlalchemy.table(table, *map(sqlalchemy.column, rows[0])).insert(), rows)
    monkeypatch.setenv("WAKELEDGER_DB", url)

    events, checked = json_lines("log"), json_lines("replay", "--check")
    run("verify")
    assert checked[-1]["calls"] and not checked[-1]["differing"]
    assert sql(url, "SELECT * FROM alembic_version") == [("1",)]

    with open_writer(url) as writer:
        last = writer.get(len(events)).time
        for days, kept in [(29, {"import:s:1:0", "pause:api-k"}), (31, {"import:s:1:0"})]:
            writer.forget_answers(last + days * DAY)
            assert set(writer.answers(["import:s:1:0", "pause:api-k"])) == kept
    assert sql(url, "SELECT * FROM alembic_version") == [(schema.FORMAT,)]
    assert (json_lines("log"), json_lines("replay", "--check")) == (events, checked)
    run("pause")
    run("verify")


@pytest.mark.parametrize("export", EXPORTS, ids=lambda file: file.name)
def test_a_released_export_imports_whole_and_is_decided_again_under_its_own_rules(home, export, tmp_path):
    run("import", "log", export)
    run("export", "-o", tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes().splitlines() == export.read_bytes().splitlines()
    assert "deploy" in run("log", "--json")
    (counts,) = json_lines("replay", "--check")
    assert counts["calls"] and counts["differing"] == 0
    assert set(counts["apart"]) <= {"erased"}  # The calls behind a forgotten memory have lost their words.


@pytest.mark.parametrize("export", EXPORTS, ids=lambda file: file.name)
def test_a_released_config_means_what_it_meant(home, export):
    file = export.with_name(export.name.replace("export.jsonl", "config.toml"))
    settings = read_settings(file)
    run("import", "log", export)
    with open_log(home.log_url) as log:
        then, loss = recorded_settings(log, 1)
    unsubscribed = msgspec.structs.replace(settings.technocore, subscriptions=())
    assert (then, loss) == (msgspec.structs.replace(settings, technocore=unsubscribed), None)
    subscriptions = tomllib.loads(file.read_text(encoding="utf-8"))["technocore"]["subscriptions"]
    assert list(msgspec.to_builtins(settings.technocore.subscriptions)) == subscriptions

    # Today's way of recording them loses nothing either.
    loaded, text = to_record(settings, "rules", "key")
    with open_writer(home.log_url) as writer:
        position = writer.head().position + 1
        writer.append([Entry(Record(position, 0, "laptop", None, None, position, loaded), text)])
        assert recorded_settings(writer, position) == (then, None)
