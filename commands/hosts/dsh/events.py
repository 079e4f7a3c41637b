"""Translating the events of DSH's sessions into ours."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from commands.decide.authority import Message
from commands.decide.observing import Observed
from commands.decide.outcomes import EVERY_JOB
from commands.hosts.protocol import HostEvent
from eventstore.events.outcomes import CallEnded, CallStatus, JobEnded, JobStatus
from eventstore.events.sessions import ModelReplied, TurnEnded, TurnOutcome, TurnStarted
from projections.folds.notices import Notice

# The event types that the bridge forwards, and which fields of their data.
FORWARDED = {
    "turn/start": ["turn"],
    "turn/end": ["turn", "reason"],
    "user/message": ["id", "source", "content"],
    "assistant/message": ["usage", "message"],
    "tool/result": ["message"],
    "tool/ptc-dispatch": ["subCallId", "isError", "content"],  # The result of a call that `run_code` made.
    "job/settled": ["jobId", "status", "cause", "detail"],
    "session/end-seed": [],  # The session was opened again, so none of its earlier jobs is running.
}

# A turn that ends in any other way counts as aborted: it neither finished nor failed.
_OUTCOMES: dict[str, TurnOutcome] = {
    "completed": "completed",
    "blocked": "blocked",
    "error": "error",
    "interrupted": "interrupted",
    "max-tokens": "max-tokens",
}
_OUR_SOURCE = "plugin:wakeledger"
# The last line of what a shell tool gives back, unless its command exited with 0.
_FAILED = re.compile(r"(?:^|\n)\[(?:exit code: (-?\d{1,10})|killed by signal: \w+|timed out after \w+)\]\Z")
# DSH shortens a long result, and adds this line after the exit code. Its path differs for each call.
_SPILLED = re.compile(r"\n\n\([^\n]{0,100} Full formatted result stored at: [^\n]*\)\Z")
_JOB_EXIT = re.compile(r"exit code: (-?\d{1,10})")
_MAX_NAME = 256
_NOTICE_ID = re.compile(r"wakeledger-(n\d+)-\d+")


class _Source(Struct, rename="camel"):
    kind: str = ""
    form: str = ""
    sender_session_id: str | None = None
    principal: Any = None  # Set when the prompt is not the owner's.


class _Block(Struct):
    type: str = ""
    text: str = ""


class _UserMessage(Struct):
    id: str = ""
    source: _Source = msgspec.field(default_factory=_Source)
    content: list[_Block] = []


class _Failure(Struct):
    message: str = ""
    code: str = ""
    status: int | None = None


class _Reason(Struct):
    kind: str = ""
    error: _Failure | None = None


class _Turn(Struct):
    turn: int
    reason: _Reason = msgspec.field(default_factory=_Reason)


class _Usage(Struct, rename="camel"):
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


class _Author(Struct, rename="camel"):
    provider: str = ""
    model: str = ""
    call_id: str = ""


class _Result(_Block, rename="camel"):
    is_error: bool = False
    content: list[_Block] = []  # Log format 3 wraps a result's blocks in one more.


class _Output(Struct, rename="camel"):
    """A message from the model, or a tool's result."""

    source: _Author = msgspec.field(default_factory=_Author)
    content: list[_Result] = []
    is_error: bool = False

    @property
    def text(self) -> str:
        blocks = (block for outer in self.content for block in outer.content or [outer])
        return "\n".join(block.text for block in blocks if block.type == "text")


class _NestedResult(_Output):
    sub_call_id: str = ""


class _Settlement(Struct, rename="camel"):
    job_id: str = ""
    status: str = ""
    cause: str = ""
    detail: str = ""


class _Step(Struct):
    message: _Output = msgspec.field(default_factory=_Output)
    usage: _Usage | None = None


def message_id_of(notice: Notice) -> str:
    """The id of a notice's message. It includes the time, since DSH may remember an earlier log's `n1`."""
    return f"wakeledger-{notice.id}-{notice.time}"


