"""The prompt hook: it redeems our waking lines, and keeps held work from reaching the model."""

from commands.decide.authority import Message
from commands.hosts import protocol
from commands.hosts.hooks.dialect import Dialect, Ending
from commands.hosts.hooks.followed import Followed, Following
from commands.hosts.hooks.notices import beside_prompt
from commands.hosts.hooks.payloads import NO_DECISION, Delivery, Output, block_prompt, context
from commands.hosts.hooks.speakers import Speakers
from commands.hosts.hooks.tokens import line_for, lines_in, probe_file, probe_line
from commands.hosts.hooks.turns import Turns
from commands.hosts.hooks.waking import Waker
from commands.hosts.hooks.wording import held_text, stale_text
from commands.runtime import Runtime
from projections.language import _


class Prompts:
    def __init__(
        self, runtime: Runtime, following: Following, turns: Turns, speakers: Speakers, waker: Waker
    ) -> None:
        self._runtime, self._following, self._turns = runtime, following, turns
        self._speakers, self._waker = speakers, waker
        self._secret = runtime.home.secret("fingerprint")

    async def submitted(self, dialect: Dialect, delivery: Delivery) -> Output:
        hook = delivery.hook
        if hook.agent_id:
            return NO_DECISION  # A subagent's brief. Its turn begins with its start, or its first call.
        lines = lines_in(dialect, hook.prompt)
        if probe_line() in lines:
            probe_file(self._runtime.home).touch()
        if lines and self._notice_for(hook.session_id, lines) is None:
            return block_prompt(stale_text())
        followed = await self._following.follow(dialect, delivery)
        async with followed.lock:
            if lines:
                return await self._redeem(followed, delivery, lines)
            if (report := dialect.read_report(hook.prompt)) and report.ended:
                await self._turns.record(followed, report.ended, millis=delivery.time)
            if hook.turn == followed.turn:
                await self._join(followed, delivery)
                return NO_DECISION
            await self._turns.begin(followed, hook.turn, delivery)
            followed.prompt = hook.prompt
            return NO_DECISION if delivery.late else await self._open(followed)

    def _notice_for(self, session: str, lines: dict[str, str]) -> str | None:
        for line, id in lines.items():
            notice = self._runtime.state.notices.get(id)
            waits = notice and notice.stage == "queued" and notice.session == session
            if notice and waits and line == line_for(notice, self._secret):
                return id
        return None

    async def _redeem(self, followed: Followed, delivery: Delivery, lines: dict[str, str]) -> Output:
        if (id := self._notice_for(followed.id, lines)) is None:
            return block_prompt(stale_text())
        if delivery.hook.turn == followed.turn:
            self._waker.send_again(id)
            return block_prompt(_("wakeledger will wake this session when its turn is over."))
        await self._turns.begin(followed, delivery.hook.turn, delivery)
        entry = await self._turns.check(followed, Message(id, "notice", id))
        if not entry.enter:
            return await self._refuse(followed)
        return await self._told(followed, [self._turns.notice(id), *entry.add])

    async def _open(self, followed: Followed) -> Output:
        opening = self._turns.opening(followed)
        message = await (
            self._speakers.proven(followed, opening) if opening else self._speakers.presumed(followed)
        )
        entry = await self._turns.check(followed, message)
        if not entry.enter:
            return await self._refuse(followed)
        if opening:
            await self._turns.record(followed, message)
        return await self._told(followed, entry.add)

    async def _join(self, followed: Followed, delivery: Delivery) -> None:
        """Record a message that enters the running turn. It changes no authority."""
        if not self._turns.session(followed).turn:
            return
        await self._turns.join(followed, delivery)
        message = Message(delivery.key, "user", text=delivery.hook.prompt, step=2)
        if followed.dialect.read_report(message.text):
            await self._turns.record(followed, await self._speakers.reported(followed, message))
        elif followed.dialect.only_humans_steer:
            await self._turns.record(followed, message)

    async def _refuse(self, followed: Followed) -> Output:
        reason = held_text(self._runtime.state, followed.id)
        await self._turns.end(followed, Ending("blocked"))
        return block_prompt(reason)

    async def _told(self, followed: Followed, messages: list[protocol.Message]) -> Output:
        texts = []
        for message in messages:
            if notice := self._runtime.state.notices.get(message.id):
                texts.append(beside_prompt(notice, message.text))
                await self._turns.record(followed, Message(message.id, "notice", notice.id, message.text))
            else:
                texts.append(message.text)
        return context("UserPromptSubmit", "\n\n".join(texts))
