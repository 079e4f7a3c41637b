"""A check's command leaves no process behind, whenever its check is cancelled."""

import asyncio

import psutil

from commands.config.settings import Settings
from commands.triggers import running
from tests.support.waiting import until


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_command_that_is_cancelled_as_it_starts_leaves_no_process(tmp_path):
    command, pid = "sleep 30 & echo $! > new; mv new pid; wait", tmp_path / "pid"

    async def cancel_as_it_starts():
        before = set(psutil.Process().children())
        run = asyncio.create_task(running.run(command, str(tmp_path), Settings()))
        while not set(psutil.Process().children()) - before:
            await asyncio.sleep(0)
        until(pid.exists, "the job")  # This holds the loop, so the pipes are not connected yet.
        run.cancel()
        await asyncio.wait([run], timeout=10)
        assert run.cancelled()
        until(lambda: is_gone(int(pid.read_text())), "the job to be killed", seconds=10)

    asyncio.run(cancel_as_it_starts())
