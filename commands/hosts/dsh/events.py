"""Translating the events of DSH's sessions into ours."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from commands.decide.authority import Message
from commands.decide.observing import Observed
from commands.hosts.protocol import HostEvent
from eventstore.events.sessions import JobStarted, ModelReplied, TurnEnded, TurnOutcome, TurnStarted
from projections.folds.notices import Notice

# The event types that the bridge forwards, and which fields of their data.
FORWARDED = {
    "turn/start": ["turn"],
    "turn/end": ["turn", "reason"],
    "user/message": ["id", "source", "content"],
    "assistant/message": ["usage"],
    "tool/result": [],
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
    output_tokens: int = 0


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
        case "assistant/message" if data.get("usage"):
            usage = msgspec.convert(data["usage"], _Usage)
            replied = ModelReplied(seq, usage.input_tokens, usage.cache_read_tokens, usage.output_tokens)
            return Observed(session, seq, replied, {})
        case "tool/result" if event.job:
            return Observed(session, seq, JobStarted(event.job, seq), {})
    return None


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
