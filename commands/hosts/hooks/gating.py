"""The hooks around a tool call: before it, while the host asks about it, and after it."""

import time
from typing import Literal
from uuid import uuid4

from commands.gate.tool_call import ToolCall
from commands.hosts import protocol
from commands.hosts.adapter import Parts
from commands.hosts.calls import Calls
from commands.hosts.hooks.dialect import Dialect, Result
from commands.hosts.hooks.followed import Followed, Following, OpenCall
from commands.hosts.hooks.payloads import (
    NO_DECISION,
    Delivery,
    Output,
    close_dialog,
    context,
    deny,
    permission,
)
from commands.hosts.hooks.speakers import Speakers
from commands.hosts.hooks.turns import Turns
from commands.hosts.hooks.wording import held_text
from commands.hosts.questions import Questions
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import JobStarted
from projections.folds.bounds import MAX_RUNNING_CALLS
from projections.language import _
from projections.queries.attendance import is_unattended

LOOK_SECONDS = 0.5


class Gating:
    def __init__(
        self,
        service: Parts,
        calls: Calls,
        questions: Questions,
        following: Following,
        turns: Turns,
        speakers: Speakers,
    ) -> None:
        self._service, self._runtime, self._calls, self._questions = (
            service,
            service.runtime,
            calls,
            questions,
        )
        self._following, self._turns, self._speakers = following, turns, speakers

    async def before(self, dialect: Dialect, delivery: Delivery) -> Output:
        followed = await self._following.follow(dialect, delivery)
        async with followed.lock:
            await self._turns.join(followed, delivery)
        call = self._call(followed, delivery)
        if delivery.late:
            late = protocol.LateCall(call, delivery.time, delivery.allowed, delivery.refused)
            await self._calls.late(protocol.LateCalls([late]))
            return NO_DECISION
        if (turn := self._turns.session(followed).turn) and turn.rejected:
            return self._ending_turn(followed, deny(held_text(self._runtime.state, followed.id)))
        reply = await self._calls.gate(call)
        if not (reply.ok or reply.question):
            await self._turns.end_call(followed, Result(CallEnded(None, call.call_id, "error"), reply.text))
            return self._ending_turn(followed, deny(reply.text))
        self._remember(followed, OpenCall(call, reply.question))
        if question := reply.question:
            # We hear of a yes only after the call has run, which is too late for a checkpoint.
            await self._calls.prepare_for(call)
            return permission("ask", f"wakeledger: {question.title}\n{question.detail}")
        if call.tool in self._service.tools and dialect.asks:
            return permission("allow", "wakeledger")  # Our tools ask for themselves, where they need to.
        return context("PreToolUse", reply.text)

    async def after(self, dialect: Dialect, delivery: Delivery) -> Output:
        followed = await self._following.follow(dialect, delivery)
        async with followed.lock:
            await self._turns.catch_up(followed, delivery)
            if result := dialect.read_result(delivery.hook):
                await self._turns.end_call(followed, result, delivery.time)
            await self.keep_schedule(followed, delivery)
        return self._ending_turn(followed, NO_DECISION)

    async def keep_schedule(self, followed: Followed, delivery: Delivery) -> None:
        """Let the turns of a schedule go on with the authority of the turn that made it, if they may."""
        session = self._turns.session(followed)
        if schedule := followed.dialect.schedule_made(delivery.hook, lambda: self._speakers.in_loop(session)):
            await self._turns.record(followed, JobStarted(schedule))

    async def dialog(self, dialect: Dialect, delivery: Delivery) -> Output:
        """Keep a permission dialog from holding up unattended work for ever."""
        followed, hook = await self._following.follow(dialect, delivery), delivery.hook
        call = self._call_asked_about(followed, self._our_name(dialect, hook.tool_name), hook.tool_input)
        if call is None:
            return NO_DECISION
        host = self._following.host_of(followed)
        # Elsewhere the dialog would wait for this hook, so it must answer at once.
        beside_dialog = dialect.asks and host is not None and host.profile == "terminal"
        if call.question:
            seconds = self._questions.patience(self._turns.session(followed))
            return (
                await self._wait(followed, call, call.question.id, seconds) if beside_dialog else NO_DECISION
            )
        while beside_dialog and not is_unattended(
            self._runtime.state, self._turns.session(followed), self._runtime.now()
        ):
            await self._runtime.changed(LOOK_SECONDS)
            if not self._still_asking(followed, call):
                return NO_DECISION
        if not (beside_dialog or self._turns.session(followed).authority.kind == "wake"):
            return NO_DECISION
        profile = self._runtime.tool_profiles(self._turns.session(followed)).of(call.call.tool)
        text = _("Allow {tool}?").format(tool=call.call.tool)
        about: Literal["question", "approval"] = (
            "question" if profile and profile.kind == "ask" else "approval"
        )
        wait = await self._questions.asking(
            protocol.Asking(uuid4().hex, call.call, about, "permission", text)
        )
        if wait.question is None:
            return close_dialog(None)
        call.host_question = wait.question
        return await self._wait(followed, call, wait.question, wait.timeout_seconds if beside_dialog else 0)

    async def _wait(self, followed: Followed, call: OpenCall, id: str, seconds: float) -> Output:
        """Wait until the human answers, in the dialog or elsewhere, or until their time is up."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._turns.must_end(followed):
            await self._runtime.changed(LOOK_SECONDS)
            if not self._still_asking(followed, call):
                return NO_DECISION
            if (approval := self._runtime.state.approvals.get(id)) is None or approval.approved:
                break
        if (reply := await self._turns.settle(call, "none")) is None:
            return NO_DECISION
        return close_dialog(None if reply.ok else reply.text)

    def _still_asking(self, followed: Followed, call: OpenCall) -> bool:
        if followed.calls.get(call.call.call_id) is not call:
            return False
        host = self._following.host_of(followed)
        activity = host and followed.dialect.activity(followed.home, host.process.pid)
        call.shown |= bool(activity and activity.status == "asking")
        return not (call.shown and activity and activity.status != "asking")

    def _call_asked_about(self, followed: Followed, tool: str, arguments: object) -> OpenCall | None:
        """This hook gives no id, and may give the arguments with more fields than the model did."""
        same_tool = [each for each in reversed(followed.calls.values()) if each.call.tool == tool]
        return next((each for each in same_tool if _agrees(each.call.arguments, arguments)), None)

    def _call(self, followed: Followed, delivery: Delivery) -> ToolCall:
        hook, host = delivery.hook, self._following.host_of(followed)
        has_dialogs = host is not None and host.profile != "headless" and hook.permission_mode != "dontAsk"
        return ToolCall(
            delivery.key,
            followed.id,
            hook.tool_use_id or delivery.key,
            self._our_name(followed.dialect, hook.tool_name),
            hook.tool_input,
            hook.cwd,
            can_ask=followed.dialect.asks and has_dialogs,
            policy_asks=hook.permission_mode != "bypassPermissions",
            protected=followed.protected,
        )

    def _our_name(self, dialect: Dialect, tool: str) -> str:
        bare = tool.removeprefix(dialect.our_prefix)
        return bare if bare in self._service.common_tools else tool

    def _remember(self, followed: Followed, call: OpenCall) -> None:
        followed.calls[call.call.call_id] = call
        if len(followed.calls) > MAX_RUNNING_CALLS:
            del followed.calls[next(iter(followed.calls))]
        profile = self._runtime.tool_profiles(self._turns.session(followed)).of(call.call.tool)
        if profile and profile.kind == "delegate" and (root := self._following.all.get(followed.root)):
            root.spawner = followed.id

    def _ending_turn(self, followed: Followed, output: Output) -> Output:
        """Codex takes `continue` for a failure of the hook, and may then run the call that it denies."""
        if followed.dialect.ends_turns and self._turns.must_end(followed):
            return output | {"continue": False, "stopReason": held_text(self._runtime.state, followed.id)}
        return output


def _agrees(called: object, asked: object) -> bool:
    if isinstance(called, dict) and isinstance(asked, dict):
        return all(asked[name] == value for name, value in called.items() if name in asked)
    return called == asked
