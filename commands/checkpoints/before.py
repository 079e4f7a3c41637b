"""The checkpoint before a turn, for which the turn's first write waits."""

import asyncio
import logging
import secrets

from commands.checkpoints.after import AfterTurns
from commands.checkpoints.projects import Projects
from commands.checkpoints.store import taking
from commands.checkpoints.store.entries import CannotCheckpoint
from commands.checkpoints.workers import Workers
from commands.decide.checkpoints import Opening, open_checkpoint
from commands.feature import AllowedCall
from commands.runtime import Runtime
from eventstore.events.base import MINUTE
from eventstore.events.checkpoints import CheckpointMissed, CheckpointTaken
from projections.folds.sessions import Session
from projections.folds.turns import latest_turn
from projections.queries.attendance import is_unattended
from projections.queries.tools import CalledTool, expand

# A tool that no profile describes, such as an MCP server's, may write too.
WRITING_KINDS = ("shell", "code", "write", None)
HUMAN_WAIT_SECONDS = 1
# A project that is too big takes a long walk to refuse, so the refusal stands for this long.
REFUSAL_LIFETIME = 10 * MINUTE

logger = logging.getLogger(__name__)


class BeforeTurns:
    def __init__(self, runtime: Runtime, projects: Projects, workers: Workers, after: AfterTurns) -> None:
        self._runtime, self._projects, self._workers, self._after = runtime, projects, workers, after
        self._refused: dict[str, tuple[int, CannotCheckpoint]] = {}  # By store, with when that expires.
        self._copying: set[asyncio.Task[CannotCheckpoint | None]] = set()

    async def attached(self, session: Session) -> None:
        """Get ready for a turn. A wake that may write has its project copied while the model thinks."""
        turns = self._runtime.settings.checkpoints.turns
        if turns == "none" or session.parent or not (project := self._projects.of(session)):
            return
        store = self._projects.store_of(project)
        if self._is_waking_to_write(session):
            self._copy(store, project, session.id, None)
        elif turns == "all":
            self._workers.start_early(store)

    async def before_call(self, call: AllowedCall) -> None:
        """Hold a call that can write until its turn has a checkpoint, or is on record as having none."""
        runtime, session = self._runtime, call.session
        turns = runtime.settings.checkpoints.turns
        turn = latest_turn(runtime.state, session.root)
        if call.kind not in WRITING_KINDS or turns == "none" or turn is None:
            return
        attempts = self._after.attempts(session.root, turn.position)
        if (attempt := attempts.get(session.id)) is None:
            unattended = is_unattended(runtime.state, session, runtime.now())
            if (turns == "unattended" and not unattended) or not (
                project := self._projects.of(session, call.cwd)
            ):
                return
            patience = runtime.settings.checkpoints.wait_seconds if unattended else HUMAN_WAIT_SECONDS
            # Subagents in one project share its checkpoint. A path is never a session's id.
            if project not in attempts:
                protecting = self._protect(
                    session.root, turn.position, project, patience - call.waited, call.ran
                )
                attempts[project] = asyncio.create_task(protecting)
            attempt = attempts[session.id] = attempts[project]
        if not attempt.done():
            await asyncio.shield(attempt)

    async def _protect(self, session: str, turn: int, project: str, patience: float, ran: bool) -> None:
        runtime, store, id = self._runtime, self._projects.store_of(project), secrets.token_hex(8)
        opened = runtime.state.checkpoints.open.values()
        if any((each.session, each.turn, each.store) == (session, turn, store) for each in opened):
            return  # It was taken before a restart, or carried over from the turn that started a job.
        failure: CannotCheckpoint | None = CannotCheckpoint("outage")
        if not ran:
            self._after.tend(store)  # So that the turn before this one is not charged with its writes.
            copying = self._copy(store, project, session, id)
            await asyncio.wait([copying], timeout=max(0, patience))
            # A late copy may hold part of the first write. It is finished all the same, to speed up the next.
            failure = copying.result() if copying.done() else CannotCheckpoint("late")
        text = {"project": project}
        if failure is None:
            opening = Opening(session, CheckpointTaken(id, store, turn), text)
        else:
            text |= {"error": failure.error} if failure.error else {}
            opening = Opening(session, CheckpointMissed(store, turn, failure.reason), text)
        await runtime.submit(open_checkpoint, opening)

    def _copy(
        self, store: str, project: str, session: str, id: str | None
    ) -> asyncio.Task[CannotCheckpoint | None]:
        async def copy() -> CannotCheckpoint | None:
            now = self._runtime.now()
            self._refused = {each: refusal for each, refusal in self._refused.items() if refusal[0] > now}
            if store in self._refused:
                return self._refused[store][1]
            try:
                await self._workers.run(
                    store, taking.begin, self._projects.request(store, session), project, id
                )
            except CannotCheckpoint as error:
                if error.reason == "too_many":
                    self._refused[store] = (now + REFUSAL_LIFETIME, error)
                elif error.reason == "failed":
                    logger.warning("Could not take a checkpoint of %s: %s", project, error.error)
                return error
            return None

        task = asyncio.create_task(copy())
        self._copying.add(task)
        task.add_done_callback(self._copying.discard)
        return task

    def _is_waking_to_write(self, session: Session) -> bool:
        state = self._runtime.state
        waking = (
            each for each in state.notices.values() if (each.session, each.stage) == (session.id, "queued")
        )
        grants = (state.grants[id] for notice in waking for id in notice.grants if id in state.grants)
        allowed = expand((tool for grant in grants for tool in grant.terms.tools), self._runtime.policy)
        kinds = self._runtime.tool_profiles(session).kinds() if allowed else {}
        return any(
            CalledTool(name, kind).among(allowed) for name, kind in kinds.items() if kind in WRITING_KINDS
        )
