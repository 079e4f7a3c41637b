"""The one way into the log: decide, append, commit, and only then answer."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

import msgspec

from commands.decide.base import C, Decider, R, Rejected
from eventstore.codec import as_stored
from eventstore.errors import Conflict, LogError
from eventstore.records import Answer, Entry, Record
from eventstore.writer import Writer
from projections.folding import FOLD_VERSION, decode_state, encode_state, nearest_snapshot
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.language import _

MAX_QUEUED_COMMANDS = 1024
SNAPSHOT_EVERY = 2000

logger = logging.getLogger(__name__)


class Overloaded(Rejected):
    pass


@dataclass(slots=True)
class _Submission:
    decider: Decider[Any, Any]
    command: Any
    key: str | None
    future: asyncio.Future[Any]
    answer: Any = None
    error: Exception | None = None


class Dispatcher:
    """Commands that arrive together share one commit.

    Deciding and committing happen in one callback of the event loop, so nothing else ever sees a state
    that is ahead of the log. `state` is replaced when a change is undone: read it anew after any await.
    """

    def __init__(
        self, writer: Writer, node: str, clock: Callable[[], int], snapshot_every: int = SNAPSHOT_EVERY
    ) -> None:
        self.writer, self.node, self.clock = writer, node, clock
        self.failure: str | None = None  # Why the last append failed, until one succeeds.
        self.state = nearest_snapshot(writer)
        self._snapshot_every = snapshot_every
        # Together these are the committed state, from which an uncommitted change is undone.
        self._checkpoint = encode_state(self.state)
        self._tail: list[Record] = []
        self._queue: list[_Submission] = []
        self._changed = asyncio.Event()
        self.catch_up()

    async def submit(self, decider: Decider[C, R], command: C, key: str | None = None) -> R:
        """A command with a `key` takes effect once: its retries get the first answer."""
        if len(self._queue) >= MAX_QUEUED_COMMANDS:
            raise Overloaded(
                _("{most} commands are queued already. Try again shortly.").format(most=MAX_QUEUED_COMMANDS)
            )
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._flush)
        future: asyncio.Future[R] = loop.create_future()
        self._queue.append(_Submission(decider, command, key and f"{decider.__name__}:{key}", future))
        return await future

    def answer(self, decider: Decider[Any, R], key: str) -> R | None:
        """What a command was told, if it has been committed."""
        key = f"{decider.__name__}:{key}"
        stored = self.writer.answers([key]).get(key)
        return None if stored is None else _answer_decoder(decider)(stored.value)

    async def changed(self, timeout: float) -> None:
        """Wait until the state moves on, but no longer than `timeout` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._changed.wait()

    def catch_up(self) -> None:
        """Fold what was appended by others: earlier runs, or other machines."""
        for record in self.writer.read(self.state.position):
            if record.position != self.state.position + 1:
                raise LogError(
                    _("Event {position} is missing from the log. Restore a backup.").format(
                        position=self.state.position + 1
                    )
                )
            evolve(self.state, record)
            self._committed([record])

    def _flush(self) -> None:
        batch, self._queue = self._queue, []
        try:
            self._commit(batch)
        except Exception as error:  # noqa: BLE001 - every caller is handed it
            for submission in batch:
                submission.error = error
        for submission in batch:
            if submission.future.done():
                continue
            if submission.error:
                submission.future.set_exception(submission.error)
            else:
                submission.future.set_result(submission.answer)

    def _commit(self, batch: list[_Submission]) -> None:
        with self.writer.turn():
            try:
                self._decide_and_append(batch)
            except Conflict:
                # The turn was lost with the connection, or our own commit went in and its reply did not come.
                self._decide_and_append(batch)

    def _decide_and_append(self, batch: list[_Submission]) -> None:
        if not self.writer.exclusive:
            self.catch_up()
        entries: list[Entry] = []
        answers: dict[str, Answer] = {}
        earlier = self.writer.answers(submission.key for submission in batch if submission.key)
        try:
            for submission in batch:
                key, submission.error = submission.key, None
                if key and (stored := earlier.get(key) or answers.get(key)):
                    submission.answer = _answer_decoder(submission.decider)(stored.value)
                else:
                    self._decide(submission, entries, answers)
            if not entries:
                return
            self.writer.append(entries, answers)
        except BaseException as error:
            if entries:
                self._rewind([])
                if not isinstance(error, Conflict):
                    self.failure = str(error)
            raise
        self.failure = None
        self._committed([entry.record for entry in entries])

    def _decide(self, submission: _Submission, entries: list[Entry], answers: dict[str, Answer]) -> None:
        key, kept = submission.key, len(entries)
        try:
            submission.answer = carry_out(
                submission.decider, self.state, submission.command, self.clock(), self.node, entries
            )
            if key and len(entries) > kept:
                answers[key] = Answer(msgspec.json.encode(submission.answer))
        except Exception as error:  # noqa: BLE001 - its caller is handed it, and the rest go on
            submission.error = error
            if len(entries) > kept:
                del entries[kept:]
                self._rewind(entries)

    def _rewind(self, keeping: list[Entry]) -> None:
        self.state = decode_state(self._checkpoint)
        for record in (*self._tail, *(entry.record for entry in keeping)):
            evolve(self.state, record)

    def _committed(self, records: list[Record]) -> None:
        self._tail += records
        # At round positions, so that machines that share a log mostly save the same snapshots.
        if self.state.position % self._snapshot_every < len(records):
            self._checkpoint, self._tail = encode_state(self.state), []
            try:
                self.writer.save_snapshot(self.state.position, FOLD_VERSION, self._checkpoint)
            except LogError as error:
                # The events are safe, so their commands have succeeded. A snapshot only saves time.
                logger.warning("Could not save a snapshot: %s", error)
        self._changed.set()
        self._changed.clear()


def carry_out(
    decider: Decider[C, R], state: State, command: C, now: int, node: str, entries: list[Entry]
) -> R:
    """Run a decider, folding each of its facts into `state` and adding it to `entries`."""
    first, decision = state.position + 1, decider(state, command, now)
    try:
        fact = next(decision)
        while True:
            record = Record(
                state.position + 1, now, node, fact.session, fact.cause, first, as_stored(fact.event)
            )
            entries.append(Entry(record, fact.text))
            evolve(state, record)
            fact = decision.send(record.position)
    except StopIteration as finished:
        answer: R = finished.value
        return answer


@cache
def _answer_decoder(decider: Decider[Any, Any]) -> Callable[[bytes], Any]:
    answer_type = get_args(get_type_hints(decider)["return"])[-1]
    return msgspec.json.Decoder(answer_type).decode
