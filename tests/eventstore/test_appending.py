import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy.exc import IntegrityError

from eventstore.errors import Conflict, LogError
from eventstore.log import open_log
from eventstore.masking import MASK
from eventstore.records import Answer
from eventstore.verify import verify
from eventstore.writer import open_writer
from tests.support.logs import entry, erasure, fill, sql

MANUAL = (Path(__file__).parents[2] / "docs" / "log.md").read_text(encoding="utf-8")


def contents(url):
    return [sql(url, f"SELECT * FROM {table}") for table in ("events", "texts", "answers")]


def test_events_words_and_answers_outlive_their_writer(url):
    first = entry(1, session="s", note="早上好 🌅", empty="")
    with open_writer(url) as writer:
        writer.append([first], {"key": Answer(b"\0answer", "asked", 7)})
    with open_writer(url) as writer:
        writer.append([entry(2, cause=1)])
        writer.append([], {"only an answer": Answer(b"")})
        assert list(writer.read()) == [first.record, entry(2, cause=1).record]
        assert writer.text(1) == first.text
        assert writer.answers(["key", "only an answer", "new"]) == {
            "key": Answer(b"\0answer", "asked", 7),
            "only an answer": Answer(b""),
        }
        assert verify(writer).fault is None


@pytest.mark.parametrize(
    ("entries", "answers", "error", "message"),
    [
        ([entry(1, note="x"), entry(2)], {"new": Answer(b"")}, Conflict, "added event 1"),
        (
            [entry(2, note="x"), erasure(3, (1, "note"))],
            {"new": Answer(b""), "used": Answer(b"")},
            Conflict,
            "Another writer",
        ),
        ([entry(3)], {}, LogError, "Event 3 cannot follow event 1"),
        ([entry(2), entry(4)], {}, LogError, "Event 4 cannot follow event 2"),
        ([entry(2, note="x"), entry(3, session="\ud800")], {}, LogError, "cannot hold this value"),
        ([entry(2, note="x"), entry(3, time=2**70)], {}, LogError, "cannot hold this value"),
    ],
)
def test_a_failed_append_leaves_nothing_behind(writer, url, entries, answers, error, message):
    writer.append([entry(1, note="kept")], {"used": Answer(b"first")})
    before = contents(url)
    with pytest.raises(error, match=message):
        writer.append(entries, answers)
    assert contents(url) == before
    fill(writer, 1)
    assert verify(writer) == (writer.head(), None)


def test_words_are_masked_and_made_storable(writer, url):
    writer.append([entry(1, note="psql postgres://me:hunter2@db \0 \udc80")])
    assert sql(url, "SELECT words FROM texts") == [(f"psql postgres://me:{MASK}@db \ufffd \ufffd",)]
    assert verify(writer).fault is None


def test_erasing_takes_the_named_slots_and_keeps_the_chain(writer, url):
    writer.append([entry(1, note="private", title="public")])
    ((salt,),) = sql(url, "SELECT salt FROM texts WHERE slot = 'note'")
    writer.append([entry(2, note="brief"), erasure(3, (1, "note"), (2, "note"), (1, "no such slot"))])
    writer.append([erasure(4, (1, "note"))])
    assert writer.texts([1, 2]) == {1: {"note": None, "title": "public"}, 2: {"note": None}}
    assert not {salt, "private", "brief"} & {cell for row in contents(url)[1] for cell in row}
    assert verify(writer).fault is None


def test_the_database_itself_keeps_events_append_only(writer, url):
    fill(writer, 2)
    before = contents(url)
    copy = "INTO events SELECT {}, 0, type, version, node, session, cause, batch, body, digests, link"
    copy += " FROM events WHERE position = 1"
    for statement in [
        "UPDATE events SET time = 0",
        "DELETE FROM events WHERE position = 2",
        "INSERT " + copy.format(4),
        "INSERT " + copy.format(0),
        "INSERT " + copy.format(1) + " ON CONFLICT (position) DO UPDATE SET time = 0",
        "INSERT OR REPLACE " + copy.format(1) if url.startswith("sqlite") else "TRUNCATE events",
    ]:
        with pytest.raises(IntegrityError, match="append-only"):
            sql(url, statement)
    assert contents(url) == before


def test_a_newer_log_is_refused_untouched(url):
    open_writer(url).close()
    sql(url, "UPDATE alembic_version SET version_num = '99'")
    for opener in (open_log, open_writer):
        with pytest.raises(LogError, match="written by a newer wakeledger; upgrade"):
            opener(url)
    assert sql(url, "SELECT * FROM alembic_version") == [("99",)]


def test_another_programs_database_is_refused(url):
    sql(url, "CREATE TABLE recipes (name TEXT)")
    with pytest.raises(LogError, match="something other than a wakeledger log"):
        open_writer(url)


@pytest.mark.parametrize(
    "address", ["log.db", "mysql://me:hunter2@db/log", "sqlite://", "postgresql://me:hunter2@db:x/"]
)
def test_a_bad_address_shows_the_right_form_and_no_password(address):
    with pytest.raises(LogError, match="Write it as sqlite:///PATH") as caught:
        open_writer(address)
    assert "hunter2" not in str(caught.value)


def test_threads_that_read_meanwhile_see_only_whole_batches(writer):
    def heads():
        return {writer.head().position % 3 for _ in range(300)}

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(heads) for _ in range(2)]
        for _ in range(30):
            fill(writer, 3)
        assert [reader.result() for reader in readers] == [{0}, {0}]


def test_the_chain_can_be_checked_from_the_manual_alone(writer, url):
    writer.append([entry(1, time=-5, note="词"), entry(2, session="会话", cause=1), entry(3, session="")])
    columns = re.search(r"in this order:\n\n(.*)", MANUAL)[1].split()
    link = bytes(32)
    for *fields, stored in sql(url, f"SELECT {', '.join(columns)}, link FROM events ORDER BY position"):
        hasher = hashlib.sha256(link)
        for field in fields:
            data = field if isinstance(field, bytes) else str(field).encode()
            hasher.update(b"-," if field is None else str(len(data)).encode() + b":" + data + b",")
        link = hasher.digest()
        assert link == stored
    ((salt, words, digests),) = sql(url, "SELECT salt, words, digests FROM texts NATURAL JOIN events")
    assert json.loads(digests) == {"note": hashlib.sha256(salt + words.encode()).hexdigest()}


def test_the_manuals_example_has_the_link_it_claims(writer):
    writer.append([entry(1, erasure(1).record.event, time=1798225200000000)])
    example, claimed = re.search(r"    (1:1,.*)\n\nIts link is `(\w+)`", MANUAL).groups()
    assert writer.head().link.hex() == claimed == hashlib.sha256(bytes(32) + example.encode()).hexdigest()
