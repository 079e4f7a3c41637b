"""What a hook tells us, and the answers that both hosts understand."""

from typing import Any

from msgspec import Struct

from commands.feature import Id
from projections.views.hosts import for_terminal

Output = dict[str, Any]

NO_DECISION: Output = {}


class Schedule(Struct):
    """A prompt that the host will submit by itself."""

    id: Id
    prompt: str = ""
    loop: bool = False
    next_fire_at: float | None = None  # Epoch milliseconds. Those of a repeating schedule have a fraction.


class Hook(Struct):
    """The input of a hook. Which fields are filled depends on the event and on the host."""

    hook_event_name: str
    session_id: Id  # The root's, even in a subagent.
    agent_id: Id | None = None
    prompt_id: Id | None = None
    turn_id: Id | None = None
    cwd: str = ""
    transcript_path: str | None = None
    permission_mode: str = ""
    prompt: str = ""
    tool_name: str = ""
    tool_use_id: Id | None = None
    tool_input: Any = None
    tool_response: Any = None
    error: Any = None
    last_assistant_message: str | None = None
    session_crons: list[Schedule] = []
    background_tasks: list[Any] | None = None

    @property
    def session(self) -> str:
        return self.agent_id or self.session_id

    @property
    def turn(self) -> str:
        return self.turn_id or self.prompt_id or ""


class Delivery(Struct):
    """One run of a hook."""

    kind: Id
    key: Id  # New for each run, and the same for its retries.
    pid: int  # Of the hook's own process, which leads us to the host's.
    time: int  # Epoch milliseconds.
    hook: Hook
    # Set when the hook settled the event alone, and kept it for the service to record later.
    late: bool = False
    allowed: bool = False
    refused: bool = False  # There was no outage: the service refused the request, or failed on it.


def context(event: str, text: str) -> Output:
    """The model gets this text in the system's or the developer's role, so it must be our own."""
    return _specific(event, additionalContext=for_terminal(text)) if text else NO_DECISION


def permission(decision: str, reason: str) -> Output:
    return _specific("PreToolUse", permissionDecision=decision, permissionDecisionReason=reason)


def deny(reason: str) -> Output:
    return permission("deny", for_terminal(reason))


def close_dialog(denial: str | None) -> Output:
    """Answer the host's own permission dialog in the human's place."""
    decision = {"behavior": "deny", "message": for_terminal(denial)} if denial else {"behavior": "allow"}
    return _specific("PermissionRequest", decision=decision)


def block_prompt(reason: str) -> Output:
    return {"decision": "block", "reason": for_terminal(reason)}


def _specific(event: str, **fields: object) -> Output:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}
