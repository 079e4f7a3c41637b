"""Reading the rows of Codex's transcript that a running session needs."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from commands.hosts.hooks.dialect import Ending, Opening, Reply, Result, Row, Unhooked
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import ModelReplied

_STILL_RUNNING = "Process running with session ID"
_MAX_NAME = 256
_MAX_ERROR = 600


class _Row(Struct):
    type: str = ""
    timestamp: str = ""
    payload: Raw = Raw(b"{}")


class _Usage(Struct):
    input_tokens: int = 0  # With those that were read from the cache or written to it.
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0


class _Attribution(Struct):
    turn_trigger: str | None = None


class _Item(Struct):
    type: str = ""
    id: str = ""
    status: Any = None
    exit_code: int | None = None
    aggregated_output: str | None = None


class _Payload(Struct):
    type: str = ""
    turn_id: str | None = None
    turn_attribution: _Attribution | None = None
    item: _Item | None = None
    error: Any = None
    call_id: str | None = None
    output: Any = None
    response_id: str | None = None
    model: str | None = None
    usage: _Usage | None = None


_decode_row = msgspec.json.Decoder(_Row).decode
_decode_payload = msgspec.json.Decoder(_Payload).decode


def read_row(line: bytes) -> tuple[str, list[Row]]:
    row = _decode_row(line)
    if row.type not in ("event_msg", "response_item", "token_usage_record"):
        return row.timestamp, []
    read = _read(_decode_payload(row.payload), row.timestamp)
    return row.timestamp, [read] if read else []


def _read(payload: _Payload, timestamp: str) -> Row | None:
    turn = payload.turn_id or ""
    match payload:
        case _Payload(type="", usage=_Usage() as usage):
            return Reply(payload.response_id or timestamp, _replied(usage, payload.model))
        case _Payload(type="task_started", turn_attribution=_Attribution("user" | "exec")):
            return Opening(turn, "user")
        case _Payload(type="task_started", turn_attribution=_Attribution("goal")):
            return Opening(turn, "goal")
        case _Payload(type="task_started", turn_attribution=_Attribution(None)):
            return Opening(turn, "client")
        case _Payload(type="task_started"):
            return Opening(turn, "unverified")  # Any process can put a message in the queue.
        case _Payload(type="task_complete", error={"message": str(message)}):
            return Ending("error", turn, message[:_MAX_ERROR])
        case _Payload(type="task_complete"):
            return Ending("completed", turn)
        case _Payload(type="turn_aborted"):
            return Ending("aborted", turn)
        case _Payload(type="item_completed", item=_Item("CommandExecution") as item):
            return _command_ended(item)
        case _Payload(type="item_completed", item=_Item("WebSearch")):
            return Unhooked("web_search")
        case _Payload(type="function_call_output" | "custom_tool_call_output", call_id=str(id)):
            # A call that succeeded has ended by now, through its hook or its item.
            output = payload.output if isinstance(payload.output, str) else str(payload.output)
            return (
                None
                if _STILL_RUNNING in output[:300]
                else Result(CallEnded(None, id, "error"), output, ran=False)
            )
    return None


def _replied(usage: _Usage, model: str | None) -> ModelReplied:
    cached, written = usage.cached_input_tokens, usage.cache_write_input_tokens
    fresh = max(0, usage.input_tokens - cached - written)
    return ModelReplied(
        None, fresh, cached, usage.output_tokens, written, "openai", model and model[:_MAX_NAME]
    )


def _command_ended(item: _Item) -> Result:
    output = item.aggregated_output or ""
    if item.status == "declined" or item.exit_code is None:
        return Result(CallEnded(None, item.id, "error"), output, ran=False)
    return Result(CallEnded(None, item.id, "failed" if item.exit_code else "ok", item.exit_code), output)
