"""A scenario's world in which the watchers run too, in virtual time and against the fake Technocore."""

import asyncio
import json
import re
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

from commands.triggers.rooms.client import Client
from eventstore.events.base import SECOND
from tests.support.scenario import START, World
from tests.support.virtual_time import VirtualLoop


class LiveWorld(World):
    def __init__(self, home, runner, origin):
        self.origin, self.loop = origin, runner.get_loop()
        super().__init__(home, None, runner)

    def configure(self, toml):
        super().configure(f'technocore.origin = "{self.origin}"\n{toml}')

    def start(self):
        super().start()
        self._background = self.loop.create_task(self.service.run_background())

    def stop(self):
        self._background.cancel()
        self.run(asyncio.wait([self._background]))
        super().stop()

    def wait(self, seconds):
        """Let time pass, with the host taking each wake as soon as it is due."""
        end = self.loop.time() + seconds
        while True:
            position = self.runtime.state.position
            self.settle()
            if (left := end - self.loop.time()) < 0.001:
                return
            if position == self.runtime.state.position:
                self.run(self.runtime.changed(timeout=min(left, max(1, seconds / 50))))


@contextmanager
def live_world(home, transport, origin="http://127.0.0.1", loop_factory=VirtualLoop):
    with asyncio.Runner(loop_factory=loop_factory) as runner, ExitStack() as patches:
        loop = runner.get_loop()
        epoch = (START.timestamp() if loop_factory else time.time()) - loop.time()
        for target, value in (
            ("commands.service.assembly.wall_clock", lambda: round((epoch + loop.time()) * SECOND)),
            ("commands.triggers.rooms.source.Client", partial(Client, transport=transport)),
        ):
            patches.enter_context(patch(target, value))
        world = LiveWorld(home, runner, origin)
        try:
            yield world
        finally:
            world.stop()


def field(text, name):
    """The JSON value of `name: ...` in a notice or a page."""
    return json.JSONDecoder().raw_decode(text, re.search(rf"(?m)(?:^|   ){name}: ", text).end())[0]


def page_rows(page):
    return [json.loads(line) for line in page.splitlines()[3:-1]]