def read_event(event: HostEvent) -> Observed | None:
    """Our reading of an event, or None if it tells us nothing."""
    session, seq, data = event.session, event.seq, event.data
    match event.type:
        case "turn/start":
            return Observed(session, seq, TurnStarted(msgspec.convert(data, _Turn).turn, seq), {})
        case "turn/end":
            ended = msgspec.convert(data, _Turn)
            text = {"error": _describe(ended.reason.error)} if ended.reason.error else {}
            outcome = _OUTCOMES.get(ended.reason.kind, "aborted")
            return Observed(session, seq, TurnEnded(ended.turn, seq, outcome), text)
        case "user/message" if message := read_message(data, event.step, event.job):
            return Observed(session, seq, message, {})
        case "assistant/message":
            step = msgspec.convert(data, _Step)
            return Observed(session, seq, _replied(step, seq), {"reply": step.message.text})
        case "tool/result":
            result = msgspec.convert(data, _Step).message
            return _call_ended(event, result.source.call_id, result)
        case "tool/ptc-dispatch":
            nested = msgspec.convert(data, _NestedResult)
            return _call_ended(event, nested.sub_call_id, nested)
        case "job/settled":
            return Observed(session, seq, _job_ended(msgspec.convert(data, _Settlement), seq), {})
        case "session/end-seed":
            return Observed(session, seq, JobEnded(seq, EVERY_JOB, "lost"), {})
    return None


def _replied(step: _Step, seq: int | None) -> ModelReplied:
    usage, author = step.usage or _Usage(), step.message.source
    tokens = (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens, usage.cache_write_tokens)
    return ModelReplied(seq, *tokens, author.provider[:_MAX_NAME] or None, author.model[:_MAX_NAME] or None)


def _call_ended(event: HostEvent, call_id: str, result: _Output) -> Observed:
    output, exit_code = _SPILLED.sub("", result.text), None
    status: CallStatus = "ok"
    if result.is_error or any(block.is_error for block in result.content):
        status = "error"
    elif failed := _FAILED.search(output[-100:]):
        status, exit_code = "failed", int(failed[1]) if failed[1] else None
    ended = CallEnded(event.seq, call_id[:_MAX_NAME], status, exit_code, event.job)
    return Observed(event.session, event.seq, ended, {"output": output})


def _job_ended(settled: _Settlement, seq: int | None) -> JobEnded:
    exited = _JOB_EXIT.match(settled.detail)
    exit_code = int(exited[1]) if exited else None
    status: JobStatus = "ok" if settled.status == "completed" and not exit_code else "failed"
    if settled.cause == "teardown":
        status = "lost"
    elif settled.cause == "kill":
        status = "killed"
    return JobEnded(seq, settled.job_id[:_MAX_NAME], status, exit_code)


def read_message(data: dict[str, Any], step: int, job: str | None = None) -> Message | None:
    """Our reading of a message, or None if it is only context that DSH or a plugin put beside one."""
    raw = msgspec.convert(data, _UserMessage)
    source = raw.source
    text = "\n".join(block.text for block in raw.content if block.type == "text")
    message = Message(raw.id, "host", text=text, step=step)
    if source.kind == _OUR_SOURCE:
        ours = _NOTICE_ID.fullmatch(raw.id)
        return message._replace(kind="notice", source=ours[1]) if ours else None
    if source.kind == "user":
        return message._replace(kind="user" if source.principal is None else "guest")
    if source.sender_session_id:
        return message._replace(kind="agent", source=source.sender_session_id)
    if source.kind == "tool-jobs":
        return message._replace(kind="job", source=job)
    if source.kind == "goal":
        return message._replace(kind="goal")
    if source.kind == "schedule":
        return message._replace(kind="scheduler")
    speaks = source.form == "notice" or (source.kind.startswith("plugin") and source.form != "snapshot")
    return message if speaks else None


def _describe(failure: _Failure) -> str:
    labels = [failure.code, f"HTTP {failure.status}" if failure.status else ""]
    return ": ".join(filter(None, [", ".join(filter(None, labels)), failure.message]))
