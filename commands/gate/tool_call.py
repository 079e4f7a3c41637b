"""A tool call, as any host reports it."""

from typing import Any

from msgspec import Struct

from commands.feature import Id
from commands.gate.shell import Protected


class ToolCall(Struct):
    key: Id  # New for each call, and the same for its retries. The model's own call ids can repeat.
    session: Id
    call_id: Id
    tool: str
    arguments: Any
    cwd: str = ""  # The session's working directory now.
    can_ask: bool = False  # A client that could answer a question is connected.
    policy_asks: bool = False  # The host's own policy for the root session is to ask, not full access.
    keeps_state: bool = False  # The tool is a shell that lives on between calls, whatever its profile says.
    credential: str = ""  # The judge's key, if the host's store has it. It is never recorded.
    protected: Protected = Protected()  # What this run of the host loads its bridge by.
