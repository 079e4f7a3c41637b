"""The one way into the log: decide, append, commit, and only then answer."""

import asyncio
import logging
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

import msgspec

from commands.decide.base import C, Decider, R, Rejected
from commands.idempotency import ANSWERS_KEPT, Key
from eventstore.codec import as_stored
from eventstore.errors import Conflict, LogError
from eventstore.events.base import HOUR
from eventstore.records import Answer, Entry, Record
from eventstore.writer import Writer
from projections.folding import FOLD_VERSION, decode_state, encode_state, nearest_snapshot
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.language import _

MAX_QUEUED_COMMANDS = 1024
SNAPSHOT_EVERY = 2000
WATCHERS_WAIT_SECONDS = 0.02

logger = logging.getLogger(__name__)


class Overloaded(Rejected):
    pass


class KeyReused(Rejected):
    pass


@dataclass(slots=True)
class _Submission:
    decider: Decider[Any, Any]
    command: Any
    key: Key | None
    future: asyncio.Future[Any]
    context: Context  # The caller's, so that a refusal is worded in the language that it asked in.
    answer: Any = None
    error: Exception | None = None


class Dispatcher:
    """Carries out commands against the log. Commands that arrive together share one commit.

    Deciding and committing happen in one callback of the event loop, so nothing else ever sees a state
    that is ahead of the log. `state` is replaced when a change is undone: read it anew after any await.
    """

    def __init__(
        self, writer: Writer, node: str, clock: Callable[[], int], snapshot_every: int = SNAPSHOT_EVERY
    ) -> None:
        self.writer, self.node, self.clock = writer, node, clock
        self.log = writer  # For look-ups from the loop.
        self.failure: str | None = None  # Why the last append failed, until one succeeds.
        self._working = nearest_snapshot(writer)
        self._snapshot_every = snapshot_every
        # Together these are the committed state, from which an uncommitted change is undone.
        self._checkpoint = encode_state(self._working)
        self._tail: list[Record] = []
        self._queue: list[_Submission] = []
        self._changed = asyncio.Event()
        self._forgot_at = 0
        self.catch_up()

    @property
    def state(self) -> State:
        return self._working

    def close(self) -> None:
        """Free what the dispatcher opened itself. The writer stays open."""

    async def submit(self, decider: Decider[C, R], command: C, key: Key | None = None) -> R:
        """Carry out a command. With a `key` it takes effect once, and its retries get the first answer."""
        if len(self._queue) >= MAX_QUEUED_COMMANDS:
            raise Overloaded(
                _("{most} commands are queued already. Try again shortly.").format(most=MAX_QUEUED_COMMANDS)
            )
        if key:
            if key.submitted:
                raise RuntimeError(f"{key.name} was used for a command already, so this one would be skipped")
            key.submitted = True
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._flush)
        future: asyncio.Future[R] = loop.create_future()
        self._queue.append(_Submission(decider, command, key, future, copy_context()))
        return await future

    def answer(self, decider: Decider[Any, R], key: Key | None) -> R | None:
        """What the command with this key returned, if it has been committed."""
        earlier = _earlier_answer(decider, key, self.log.answers(_stored_names(decider, key)))
        return None if earlier is None else _answer_decoder(decider)(earlier.value)

    def refuse_reuse(self, key: Key | None) -> None:
        """Raise `KeyReused` if a different request has been answered under this key. `submit` does too."""
        if key:
            _refuse_reuse(key, self.log.answers([key.name]).get(key.name))

    async def tend(self) -> None:
        """Do the log's own chores. Call it about once a second."""
        self.writer.scrub()
        self._forget_old_answers()

    def _forget_old_answers(self) -> None:
        """Delete expired answers: once an hour, or a page at each call while there are many."""
        now = self.clock()
        if abs(now - self._forgot_at) >= HOUR and not self.writer.forget_answers(now):
            self._forgot_at = now

    async def changed(self, timeout: float) -> None:
        """Wait until the state moves on, but no longer than `timeout` seconds."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._changed.wait()
                # The command's caller is answered first, and a burst of commits costs each watcher one look.
                await asyncio.sleep(WATCHERS_WAIT_SECONDS)

    def catch_up(self) -> None:
        """Fold the events that earlier runs or other machines appended."""
        for record in self.writer.read(self._working.position):
            if record.position != self._working.position + 1:
                raise LogError(
                    _("Event {position} is missing from the log. Restore a backup.").format(
                        position=self._working.position + 1
                    )
                )
            evolve(self._working, record)
            self._committed([record])

    def _flush(self) -> None:
        batch, self._queue = self._queue, []
        try:
            self._commit(batch)
        except Exception as error:  # noqa: BLE001 - it is raised again in every caller
            self._reply(batch, error)
        else:
            self._reply(batch)

    def _reply(self, batch: list[_Submission], failure: Exception | None = None) -> None:
        for submission in batch:
            if submission.future.done():
                continue
            if error := failure or submission.error:
                submission.future.set_exception(error)
            else:
                submission.future.set_result(submission.answer)

    def _commit(self, batch: list[_Submission]) -> None:
        try:
            with self.writer.turn():
                self._decide_and_append(batch)
        except Conflict:
            # The write lock was lost with the connection, or our commit went in and its reply was lost.
            with self.writer.turn():
                self._decide_and_append(batch)

    def _decide_and_append(self, batch: list[_Submission]) -> None:
        if not self.writer.exclusive:
            self.catch_up()
        entries: list[Entry] = []
        answers: dict[str, Answer] = {}
        names = (name for each in batch for name in _stored_names(each.decider, each.key))
        known = ChainMap(answers, self.writer.answers(names))
        try:
            for submission in batch:
                submission.context.run(self._decide, submission, entries, known)
            if not (entries or answers):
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

    def _decide(
        self, submission: _Submission, entries: list[Entry], known: MutableMapping[str, Answer]
    ) -> None:
        decider, key, kept = submission.decider, submission.key, len(entries)
        submission.error = None
        try:
            if earlier := _earlier_answer(decider, key, known):
                submission.answer = _answer_decoder(decider)(earlier.value)
                return
            now = self.clock()
            submission.answer = carry_out(decider, self._working, submission.command, now, self.node, entries)
            if key:
                known[key.name] = Answer(
                    msgspec.json.encode(submission.answer), key.request, now + ANSWERS_KEPT
                )
        except Exception as error:  # noqa: BLE001 - it is raised again in this command's caller
            submission.error = error
            if len(entries) > kept:
                del entries[kept:]
                self._rewind(entries)

    def _rewind(self, keeping: list[Entry]) -> None:
        self._working = decode_state(self._checkpoint)
        for record in (*self._tail, *(entry.record for entry in keeping)):
            evolve(self._working, record)

    def _committed(self, records: list[Record]) -> None:
        self._tail += records
        # Snapshots are taken at round positions, so that machines on one log mostly save the same ones.
        if self._working.position % self._snapshot_every < len(records):
            self._checkpoint, self._tail = encode_state(self._working), []
            try:
                self.writer.save_snapshot(self._working.position, FOLD_VERSION, self._checkpoint)
            except LogError as error:
                # The events are safe, so their commands have succeeded. A snapshot only saves time.
                logger.warning("Could not save a snapshot: %s", error)
        self._announce(records)

    def _announce(self, records: list[Record]) -> None:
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


def _stored_names(decider: Decider[Any, Any], key: Key | None) -> tuple[str, ...]:
    """Format 1 named a key after its decider's function. Such keys expire a month after an upgrade."""
    return () if key is None else (key.name, f"{decider.__name__}:{key.id}")


def _earlier_answer(
    decider: Decider[Any, Any], key: Key | None, known: Mapping[str, Answer]
) -> Answer | None:
    if key is None:
        return None
    name, format_1_name = _stored_names(decider, key)
    if (earlier := known.get(name)) is None:
        earlier = known.get(format_1_name)
        return earlier if earlier and earlier.request is None else None
    _refuse_reuse(key, earlier)
    return earlier


def _refuse_reuse(key: Key, earlier: Answer | None) -> None:
    if earlier and earlier.request not in (None, key.request):
        raise KeyReused(
            _(
                "This idempotency key was already used for a different request, or on another machine. "
                "Nothing was done. Send each new request with a new key."
            )
        )


@cache
def _answer_decoder(decider: Decider[Any, Any]) -> Callable[[bytes], Any]:
    answer_type = get_args(get_type_hints(decider)["return"])[-1]
    return msgspec.json.Decoder(answer_type).decode
