"""What only a log on a server has: several writers, and a connection that can be lost."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from eventstore.errors import Conflict, LogError
from eventstore.log import open_log
from eventstore.verify import verify
from eventstore.writer import open_writer
from tests.support.logs import entry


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


def test_messages_hold_no_password(postgres_url):
    address = postgres_url.replace("wake@", "stranger:hunter2@") + "&password=hunter2"
    with pytest.raises(LogError, match="does not exist") as caught:
        open_log(address)
    assert "hunter2" not in str(caught.value)
