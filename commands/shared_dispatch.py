"""The dispatcher for a log on a server, where a commit may wait for another machine or a stalled server."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import Connection

from commands.dispatch import Dispatcher
from eventstore.chain import EMPTY
from eventstore.errors import LogError, Unreachable
from eventstore.postgres import Postgres
from eventstore.records import Record
from eventstore.writer import Writer
from projections.folding import decode_state, encode_state
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.language import _

LOOK_UP_SECONDS = 2


class SharedDispatcher(Dispatcher):
    """Takes its turn, decides and commits in a thread, on a state of that thread's own.

    The loop folds what was committed into a second state, so it never sees one that is ahead of the log.
    The loop's own look-ups use a second connection. Once the server is found unreachable they fail at
    once, until the thread reaches it again.
    """

    def __init__(self, writer: Writer, node: str, clock: Callable[[], int], snapshot_every: int) -> None:
        assert isinstance(writer.database, Postgres)
        self._unpublished: list[Record] | None = None  # None while the log is first folded.
        self._folded = EMPTY  # An event that is part of the state, and as late a one as is known.
        super().__init__(writer, node, clock, snapshot_every)
        self._published, self._unpublished = decode_state(encode_state(self._working)), []
        self._look_ups = _LookUps(writer.database.url, LOOK_UP_SECONDS)
        self.log = Writer(self._look_ups)
        self._thread = ThreadPoolExecutor(1, "commits")
        self._one_at_a_time = asyncio.Lock()
        self._turn_failed = False
        self._flushes: set[asyncio.Task[None]] = set()

    @property
    def state(self) -> State:
        return self._published

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self.log.close()

    async def tend(self) -> None:
        def work() -> None:
            if self._turn_failed:  # Trying again keeps the cause in `status` for as long as it lasts.
                self._commit([])
                self._turn_failed = False
            self.catch_up()
            self._forget_old_answers()

        async with self._one_at_a_time:
            await self._in_thread(work)

    def catch_up(self) -> None:
        """A server can go back in time, by a restore or a failover, and other machines then write on.

        Their events must not be folded onto a state whose own events the log no longer holds.
        """
        folded = self._folded = max(self._folded, self.writer.appended)
        head = self.writer.head()
        if head == folded:
            return
        if self.writer.head(folded.position) != folded:
            problem = _(
                "The log no longer holds event {position} as this service read it, so the server was "
                "restored or has failed over. Restart wakeledger, and check your latest pauses and grants."
            )
            raise LogError(problem.format(position=folded.position))
        super().catch_up()
        self._folded = head

    def _flush(self) -> None:
        flush = asyncio.create_task(self._flush_in_thread())
        self._flushes.add(flush)  # The loop alone would not keep the task alive.
        flush.add_done_callback(self._flushes.discard)

    async def _flush_in_thread(self) -> None:
        async with self._one_at_a_time:
            batch, self._queue = self._queue, []
            if not batch:
                return
            try:
                await self._in_thread(lambda: self._commit(batch))
            except Exception as error:  # noqa: BLE001 - it is raised again in every caller
                self._turn_failed = True
                self._reply(batch, error)
            else:
                self._reply(batch)

    async def _in_thread(self, work: Callable[[], None]) -> None:
        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, work)
            self._look_ups.outage = None
        except Unreachable as error:
            self._look_ups.outage = str(error)
            waiting, self._queue = self._queue, []  # They have waited for the server too.
            self._reply(waiting, error)
            raise
        finally:
            self._publish()

    def _announce(self, records: list[Record]) -> None:
        if self._unpublished is not None:
            self._unpublished += records

    def _publish(self) -> None:
        records, self._unpublished = self._unpublished or [], []
        for record in records:
            evolve(self._published, record)
        if records:
            super()._announce(records)


class _LookUps(Postgres):
    outage: str | None = None

    def _connect(self) -> Connection:
        if self.outage:
            raise Unreachable(self.outage)
        return super()._connect()

    def _explain(self, verb: str, error: Exception) -> LogError:
        explained = super()._explain(verb, error)
        if isinstance(explained, Unreachable):
            self.outage = str(explained)
        return explained
