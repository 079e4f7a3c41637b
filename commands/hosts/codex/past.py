"""What happened in Codex's past sessions, read from its transcripts."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Raw, Struct

from commands.gate.arguments import argument, text_in
from commands.hosts.codex import transcript
from commands.hosts.codex.tools import KIND, OUR_PREFIX, TOOLS
from commands.hosts.hooks.dialect import Ending, Opening, Reply, Result, Steering
from commands.hosts.importing.past import (
    BadSessionLog,
    Found,
    PastCall,
    PastSession,
    Skipped,
    parsed_arguments,
)
from commands.hosts.importing.transcripts import Lines, PastRow, Turns
from eventstore.events.outcomes import CallEnded
from projections.language import _

# Some models call their tools from a script. The gate rules on those calls, and not on the script.
_SCRIPT_TOOLS = ("exec", "wait")
_EXIT_CODE = re.compile(
    r'(?:^Process exited with code |^Exit code: |"exit_code": ?)(-?\d{1,10})', re.MULTILINE
)
_REFUSALS = ("unsupported ", "aborted", "failed to ", "apply_patch verification failed", "Tool call blocked")
_ROWS = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_ITEMS = ("message", "agent_message", *_CALLS, *(f"{call}_output" for call in _CALLS))


class _Row(Struct):
    type: Any = None
    timestamp: Any = None
    ordinal: Any = None
    payload: Raw = Raw(b"{}")


class _Meta(Struct):
    id: str
    cwd: str = ""
    source: Any = None
    parent_thread_id: str | None = None
    history_mode: str = ""
    subagent_history_start_ordinal: int | None = None  # The rows before it are copies of its parent's.

    @property
    def parent(self) -> str | None:
        spawn = argument(argument(self.source, "subagent"), "thread_spawn")
        return self.parent_thread_id or text_in(spawn, "parent_thread_id")


class _Item(Struct):
    type: str = ""
    id: str = ""
    content: Any = None
    status: Any = None
    source: Any = None
    command: Any = None
    cwd: Any = None
    changes: Any = None
    server: Any = None
    tool: Any = None
    arguments: Any = None


class _Totals(Struct):
    total_token_usage: dict[str, Any]
    last_token_usage: dict[str, Any]


class _Payload(Struct):
    """What the live reader leaves to the hooks, and what older versions write instead."""

    type: str = ""
    role: str = ""
    content: Any = None
    message: Any = None
    cwd: Any = None
    model: str | None = None
    turn_attribution: Any = None
    name: str = ""
    namespace: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    item: _Item | None = None
    info: _Totals | None = None


_decode_row = msgspec.json.Decoder(_Row).decode
_decode_payload = msgspec.json.Decoder(_Payload).decode


def transcripts(place: Path) -> list[Path]:
    """The transcripts at `place`. Their names begin with a time, so a session comes before its forks."""
    if not place.is_dir():
        return [place]
    found = (file for end in ("jsonl", "jsonl.zst") for file in place.rglob(f"rollout-*.{end}"))
    return sorted(found, key=lambda file: file.name)


def happenings(path: Path) -> Iterator[Found]:
    reader, lines = _Reader(), Lines(path)
    yield from Turns(KIND, lambda: reader.session).happenings(lines.read(reader.read))
    yield from lines.problems()
    yield Skipped(reader.skipped)
    if not (reader.session.id or lines.problems()):
        yield BadSessionLog(_("{path}: it does not begin as Codex's transcripts do.").format(path=path))
    if reader.hides_calls:
        problem = _("{path}: this version of Codex did not write down the calls that scripts made.")
        yield BadSessionLog(problem.format(path=path))


class _Reader:
    def __init__(self) -> None:
        self.session, self.hides_calls = PastSession("", 0, ""), False
        self.skipped: Counter[str] = Counter()
        self._meta = _Meta("")
        self._cwd = self._model = self._turn = self._said = ""
        self._tools: dict[str, str] = {}  # The tools that the model itself called, by the call's id.
        # Older versions mark no turns, and give only running totals of tokens.
        self._marks_turns = self._records_usage = self._model_spoke = False
        self._totals: dict[str, Any] | None = None
        self._prompts = 0

    def read(self, line: bytes) -> tuple[str, list[PastRow]]:
        row = _decode_row(line)
        if row.type not in _ROWS:
            self.skipped[str(row.type or "?")] += 1
        if row.type == "session_meta" and not self.session.id:
            meta = self._meta = msgspec.json.decode(row.payload, type=_Meta)
            self.session, self._cwd = PastSession(meta.id, 0, meta.cwd, meta.parent), meta.cwd
        inherited = isinstance(row.ordinal, int) and row.ordinal < (
            self._meta.subagent_history_start_ordinal or 0
        )
        if row.type not in _ROWS[1:] or inherited or not self.session.id:
            return "", []
        payload = _decode_payload(row.payload)
        if row.type == "response_item" and payload.type not in _ITEMS:
            self.skipped[payload.type or "?"] += 1  # Such as a search that OpenAI's servers made.
        if row.type == "turn_context":
            self._cwd, self._model = str(payload.cwd or self._cwd), payload.model or self._model
        timestamp, live_rows = transcript.read_row(line)
        return timestamp, [*self._own_rows(payload), *(self._completed(each, payload) for each in live_rows)]

    def _own_rows(self, payload: _Payload) -> Iterator[PastRow]:
        match payload:
            case _Payload("message", role="assistant"):
                self._said, self._model_spoke = _text(payload.content), True
            case _Payload("user_message", message=str(text)):
                yield self._prompt(text)
            case _Payload("agent_message", content=list(blocks)) if self.session.parent and not self._prompts:
                yield self._prompt(_text(blocks))  # Only the heading of this kind of brief is not encrypted.
            case _Payload("item_completed", item=_Item("UserMessage") as item):
                yield self._prompt(_text(item.content))
            case _Payload("item_completed", item=_Item() as item):
                yield from self._item(item)
            case _Payload(call_id=str(id)) if payload.type in _CALLS:
                self._model_spoke = True
                yield from self._call(id, payload)
            case _Payload("token_count", info=_Totals() as info) if not self._records_usage:
                yield from self._counted(info)

    def _prompt(self, text: str) -> PastRow:
        self._prompts += 1
        if self._marks_turns:
            return Steering(f"{self._turn}:{self._prompts}", text)
        self._turn = f"{self.session.id}:{self._prompts}"
        return Opening(self._turn, "user", text=text)

    def _call(self, id: str, payload: _Payload) -> Iterator[PastCall]:
        if payload.name in _SCRIPT_TOOLS:
            scripted = payload.name == "exec" and self._meta.history_mode != "paginated"
            self.hides_calls |= scripted
            return
        namespace = payload.namespace or ""
        tool = f"{namespace.rstrip('_')}__{payload.name}" if namespace.startswith("mcp__") else payload.name
        self._tools[id] = tool = tool or "shell"
        arguments = parsed_arguments(payload.arguments) if payload.arguments is not None else payload.input
        yield self._past_call(id, tool, payload.action if arguments is None else arguments)

    def _item(self, item: _Item) -> Iterator[PastRow]:
        """A finished call. For one that a script made, this is the only row."""
        match item:
            case _Item("CommandExecution", command=list(words)) if item.source != "user_shell":
                # Codex gives each command to the user's shell: `bash -lc COMMAND`.
                wrapped = len(words) == 3 and words[1] in ("-lc", "-c")
                folder = unquote(urlsplit(str(item.cwd or "")).path)
                tool, arguments = "exec_command", {"cmd": words[2] if wrapped else words, "workdir": folder}
            case _Item("FileChange", changes=dict(changes)):
                tool, arguments = "apply_patch", {"command": _patch(changes)}
            case _Item("McpToolCall"):
                tool, arguments = f"mcp__{item.server}__{item.tool}", item.arguments
            case _:
                return
        if item.id not in self._tools:
            yield self._past_call(item.id, tool, arguments)
        if item.type != "CommandExecution":  # The live reader gives a command's result.
            yield Result(CallEnded(None, item.id, "ok" if item.status == "completed" else "error"), "")

    def _past_call(self, id: str, tool: str, arguments: Any) -> PastCall:
        return PastCall(id, tool.removeprefix(OUR_PREFIX), arguments, self._cwd, policy_asks=False)

    def _counted(self, info: _Totals) -> Iterator[PastRow]:
        """Totals are repeated, and a fork begins with its parent's. Only a rise is a reply."""
        before, self._totals = self._totals, info.total_token_usage
        if before != self._totals and (before or self._model_spoke):
            id = f"{self._turn}:{self._totals.get('total_tokens')}"
            usage = {"response_id": id, "model": self._model or None, "usage": info.last_token_usage}
            line = msgspec.json.encode({"type": "token_usage_record", "payload": usage})
            yield from map(self._with_words, transcript.read_row(line)[1])

    def _completed(self, live: PastRow, payload: _Payload) -> PastRow:
        match live:
            case Opening():
                self._turn, self._marks_turns, self._prompts = live.turn, True, 0
                self._model_spoke = False
                return live if payload.turn_attribution else live._replace(by="user")
            case Ending("completed") if self._prompts and not (self._model_spoke or self._records_usage):
                return live._replace(outcome="error")  # Older versions do not write the error down.
            case Reply():
                self._records_usage = True
                return self._with_words(live)
            case Result(ended, output) if payload.item is None:
                return Result(self._ended(ended.call_id, output), output.split("\nOutput:\n", 1)[-1])
        return live

    def _with_words(self, reply: PastRow) -> PastRow:
        said, self._said = self._said, ""
        if not isinstance(reply, Reply):
            return reply
        # Where turns are marked, a row says when one ends.
        return reply._replace(text=said, calls_tools=self._marks_turns or not said)

    def _ended(self, id: str, output: str) -> CallEnded:
        """How a call ended, going by what the model was told."""
        profile = TOOLS.get(self._tools.get(id, ""))
        runs = profile is not None and (profile.kind == "shell" or bool(profile.patch))
        if runs and (exited := _EXIT_CODE.search(output.partition("\nOutput:")[0])):
            return CallEnded(None, id, "failed" if int(exited[1]) else "ok", int(exited[1]))
        never_ran = profile is not None and profile.kind == "shell" and bool(profile.command)
        return CallEnded(None, id, "error" if never_ran or output.startswith(_REFUSALS) else "ok")


def _text(content: Any) -> str:
    blocks = content if isinstance(content, list) else []
    return "\n".join(filter(None, (text_in(block, "text") for block in blocks)))


def _patch(changes: dict[str, Any]) -> str:
    """The headings of the patch that made these changes. They are all that the gate reads of one."""
    lines = []
    for path, change in changes.items():
        lines.append(f"*** {(text_in(change, 'type') or 'update').capitalize()} File: {path}")
        if moved := text_in(change, "move_path"):
            lines.append(f"*** Move to: {moved}")
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
