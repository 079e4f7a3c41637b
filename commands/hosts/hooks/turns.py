"""Turning hooks and transcripts into turns. The caller holds the session's lock."""

import asyncio
import time
from collections.abc import Mapping
from itertools import islice
from typing import Literal
from uuid import uuid4

from msgspec.structs import replace

from commands.decide.authority import Message
from commands.decide.observing import Observed
from commands.hosts import protocol
from commands.hosts.calls import Calls
from commands.hosts.hooks.dialect import Ending, Opening, Reply, Result, Row, Steering, Unhooked
from commands.hosts.hooks.followed import Followed, OpenCall
from commands.hosts.hooks.payloads import Delivery
from commands.hosts.hooks.speakers import Speakers
from commands.hosts.hooks.transcripts import Line, find_opening, lines_from, size_of
from commands.hosts.sessions import Sessions
from commands.runtime import Runtime
from eventstore.events.base import Event
from eventstore.events.sessions import JobStarted, TurnEnded, TurnExposed, TurnStarted
from projections.folds.sessions import Session
from projections.queries.limits import must_end
from projections.queries.tools import CalledTool

# A host writes its transcript a little after the fact.
OPENING_SECONDS = 3
LAST_REPLY_SECONDS = 1
RETRY_SECONDS = 0.02
LINES_BETWEEN_YIELDS = 200
CONTINUED = "continued"  # The job under which a turn keeps its authority, when the host takes it up again.


