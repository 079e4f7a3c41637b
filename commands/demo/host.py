"""A stand-in for DSH. It speaks the bridge's protocol, makes its edits, and runs none of its commands."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import Any

from commands.hosts import protocol

BRIDGE = "demo"
_OUR_TOOLS = ("alarm_set", "grant_request", "remember", "report")
_MODEL = {"provider": "deepseek-official", "model": "deepseek-v4-pro"}
_APPROVAL = re.compile(r"(?a)\b(a\d+)\b")  # An approval's id, as it appears in denials and notices.

Send = Callable[[str, Any], Awaitable[Any]]
Script = Callable[["Chat"], Awaitable[None]]


class SimulatedHost:
    def __init__(self, send: Send, work: Callable[[int], Awaitable[None]]) -> None:
        self.send = send
        self.work = work  # Lets a number of seconds pass, as a model or a tool would.
        self.chats: dict[str, Chat] = {}
        self.ids = (f"demo-{number}" for number in count(1))

    async def hello(self) -> None:
        await self.send(
            "hello", protocol.Hello(protocol.PROTOCOL_VERSION, BRIDGE, BRIDGE, "demo", "simulated")
        )

    async def open(self, id: str, cwd: str, parent: str | None = None, preset: str | None = None) -> "Chat":
        await self.send("attach", protocol.Attach(BRIDGE, id, 1, 0, parent, cwd, preset))
        self.chats[id] = Chat(self, id, cwd)
        return self.chats[id]

    async def obey(self, known: str = "") -> str:
        """Wait for orders that differ from the `known` digest, then wake the sessions that they name."""
        orders: protocol.Orders = await self.send("poll", protocol.Poll(BRIDGE, known))
        for session in orders.wake:
            await self.chats[session].wake()
        return orders.digest


class Chat:
    """One simulated session. Its methods send what the bridge would send as the session's turns run."""

    def __init__(self, host: SimulatedHost, id: str, cwd: str) -> None:
        self.host, self.id, self.cwd = host, id, cwd
        self.on_wake: Iterator[Script] = iter(())  # What the model does at each coming wake, in order.
        self.reply = ""  # What the model says at the end of the running turn.
        self._denied: dict[str, protocol.ToolCall] = {}
        self._turns, self._seqs = count(1), count()
        self._turn_number = self._step_number = 0

    @asynccontextmanager
    async def told(self, text: str) -> AsyncIterator[None]:
        """Run a turn that opens with `text`: a human's prompt or, in a subagent, the parent's brief."""
        async with self._turn(_message(next(self.host.ids), "user", text)):
            yield

    async def slash(self, name: str, words: str) -> None:
        await self.host.send("command", protocol.Slash(self.id, next(self.host.ids), name, words))

    async def wake(self) -> None:
        if (notice := (await self.host.send("wake", protocol.Ready(self.id))).notice) is None:
            return
        async with self._turn(_message(notice.id, "plugin:wakeledger", notice.text)) as entered:
            approved = [call for id, call in self._denied.items() if id in _APPROVAL.findall(notice.text)]
            for call in approved if entered else ():
                await self.call(call.tool, **call.arguments)
                self.reply = "I made the call that you approved."
            if entered and not approved and (script := next(self.on_wake, None)):
                await script(self)

    async def shell(self, command: str, seconds: int = 20, fails: str = "") -> None:
        """Make a shell call. With `fails`, the command prints that text and exits with 1."""
        await self.call("bash", takes=seconds, gives=fails and f"{fails}\n[exit code: 1]", command=command)

    async def call(
        self, tool: str, /, *, confirmed: bool = False, takes: int = 0, gives: str = "", **arguments: Any
    ) -> None:
        """Make a tool call. With `confirmed`, the human is present and answers yes to the call's question."""
        send, key = self.host.send, next(self.host.ids)
        await self._think()
        call = protocol.ToolCall(key, self.id, key, tool, arguments, self.cwd, confirmed, policy_asks=True)
        reply: protocol.Reply = await send("gate", call)
        if waiting := _APPROVAL.search(reply.text):
            self._denied[waiting[1]] = call
        if reply.ok and tool in _OUR_TOOLS:
            reply = await send("tool", call)
        elif reply.ok and tool == "edit":
            file = Path(self.cwd, arguments["file_path"])
            edited = file.read_text("utf-8").replace(arguments["old_string"], arguments["new_string"])
            file.write_text(edited, "utf-8")
        if reply.question:
            await self.host.work(15)
            reply = await send(
                "answer", protocol.Answer(next(self.host.ids), self.id, reply.question.id, "yes")
            )
        await self.host.work(takes)
        result = {
            "source": {"callId": key},
            "content": _content(gives if reply.ok and tool not in _OUR_TOOLS else reply.text),
            "isError": not reply.ok,
        }
        await self._report("tool/result", {"message": result})

    async def may_go_on(self) -> bool:
        """Begin another step. False if it is refused, or is a last one without tools."""
        entry = await self._step([])
        return entry.enter and not entry.without_tools

    async def _step(self, messages: list[dict[str, Any]]) -> protocol.Entry:
        self._step_number += 1
        step = protocol.Step(self.id, self._turn_number, self._step_number, messages)
        entry: protocol.Entry = await self.host.send("step", step)
        added = [_message(each.id, "plugin:wakeledger", each.text) for each in entry.add]
        for each in [*messages, *added] if entry.enter else ():
            await self._report("user/message", each)
        return entry

    @asynccontextmanager
    async def _turn(self, message: dict[str, Any]) -> AsyncIterator[bool]:
        turn, self.reply = next(self._turns), ""
        await self._report("turn/start", {"turn": turn})
        self._turn_number, self._step_number = turn, 0
        entry = await self._step([message])
        yield entry.enter
        if entry.enter:
            await self._think(self.reply)
        outcome = "completed" if entry.enter else "blocked"
        await self._report("turn/end", {"turn": turn, "reason": {"kind": outcome}})

    async def _think(self, words: str = "") -> None:
        await self.host.work(25)
        usage = {"inputTokens": 1150, "cacheReadTokens": 9400, "outputTokens": 260}
        await self._report(
            "assistant/message", {"usage": usage, "message": {"source": _MODEL, "content": _content(words)}}
        )

    async def _report(self, type: str, data: dict[str, Any]) -> None:
        event = protocol.HostEvent(self.id, next(self._seqs), 0, type, data, step=1)
        await self.host.send("observe", protocol.Observe([event]))


def _message(id: str, source: str, text: str) -> dict[str, Any]:
    return {"id": id, "source": {"kind": source}, "content": _content(text)}


def _content(text: str) -> list[dict[str, str]]:
    return [{"type": "text", "text": text}]
