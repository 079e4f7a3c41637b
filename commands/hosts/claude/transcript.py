"""Reading the rows of Claude Code's transcript that a running session needs."""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct

from commands.hosts.hooks.dialect import Ending, Opening, Reply, Result, Row, Steering
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import ModelReplied
from projections.views.phrases import excerpt

_EXIT_CODE = re.compile(r"Exit code (-?\d{1,10})\b")
_COMMAND = re.compile(
    r"<command-name>(.*?)</command-name>\s*(?:<command-args>(.*)</command-args>)?", re.DOTALL
)
_MADE_BY_THE_HOST = "<synthetic>"  # The model of a message that reports an error.
_MAX_NAME = 256
_MAX_ERROR = 600


class _Block(Struct):
    type: str = ""
    text: str = ""
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Any = None


class _CacheWrites(Struct):
    ephemeral_1h_input_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_creation: _CacheWrites | None = None
    output_tokens: int | None = None


class _Message(Struct):
    id: str = ""
    model: str = ""
    content: str | list[_Block] = ""
    usage: _Usage | None = None
    stop_reason: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "\n".join(block.text for block in self.content if block.type == "text")


class _Attachment(Struct):
    type: str = ""
    prompt: Any = None
    origin: Any = None


class _Row(Struct, rename="camel"):
    type: str = ""
    subtype: str = ""
    timestamp: str = ""
    uuid: str = ""
    message: Raw = Raw(b"{}")
    attachment: _Attachment | None = None
    prompt_id: str = ""
    turn_origin: str = ""
    scheduled_task_id: str = ""
    tool_denial_by_person: bool = False
    tool_call_ended: str = ""
    is_api_error_message: bool = False


_decode_row = msgspec.json.Decoder(_Row).decode
_decode_message = msgspec.json.Decoder(_Message).decode


def read_row(line: bytes) -> tuple[str, list[Row]]:
    row = _decode_row(line)
    return row.timestamp, _rows(row)


def failure(call_id: str, error: str) -> Result:
    exited = _EXIT_CODE.match(error)
    return Result(CallEnded(None, call_id, "failed" if exited else "error", exited and int(exited[1])), error)


def _rows(row: _Row) -> list[Row]:
    match row:
        case _Row(type="assistant", is_api_error_message=True):
            return [Ending("error", error=excerpt(_decode_message(row.message).text, _MAX_ERROR))]
        case _Row(type="assistant"):
            message = _decode_message(row.message)
            return [] if message.model == _MADE_BY_THE_HOST else [_reply(message)]
        case _Row(type="user"):
            return _from_user(row, _decode_message(row.message))
        case _Row(type="system", subtype="turn_duration"):
            return [Ending("aborted")]  # It matters only where no Stop hook has ended the turn.
        case _Row(attachment=_Attachment("hook_stopped_continuation")):
            return [Ending("aborted")]
        case _Row(attachment=_Attachment("queued_command", str(text), {"kind": "human"})):
            return [Steering(row.uuid, text)]
    return []


def _reply(message: _Message) -> Reply:
    usage = message.usage or _Usage()
    written = usage.cache_creation_input_tokens or 0
    for_an_hour = (usage.cache_creation or _CacheWrites()).ephemeral_1h_input_tokens or 0
    replied = ModelReplied(
        None,
        usage.input_tokens or 0,
        usage.cache_read_input_tokens or 0,
        usage.output_tokens or 0,
        written,
        "anthropic",
        message.model[:_MAX_NAME] or None,
        cache_write_1h_tokens=min(for_an_hour, written),
    )
    return Reply(
        message.id, replied, message.text, message.stop_reason is not None, message.stop_reason == "tool_use"
    )


def _from_user(row: _Row, message: _Message) -> list[Row]:
    if row.turn_origin:
        command = _COMMAND.search(message.text) if message.text.startswith("<command-") else None
        opening = Opening(row.prompt_id, "unverified", row.scheduled_task_id, message.text)
        match row.turn_origin:
            case "human" | "sdk":
                typed = " ".join(filter(None, command.groups())) if command else message.text
                return [opening._replace(by="user", text=typed)]
            case "scheduled":
                return [opening._replace(by="schedule")]
            case "task_notification":
                return [opening._replace(by="report")]
        return [opening]
    if message.text.startswith("[Request interrupted by user"):
        return [Ending("aborted")]
    blocks = [] if isinstance(message.content, str) else message.content
    return [_result(row, block) for block in blocks if block.type == "tool_result"]


def _result(row: _Row, block: _Block) -> Result:
    output = block.content if isinstance(block.content, str) else msgspec.json.encode(block.content).decode()
    if not block.is_error:
        return Result(CallEnded(None, block.tool_use_id, "ok"), output)
    # A call that ran and failed has ended through its hook already.
    ran = row.tool_call_ended == "stopped_during_run"
    return failure(block.tool_use_id, output)._replace(ran=ran, declined=row.tool_denial_by_person)
