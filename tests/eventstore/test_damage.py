"""A log's file that is damaged: what heals, what is refused, and what can be salvaged."""

import os

import pytest

from eventstore.errors import Damaged
from eventstore.log import open_log
from eventstore.records import Answer
from eventstore.salvage import salvage
from eventstore.urls import file_url
from eventstore.verify import verify
from eventstore.writer import open_writer
from tests.support.damage import overwrite_page
from tests.support.logs import entry, erasure, fill, sql

EVENTS = 2100


@pytest.fixture
def path(sqlite_url, tmp_path):
    with open_writer(sqlite_url) as writer:
        fill(writer, EVENTS - 1)
        writer.append([erasure(EVENTS, (7, "note"))], {f"key{n:04}": Answer(b"1") for n in range(1000)})
        writer.save_snapshot(2000, "folds", b"state")
    return tmp_path / "log.db"


def fault_in(path):
    with open_log(file_url(path)) as log:
        return (fault := verify(log).fault) and fault.kind


@pytest.mark.parametrize("table", ["snapshots", "answers", "spans"])
def test_a_disposable_table_is_reported_read_around_and_rebuilt(path, table):
    overwrite_page(path, table)
    assert fault_in(path) == "disposable"
    with open_log(file_url(path)) as log:
        assert (log.snapshot("folds") is None, log.position_at(55)) == (table == "snapshots", 5)
    with open_writer(file_url(path)) as writer:
        writer.snapshot("folds")
        writer.append([entry(EVENTS + 1)], {"new": Answer(b"2")})
        assert (writer.position_at(55), writer.position_at(15_000)) == (5, 1500)
        assert list(writer.answers(["new"])) == ["new"]
    assert fault_in(path) is None
    assert sql(file_url(path), "PRAGMA integrity_check") == [("ok",)]


def test_the_answers_beside_a_damaged_page_are_kept(path):
    overwrite_page(path, "answers", "last")
    with open_writer(file_url(path)) as writer:
        assert list(writer.answers(["key0001", "key0999"])) == ["key0001"]


def test_a_file_too_large_to_compact_verifies_after_its_repair(path, monkeypatch):
    monkeypatch.setattr("eventstore.sqlite_repair.MAX_COMPACTED_PAGES", 0)
    overwrite_page(path, "answers")
    with open_writer(file_url(path)) as writer:
        assert writer.answers(["key0001"]) == {}
    assert fault_in(path) is None


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda path: os.truncate(path, 0), "cut short"),
        (lambda path: os.truncate(path, 8192), "cut short"),
        (lambda path: os.truncate(f"{path}-wal", 0), "cut short"),
        (lambda path: path.with_name("log.db-wal").unlink(), "moved, replaced or deleted"),
    ],
)
def test_a_file_that_is_cut_under_its_writer_takes_no_more(path, harm, message):
    with open_writer(file_url(path)) as writer:
        fill(writer, 1)
        harm(path)
        for _ in range(2):
            with pytest.raises(Damaged, match=message):
                writer.append([entry(EVENTS + 2)])


def test_an_emptied_file_is_not_taken_for_a_new_log(path):
    path.write_bytes(b"")
    (wal := path.with_name("log.db-wal")).write_bytes(b"the latest events")
    with pytest.raises(Damaged, match="was emptied"):
        open_writer(file_url(path))
    assert wal.read_bytes() == b"the latest events"


@pytest.mark.parametrize(
    ("harm", "whole", "words_lost"),
    [
        (lambda path: overwrite_page(path, "events", "last"), False, True),  # Event 7's erasure is lost too.
        (lambda path: overwrite_page(path, "texts", "last"), True, True),
        (lambda path: overwrite_page(path, "events_by_type"), True, False),
        (lambda path: os.truncate(path, path.stat().st_size // 2), False, True),
    ],
)
def test_a_damaged_log_is_salvaged_up_to_the_damage(path, tmp_path, harm, whole, words_lost):
    harm(path)
    damaged, copy = path.read_bytes(), tmp_path / "copy.db"

    head, _time, lost = salvage(file_url(path), copy)

    assert (head.position == EVENTS, head.position > 500, bool(lost)) == (whole, True, words_lost)
    assert fault_in(copy) is None and path.read_bytes() == damaged
    with open_log(file_url(copy)) as log:
        assert log.head(head.position) == head and log.text(7) == {"note": None}


def test_verify_finds_damage_that_no_event_shows(path):
    overwrite_page(path, "events_by_type")
    assert fault_in(path) == "file"
