"""Keeping the stores within their limits, and erasing from them."""

import asyncio
from pathlib import Path

from commands.checkpoints.projects import MEGABYTE
from commands.checkpoints.store import retention
from commands.checkpoints.store.entries import CannotCheckpoint
from commands.checkpoints.undo import explained
from commands.checkpoints.workers import Workers
from commands.decide.base import Rejected
from commands.runtime import Runtime
from eventstore.events.base import DAY
from projections.language import _
from projections.views.checkpoints.phrases import failure_phrase

FIRST_PRUNE_SECONDS = 120
PRUNE_SECONDS = 3600
ALL_STORES = ""


class Pruner:
    def __init__(self, runtime: Runtime, workers: Workers) -> None:
        self._runtime, self._workers = runtime, workers
        self.problems: list[str] = []

    async def run(self) -> None:
        await asyncio.sleep(FIRST_PRUNE_SECONDS)
        while True:
            await self.prune()
            await asyncio.sleep(PRUNE_SECONDS)

    async def prune(self) -> None:
        folder, settings = self._runtime.home.checkpoints, self._runtime.settings.checkpoints
        limits = (settings.keep_days * DAY, settings.max_megabytes * MEGABYTE)
        self.problems = []
        try:
            if folder.exists():
                await self._workers.run(ALL_STORES, retention.prune, folder, self._runtime.now(), *limits)
        except CannotCheckpoint as error:
            cause = failure_phrase(error.reason, error.error)
            self.problems = [_("Old checkpoints could not be removed: {cause}.").format(cause=cause)]


async def erase_copies(
    runtime: Runtime, *, path: Path | None = None, session: str | None = None, until: int | None = None
) -> int:
    """Erase the copies of a path, or else the checkpoints of a session and up to a time. Returns how many."""
    folder = runtime.home.checkpoints
    if not folder.exists():
        return 0
    if any(undo.node == runtime.node for undo in runtime.state.checkpoints.undos.values()):
        raise Rejected(_("An undo is not finished, and needs its copies. Erase once it is."))
    workers = Workers()
    try:
        with explained():
            if path:
                # A link stands both for itself and for what it leads to.
                meant = {path.resolve(), *([path.parent.resolve() / path.name] if path.is_symlink() else [])}
                return sum(
                    [await workers.run(ALL_STORES, retention.erase_path, folder, each) for each in meant]
                )
            return await workers.run(ALL_STORES, retention.erase_checkpoints, folder, session, until)
    finally:
        workers.close()
