"""Checks on real processes and ports."""

import socket

import psutil
import pytest

from tests.commands.triggers.checks.steps import edges, until


def test_a_process_that_ends_fires_once_though_nobody_has_reaped_it(world, chat, process):
    assert "python" in world.act("watch", session="chat", pid=process.pid).text
    world.restart()
    world.wait(0.2)
    assert chat.notices == []
    process.kill()
    until(world, lambda: chat.notices)
    assert (edges(world), world.runtime.state.triggers) == (["ended"], {})


def test_a_later_process_with_the_same_number_does_not_hide_the_end(world, chat, process, monkeypatch):
    world.act("watch", session="chat", pid=process.pid)
    later = psutil.Process(process.pid).create_time() + 0.05
    monkeypatch.setattr("psutil.Process.create_time", lambda self: later)
    until(world, lambda: edges(world) == ["ended"])


@pytest.mark.parametrize(
    ("when", "expected"), [("opens", ["opened"]), ("closes", ["closed"]), ("changes", ["opened", "closed"])]
)
def test_a_port_fires_as_it_opens_or_closes(world, chat, when, expected):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        told = world.act("watch", session="chat", port=listener.getsockname()[1], when=when).text
        assert ("closed already" in told) == (when == "closes")
        listener.listen(1000)
        until(world, lambda: world.events("check.noted", "check.fired"))
        world.wait(0.2)
    until(world, lambda: len(world.events("check.noted", "check.fired")) == 2)
    assert edges(world) == expected
