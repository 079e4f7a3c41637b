import random
from itertools import product

import pytest

from eventstore.errors import LogError, NoLog
from eventstore.events.base import Event
from eventstore.log import PAGE, open_log
from eventstore.records import Entry
from eventstore.schema import SPAN
from eventstore.writer import open_writer
from tests.support.logs import Counted, entry, erasure, fill, sql, tamper


def test_there_is_no_log_until_a_writer_makes_one(url):
    with pytest.raises(NoLog, match="no log at"):
        open_log(url)


def test_an_empty_log_answers_every_question(writer):
    assert writer.head() == (0, bytes(32))
    assert list(writer.read()) == []
    assert (writer.get(1), writer.snapshot("v"), writer.answers(["key"])) == (None, None, {})
    assert (writer.text(1), writer.position_at(10**18)) == ({}, 0)


def test_every_combination_of_filters_agrees_with_a_list(writer):
    rng = random.Random(1)
    records = [
        entry(
            position,
            rng.choice([None, erasure(0).record.event]),
            session=rng.choice(["a", "a", "会话'%s", None]),
            cause=rng.choice([1, 2, None]),
            node=rng.choice(["laptop", "server"]),
        ).record
        for position in range(1, 2 * PAGE + 50)
    ]
    writer.append([Entry(record, {}) for record in records])
    both = ["test.counted", "text.erased"]
    for (after, until), session, types, cause, node, limit, newest_first in product(
        [(0, None), (7, 2 * PAGE + 7)],
        [None, "会话'%s"],
        [None, [], both[:1], both],
        [None, 2],
        [None, "server"],
        [None, 3],
        [False, True],
    ):
        expected = [
            record
            for record in records[after:until][:: -1 if newest_first else 1]
            if session in (None, record.session) and cause in (None, record.cause)
            if node in (None, record.node) and (types is None or record.event.type in types)
        ]
        found = writer.read(
            after,
            until,
            session=session,
            types=types,
            cause=cause,
            node=node,
            limit=limit,
            newest_first=newest_first,
        )
        assert list(found) == expected[:limit]


def test_positions_out_of_any_range_find_nothing(writer):
    fill(writer, 2)
    for position in (0, -1, 3, 10**30, -(10**30)):
        assert (writer.get(position), writer.text(position)) == (None, {})
    assert (writer.position_at(10**30), writer.position_at(-(10**30))) == (2, 0)


def test_a_reader_sees_what_is_appended_after_it_opened(writer, url):
    with open_log(url) as log:
        assert log.head().position == 0
        fill(writer, 2)
        assert log.head() == writer.head()
        assert log.get(2).event == Counted(2)


def test_words_come_back_by_position_across_pages(writer):
    fill(writer, PAGE + 5)
    positions = range(PAGE + 5, 0, -1)
    assert writer.texts(positions) == {position: {"note": f"note {position}"} for position in positions}


def test_an_instant_selects_the_last_event_not_after_it_though_the_clock_steps_back(writer):
    rng, times = random.Random(2), [0]
    while len(times) < 3 * SPAN + 100:
        times.append(times[-1] + (rng.randrange(-9000, 3000) if rng.random() < 0.002 else rng.randrange(20)))
    entries = [entry(position, time=time) for position, time in enumerate(times, 1)]
    for first, last in [(0, SPAN), (SPAN, SPAN + 1), (SPAN + 1, None)]:
        writer.append(entries[first:last])
    for instant in [min(times) - 1, min(times), *rng.sample(times, 100), max(times)]:
        expected = max((position for position, time in enumerate(times, 1) if time <= instant), default=0)
        assert writer.position_at(instant) == expected


def test_old_versions_are_upcast_step_by_step(writer):
    class First(Event, frozen=True):
        type = "test.renamed"
        seconds: int

    writer.append([entry(1, First(2))])

    class Third(Event, frozen=True):
        type = "test.renamed"
        version = 3
        microseconds: int

        @classmethod
        def upcast(cls, version, body):
            if version == 1:
                return {"milliseconds": body["seconds"] * 1000}
            return {"microseconds": body["milliseconds"] * 1000}

    assert writer.get(1).event.microseconds == 2_000_000


@pytest.mark.parametrize("change", ["type = 'from.tomorrow'", "version = 2"])
def test_a_type_or_version_that_was_tampered_with_is_damage_and_no_reason_to_upgrade(writer, url, change):
    fill(writer, 1)
    tamper(url, f"UPDATE events SET {change}")
    with pytest.raises(LogError, match=r"Event 1 .* cannot be read.*verify"):
        writer.get(1)


def test_a_damaged_body_is_named(writer, url):
    fill(writer, 3)
    tamper(url, "UPDATE events SET body = '{' WHERE position = 2")
    with pytest.raises(LogError, match=r"Event 2 .* cannot be read"):
        list(writer.read())


def test_the_newest_snapshot_of_these_folds_is_found(writer):
    fill(writer, 9)
    for position, folds in [(8, "v0"), (3, "v1"), (6, "v1"), (6, "v1")]:
        writer.save_snapshot(position, folds, b"state %d" % position)
    assert writer.snapshot("v1") == writer.snapshot("v1", 6) == (6, b"state 6")
    assert writer.snapshot("v1", 5) == (3, b"state 3")
    assert writer.snapshot("v1", 2) is writer.snapshot("v2") is None
    assert writer.snapshot("v0") == (None if writer.exclusive else (8, b"state 8"))


def test_a_shared_log_drops_the_snapshots_of_folds_that_nobody_runs(postgres_url, monkeypatch):
    monkeypatch.setattr("eventstore.writer.ABANDONED_AFTER", 4)
    with open_writer(postgres_url) as writer:
        fill(writer, 9)
        for position, folds in [(1, "old"), (1, "running"), (3, "old"), (6, "running"), (9, "ours")]:
            writer.save_snapshot(position, folds, b"state")
    kept = sql(postgres_url, "SELECT fold_version, position FROM snapshots ORDER BY position")
    assert kept == [("running", 1), ("running", 6), ("ours", 9)]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE snapshots SET state = 'junk' WHERE position = 6",
        "UPDATE snapshots SET position = 7 WHERE position = 6",
        "UPDATE events SET link = (SELECT link FROM events WHERE position = 1) WHERE position = 6",
        "DELETE FROM events WHERE position > 4",
    ],
)
def test_a_snapshot_that_does_not_match_is_passed_over(writer, url, damage):
    fill(writer, 9)
    writer.save_snapshot(3, "v", b"older")
    writer.save_snapshot(6, "v", b"newer")
    tamper(url, damage)
    assert writer.snapshot("v") == (3, b"older")