class Turns:
    def __init__(self, runtime: Runtime, sessions: Sessions, calls: Calls, speakers: Speakers) -> None:
        self._runtime, self._sessions, self._calls, self._speakers = runtime, sessions, calls, speakers

    def session(self, followed: Followed) -> Session:
        return self._runtime.state.sessions[followed.id]

    async def record(
        self, followed: Followed, what: Message | Event, text: Mapping[str, str] = {}, millis: int = 0
    ) -> None:
        await self._sessions.record([(Observed(followed.id, None, what, text), millis)])

    async def join(self, followed: Followed, delivery: Delivery) -> None:
        """Make sure that the hook's turn is open, that we know who opened it, and what it has cost."""
        running, turn = self.session(followed).turn, delivery.hook.turn
        if followed.id != followed.root:
            if not running:
                await self.begin(followed, turn, delivery)
                await self.record(followed, Message(f"brief-{followed.number}", "user"))
            followed.turn = turn
        elif turn != followed.turn:
            await self.begin(followed, turn, delivery)
        elif not running:
            # Another plugin's Stop hook, or a goal, kept the model working after we saw the turn end.
            await self.record(followed, JobStarted(CONTINUED))
            await self.begin(followed, turn, delivery)
            await self._admit(followed, Message(turn or "unknown", "job", CONTINUED))
        await self.identify(followed, 0 if delivery.late else OPENING_SECONDS, insist=True)
        await self.catch_up(followed, delivery)

    async def begin(self, followed: Followed, turn: str, delivery: Delivery | None, millis: int = 0) -> None:
        await self.identify(followed, insist=True)
        if followed.id == followed.root and turn != followed.turn:
            await self.catch_up(followed, delivery, before=turn)
        await self.end(followed, followed.ending or Ending("aborted"))
        followed.turn, followed.number, followed.began = (
            turn,
            followed.number + 1,
            delivery.time if delivery else millis,
        )
        followed.prompt, followed.presumed, followed.ending = "", None, None
        followed.last_reply = followed.last_reply and followed.last_reply._replace(calls_tools=True)
        await self.record(followed, TurnStarted(followed.number, host_id=turn))

    async def notice_goal_round(self, followed: Followed) -> None:
        """Open the turn at which `catch_up` has stopped, if it is a goal's. No hook announces those."""
        if (
            followed.transcript
            and followed.id == followed.root
            and size_of(followed.transcript) > followed.offset
        ):
            for line in islice(lines_from(followed.dialect, followed.transcript, followed.offset), 1):
                for row in line.rows:
                    if isinstance(row, Opening) and row.by == "goal" and row.turn != followed.turn:
                        await self.begin(followed, row.turn, None, line.time)
                        await self.identify(followed)

    async def identify(self, followed: Followed, seconds: float = 0, insist: bool = False) -> None:
        """Record who opened the turn, if the transcript tells in time. With `insist`, record it anyway."""
        if not self._lacks_opener(followed):
            return
        deadline = time.monotonic() + seconds
        while not (opening := self.opening(followed)) and time.monotonic() < deadline:
            await asyncio.sleep(RETRY_SECONDS)
        if opening or insist:
            await self._admit(followed, await self._speakers.proven(followed, opening))

    def opening(self, followed: Followed) -> Opening | None:
        return find_opening(followed.dialect, followed.transcript, followed.turn or "")

    async def check(self, followed: Followed, message: Message) -> protocol.Entry:
        """Decide whether a message may open the turn."""
        followed.presumed = message
        return await self._sessions.enter(protocol.Step(followed.id, followed.number, 1, []), [message])

    def notice(self, id: str) -> protocol.Message:
        return self._sessions.notice(id)

    async def finish(self, followed: Followed, ending: Ending, delivery: Delivery) -> None:
        """End a turn whose end a hook reports."""
        deadline = time.monotonic() + (LAST_REPLY_SECONDS if ending.outcome == "completed" else 0)
        await self.catch_up(followed, delivery)
        while not (delivery.late or _has_last_reply(followed)) and time.monotonic() < deadline:
            await asyncio.sleep(RETRY_SECONDS)
            await self.catch_up(followed, delivery)
        await self.end(followed, ending, delivery.hook.last_assistant_message or "", delivery.time)

    def must_end(self, followed: Followed) -> bool:
        session = self.session(followed)
        rejected = session.turn is not None and session.turn.rejected
        return rejected or must_end(self._runtime.state, session, self._runtime.now())

    async def end(self, followed: Followed, ending: Ending, reply: str = "", millis: int = 0) -> None:
        if not self.session(followed).turn:
            return
        await self._count_reply(followed, followed.offset, millis)
        for call in followed.calls.values():
            await self.settle(call, "none")
        followed.calls.clear()
        text = {"error": ending.error} if ending.error else {"reply": reply}
        await self.record(followed, TurnEnded(followed.number, None, ending.outcome), text, millis)

    async def end_call(self, followed: Followed, result: Result, millis: int = 0) -> None:
        id = result.ended.call_id
        if call := followed.calls.pop(id, None):
            await self.settle(call, "yes" if result.ran else "no" if result.declined else "none")
        if id in self._runtime.state.outcomes.calls.get(followed.id, ()):
            await self.record(followed, result.ended, {"output": result.output}, millis)

    async def settle(self, call: OpenCall, answer: Literal["yes", "no", "none"]) -> protocol.Reply | None:
        """Record how a dialog about a call ended. The host does not say, so we go by whether the call ran."""
        id = call.question.id if call.question else call.host_question
        call.question = call.host_question = None
        if id is None:
            return None
        return await self._calls.answer(protocol.Answer(uuid4().hex, call.call.session, id, answer))

    async def catch_up(
        self, followed: Followed, delivery: Delivery | None, before: str | None = None
    ) -> None:
        """Record the transcript's new rows, up to the opening of the turn `before`.

        With no hook to say which turn is running, it stops at the opening of any other turn.
        """
        transcript = followed.transcript
        if not transcript or self._lacks_opener(followed) or size_of(transcript) <= followed.offset:
            return
        for count, line in enumerate(lines_from(followed.dialect, transcript, followed.offset), 1):
            opened = {row.turn for row in line.rows if isinstance(row, Opening)} - {followed.turn}
            if followed.id == followed.root and opened and (delivery is None or before in opened):
                return
            if delivery and delivery.late and line.time > delivery.time:
                return
            for row in line.rows:
                await self._take(followed, row, line)
            followed.offset = line.end
            if count % LINES_BETWEEN_YIELDS == 0:
                await asyncio.sleep(0)

    async def _take(self, followed: Followed, row: Row, line: Line) -> None:
        match row:
            case Reply() if not (followed.last_reply and followed.last_reply.id == row.id):
                if followed.unfinished_reply and followed.unfinished_reply.id != row.id:
                    await self._count_reply(followed, followed.offset, line.time)
                followed.unfinished_reply = row
                if row.complete:
                    await self._count_reply(followed, line.end, line.time)
            case Reply() if followed.last_reply:
                followed.last_reply = row
            case Result():
                await self.end_call(followed, row, line.time)
            case Unhooked(tool) if self._exposes(followed, tool):
                await self.record(followed, TurnExposed(), millis=line.time)
            case Steering(id, text) if followed.id == followed.root and line.time >= followed.began:
                seq = self._seq(followed, line.end)
                steer = Observed(followed.id, seq, Message(id, "user", text=text, step=2), {})
                await self._sessions.record([(steer, line.time)])
            case Ending() if followed.ending and followed.ending.outcome == "error":
                pass  # The row that closes a failed turn does not say that it failed.
            case Ending() if row.turn == followed.turn or (not row.turn and line.time > followed.began):
                followed.ending = row

    def _exposes(self, followed: Followed, tool: str) -> bool:
        session = self.session(followed)
        profile = self._runtime.tool_profiles(session).of(tool)
        exposing = self._runtime.state.policy(session.node).taint.exposing_tools
        already = session.turn and session.turn.exposed
        return not already and CalledTool(tool, profile.kind if profile else None).among(exposing)

    async def _count_reply(self, followed: Followed, offset: int, millis: int) -> None:
        if reply := followed.unfinished_reply:
            seq = self._seq(followed, offset)
            replied = Observed(followed.id, seq, replace(reply.usage, seq=seq), {"reply": reply.text})
            await self._sessions.record([(replied, millis)])
            followed.unfinished_reply, followed.last_reply = None, reply

    def _seq(self, followed: Followed, offset: int) -> int:
        """A number that leaves the session's `next_seq` at this offset, where a restart goes on reading."""
        return max(offset - 1, self.session(followed).next_seq)

    async def _admit(self, followed: Followed, message: Message) -> None:
        presumed = followed.presumed
        checked = presumed and (presumed.kind, presumed.source) == (message.kind, message.source)
        if not (checked or message.kind in ("user", "guest")):
            await self.check(followed, message)
        await self.record(followed, message)

    def _lacks_opener(self, followed: Followed) -> bool:
        turn = self.session(followed).turn
        return turn is not None and turn.opener is None


def _has_last_reply(followed: Followed) -> bool:
    reply = followed.unfinished_reply or followed.last_reply
    return followed.transcript is None or (reply is not None and not reply.calls_tools)
