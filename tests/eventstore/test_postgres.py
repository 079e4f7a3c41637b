"""What only a log on a server has: several writers, and a connection that can be lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from sqlalchemy.exc import IntegrityError

from eventstore.errors import Conflict, LogError, Unreachable
from eventstore.log import Log, open_log
from eventstore.postgres import Postgres
from eventstore.urls import locate
from eventstore.verify import verify
from eventstore.writer import open_writer
from tests.support.logs import connection, entry, fill, sql


def append_pair(writer, node):
    first = writer.head().position + 1
    writer.append([entry(first, node=node), entry(first + 1, node=node, cause=first)])


def test_racing_writers_never_interleave(postgres_url):
    def race(node):
        with open_writer(postgres_url) as writer:  # They race to create the tables too.
            won = 0
            while won < 40:
                with suppress(Conflict):
                    append_pair(writer, node)
                    won += 1

    with ThreadPoolExecutor() as pool:
        list(pool.map(race, "abcd"))
    with open_log(postgres_url) as log:
        nodes = [record.node for record in log.read()]
        assert verify(log).fault is None
    assert nodes[::2] == nodes[1::2]
    assert sorted(nodes[::2]) == sorted("abcd" * 40)


def test_writers_that_take_turns_meet_no_conflict(postgres_url):
    def queue(node):
        with open_writer(postgres_url) as writer:
            for _ in range(20):
                with writer.turn():
                    append_pair(writer, node)
            return writer.head().position

    with ThreadPoolExecutor() as pool:
        assert max(pool.map(queue, "abc")) == 120


def test_readers_and_writers_outlive_a_restart_of_the_server(postgres, postgres_url):
    with open_writer(postgres_url) as busy, open_writer(postgres_url) as idle, open_log(postgres_url) as log:
        append_pair(idle, "idle")
        with ExitStack() as outage, busy.turn():
            postgres.stop()
            outage.callback(postgres.start)
            for _ in range(2):
                with pytest.raises(
                    LogError, match=r"Cannot write to the log at postgresql://.*Check the server"
                ):
                    busy.append([entry(3)])
        idle.append([entry(3)])
        append_pair(busy, "busy")
        assert verify(log) == (busy.head(), None)
        assert log.head().position == 5


def test_a_writer_that_stalls_in_its_turn_loses_it_and_overwrites_nothing(postgres_url):
    with open_writer(postgres_url) as stalled, open_writer(postgres_url) as other, stalled.turn():
        with other.turn():
            append_pair(other, "other")
        with pytest.raises(Conflict):
            stalled.append([entry(1, node="stalled")])
        assert [record.node for record in stalled.read()] == ["other", "other"]


def test_a_frozen_server_is_given_up_on_and_found_again(postgres, postgres_url):
    with open_writer(postgres_url) as writer, Log(Postgres(locate(postgres_url), patience=1)) as log:
        fill(writer, 1)
        log.head()
        with postgres.frozen(), pytest.raises(Unreachable, match="did not answer within 1 s"):
            log.head()
        assert log.head().position == 1


def test_behind_pgbouncer_writers_take_turns_and_leave_nothing_on_its_connections(postgres):
    from tests.support.pgbouncer import pooled

    def queue(node):
        with open_writer(url) as writer:
            for _ in range(20):
                with writer.turn():
                    append_pair(writer, node)
                with writer.turn():
                    writer.head()
            return verify(writer)

    with pooled(postgres, connections=2) as url:
        with ThreadPoolExecutor() as pool:
            assert max((head.position, fault) for head, fault in pool.map(queue, "abc")) == (120, None)
        left_behind = """
            SELECT current_setting('enable_seqscan'), current_setting('lock_timeout'),
                (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'),
                (SELECT count(*) FROM pg_prepared_statements)"""
        with connection(url) as first, connection(url) as second:
            for each in (first, second):
                assert each.exec_driver_sql(left_behind).all() == [("on", "0", 0, 0)]


def test_words_cannot_be_truncated(postgres_url):
    open_writer(postgres_url).close()
    with pytest.raises(IntegrityError, match="append-only"):
        sql(postgres_url, "TRUNCATE texts")


def test_messages_hold_no_password(postgres_url):
    address = postgres_url.replace("wake@", "stranger:hunter2@") + "&password=hunter2"
    with pytest.raises(LogError, match="does not exist") as caught:
        open_log(address)
    assert "hunter2" not in str(caught.value)
