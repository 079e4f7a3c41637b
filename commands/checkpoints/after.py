"""Finishing what the log shows as begun: the checkpoint after a turn, and an undo.

Nothing here has to be remembered. After a crash, the same work is found in the state and done again.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Coroutine
from hashlib import sha256
from typing import Any

import msgspec

from commands.checkpoints.projects import Projects
from commands.checkpoints.store import restoring, taking
from commands.checkpoints.store.entries import CannotCheckpoint
from commands.checkpoints.workers import Workers
from commands.decide.checkpoints import Closing, close_checkpoint, finish_undo
from commands.runtime import Runtime
from eventstore.events.base import MINUTE, SECOND
from eventstore.events.checkpoints import CheckpointCompared, CheckpointMissed, Counts, UndoFinished
from projections.folds.checkpoints import OpenCheckpoint, RunningUndo
from projections.language import _
from projections.queries.attendance import is_unattended
from projections.queries.checkpoints import is_over
from projections.views.checkpoints.listing import MAX_LOGGED
from projections.views.checkpoints.phrases import failure_phrase
from projections.views.checkpoints.shapes import Comparison

RETRY_SECONDS = 10
MAX_TRIES = 6  # Unless the disk is full. Then the work waits for room, however long that takes.
QUIET_SECONDS = 3600
PROMPT = MINUTE  # A comparison that comes later than this after its turn may include a human's edits.

logger = logging.getLogger(__name__)

Attempts = dict[str, asyncio.Task[None]]


class AfterTurns:
    def __init__(self, runtime: Runtime, projects: Projects, workers: Workers) -> None:
        self._runtime, self._projects, self._workers = runtime, projects, workers
        self._started_at = runtime.now()
        self._inherited = set(runtime.state.checkpoints.open)
        self._attempts: dict[str, tuple[int, Attempts]] = {}
        # The rest is by the checkpoint's id.
        self._running: dict[str, asyncio.Task[None]] = {}
        self._tries: Counter[str] = Counter()
        self._failures: dict[str, tuple[int, str]] = {}  # When to try again, and the problem for `status`.

    def attempts(self, session: str, turn: int) -> Attempts:
        """The attempts to take this turn's checkpoints, by project and by the session that waited for one."""
        if (known := self._attempts.get(session)) is None or known[0] != turn:
            live = self._runtime.state.sessions
            self._attempts = {id: each for id, each in self._attempts.items() if id in live}
            known = self._attempts[session] = (turn, {})
        return known[1]

    def problems(self) -> list[str]:
        return [problem for _time, problem in self._failures.values()]

    async def watch(self) -> None:
        while True:
            self.tend()
            await self._runtime.changed(RETRY_SECONDS if self._running or self._failures else QUIET_SECONDS)

    async def settle(self) -> None:
        """Try at once whatever is unfinished, and wait for it."""
        self.tend(*(each.store for each in self._unfinished()))
        if self._running:
            await asyncio.wait(self._running.values())

    def tend(self, *urgent_stores: str) -> None:
        """Start the work that is due. In the stores named, work that failed does not wait for its retry."""
        state = self._runtime.state
        for each in self._unfinished():
            retry_at = self._failures[each.id][0] if each.id in self._failures else 0
            if each.id in self._running or (
                retry_at and retry_at > self._runtime.now() and each.store not in urgent_stores
            ):
                continue
            if isinstance(each, RunningUndo):
                self._start(each.id, self._finish_undo(each))
            elif is_over(state, each):
                if self._attempts.get(each.session, (0,))[0] == each.turn:
                    del self._attempts[each.session]  # If its host comes back, the turn needs another.
                self._start(each.id, self._compare(each))

    def _unfinished(self) -> list[OpenCheckpoint | RunningUndo]:
        begun = self._runtime.state.checkpoints.unfinished()
        return [each for each in begun if each.node == self._runtime.node]

    def _start(self, id: str, work: Coroutine[Any, Any, None]) -> None:
        async def attempt() -> None:
            self._tries[id] += 1
            try:
                await work
            except Exception as error:
                if isinstance(error, CannotCheckpoint):
                    cause = failure_phrase(error.reason, error.error)
                else:
                    logger.exception("Could not finish checkpoint %s", id)
                    cause = str(error)
                problem = _("A checkpoint or an undo is not finished, and will be tried again: {cause}")
                self._failures[id] = (
                    self._runtime.now() + RETRY_SECONDS * SECOND,
                    problem.format(cause=cause),
                )
            else:
                self._failures.pop(id, None)
                del self._tries[id]
            finally:
                del self._running[id]

        self._running[id] = asyncio.create_task(attempt())

    def _may_retry(self, id: str, error: CannotCheckpoint) -> bool:
        return error.reason == "low_disk" or (error.reason == "failed" and self._tries[id] < MAX_TRIES)

    async def _compare(self, checkpoint: OpenCheckpoint) -> None:
        runtime, id, store = self._runtime, checkpoint.id, checkpoint.store
        family = [each for each in runtime.state.sessions.values() if each.root == checkpoint.session]
        now, ended_at = runtime.now(), max((each.active_at for each in family), default=0)
        missed_its_end = id in self._inherited and now - self._started_at < PROMPT
        shared = missed_its_end or now - ended_at > PROMPT or self._tries[id] > 1
        has_jobs = any(runtime.state.outcomes.jobs.get(each.id) for each in family)
        # The id follows from this one, so that a second try finds the checkpoint that the first one made.
        carried = sha256(id.encode()).hexdigest()[:16]
        carries = has_jobs and is_unattended(runtime.state, runtime.state.sessions[checkpoint.session], now)
        request = self._projects.request(store, checkpoint.session)
        try:
            compared = await self._workers.run(
                store, taking.finish, request, id, carried if carries else None
            )
        except CannotCheckpoint as error:
            root = runtime.state.sessions.get(checkpoint.session)
            overtaken = root and root.turn and root.turn.position != checkpoint.turn
            if self._may_retry(id, error) and not overtaken:
                raise
            text = self._project_slot(checkpoint.position) | ({"error": error.error} if error.error else {})
            closing = Closing(CheckpointMissed(store, checkpoint.turn, error.reason, id), text)
        else:
            event = CheckpointCompared(
                id, store, checkpoint.turn, compared.counts, shared, carried if carries else None
            )
            closing = Closing(event, _slots(compared))
        await runtime.submit(close_checkpoint, closing)

    async def _finish_undo(self, undo: RunningUndo) -> None:
        try:
            outcome = await self._workers.run(
                undo.store, restoring.carry_out, self._projects.place(undo.store), undo.id
            )
        except CannotCheckpoint as error:
            if self._may_retry(undo.id, error):
                raise
            text = self._project_slot(undo.position) | {"error": failure_phrase(error.reason, error.error)}
            closing = Closing(UndoFinished(undo.id, undo.store, Counts()), text)
        else:
            closing = Closing(
                UndoFinished(undo.id, undo.store, outcome.counts, len(outcome.failed)), _slots(outcome)
            )
        await self._runtime.submit(finish_undo, closing)

    def _project_slot(self, position: int) -> dict[str, str]:
        project = self._runtime.log.text(position).get("project")
        return {"project": project} if project else {}


def _slots(comparison: Comparison) -> dict[str, str]:
    if not comparison.counts.anything:
        return {}
    details = msgspec.json.encode(comparison.details.first(MAX_LOGGED)).decode()
    return {"project": comparison.project, "details": details}
