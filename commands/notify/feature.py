"""Plugs notifications into the service: the outbox follows the state, and each channel has its workers."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from commands.decide.agenda import Agenda
from commands.decide.notifications import update_outbox
from commands.feature import Feature
from commands.notify.actions import ChannelActions
from commands.notify.courier import Courier
from commands.notify.listener import Listener
from commands.notify.matters import changes
from commands.runtime import Runtime

QUIET_SECONDS = 3600

Work = tuple[Callable[[str], Coroutine[Any, Any, None]], str]  # A worker, and the id of its channel.


def feature(runtime: Runtime) -> Feature:
    courier, listener = Courier(runtime), Listener(runtime)

    async def follow_state(agenda: Agenda) -> None:
        update = changes(runtime.state, runtime.node, runtime.settings.notify, agenda)
        if update.new or update.closed:
            await runtime.submit(update_outbox, update)

    def wanted() -> set[Work]:
        outbox = runtime.state.outbox
        asked = (each for each in outbox.notifications_of(runtime.node) if each.open_question)
        return {
            *((courier.serve, channel.id) for channel in outbox.channels_of(runtime.node)),
            *((listener.listen, id) for each in asked for id in each.phones),
        }

    async def keep_workers() -> None:
        tasks: dict[Work, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                needed = wanted()
                for work in tasks.keys() - needed:
                    tasks.pop(work).cancel()
                for worker, channel in needed - tasks.keys():
                    tasks[worker, channel] = group.create_task(worker(channel))
                await runtime.changed(QUIET_SECONDS)

    return Feature(
        actions=ChannelActions(runtime).actions(),
        due=follow_state,
        background=keep_workers,
        problems=listener.problems,
    )
