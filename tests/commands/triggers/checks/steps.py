"""Steps that the tests of checks share."""

import time

from tests.support.waiting import PATIENCE_SECONDS

FAST = "watch.min_check_seconds = 0.01\nwatch.scan_seconds = 0.05\n"


def configure(world, toml=""):
    world.configure(FAST + toml)
    world.settle()


def until(world, condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, world.events("check.fired", "check.noted")
        world.wait(0.02)


def after(world, count, more=5):
    """Wait until `count()` has grown by `more`."""
    wanted = count() + more
    until(world, lambda: count() >= wanted)


def put(file, text):
    """Replace a file in one step, so that no poll sees half of it."""
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def edges(world):
    return [event.breakage or event.edge for event in world.events("check.fired")]


def watch_command(world, folder, command, **fields):
    """Returns a function that counts the runs."""
    (runs := folder / "runs").touch()
    world.act(
        "watch",
        session="chat",
        command=f"echo >> runs; {command}",
        cwd=str(folder),
        every_seconds=0.01,
        **fields,
    )
    return lambda: runs.stat().st_size


def watch_page(world, page, **fields):
    world.act("watch", session="chat", url=page.url, every_seconds=0.01, **fields)
    return lambda: len(page.statuses)
