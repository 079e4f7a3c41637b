import pytest

from commands.decide.base import Rejected
from commands.hosts import protocol
from commands.hosts.bridges import SILENT_SECONDS
from projections.views.service.health import health


def hello(world, bridge, host, version=protocol.PROTOCOL_VERSION):
    world.send("hello", protocol.Hello(version, bridge, host, "web", "0.2.1"))


def problems_after(world, seconds):
    world.clock.tick(seconds)
    world.run(world.host.bridges.notice_silence())
    runtime = world.service.runtime
    return health(runtime.state, runtime.now()).problems


def test_a_bridge_that_stops_polling_is_reported_until_its_host_is_back(world):
    assert problems_after(world, SILENT_SECONDS - 1) == []

    (problem,) = problems_after(world, 2)
    assert "went silent" in problem

    hello(world, "successor", "host")
    assert problems_after(world, 0) == []


@pytest.mark.parametrize(("host", "problems"), [("host", 0), ("another host", 1)])
def test_a_crash_is_not_reported_if_the_same_host_came_straight_back(world, host, problems):
    world.clock.tick(10)
    hello(world, "successor", host)

    assert len(problems_after(world, SILENT_SECONDS - 5)) == problems


def test_a_bridge_from_another_release_is_told_how_to_catch_up(world):
    with pytest.raises(Rejected, match="wakeledger dsh install"):
        hello(world, "old", "host", version=protocol.PROTOCOL_VERSION + 1)
