"""Looking at a tool call itself, before the gate asks who is making it."""

import hmac
import json
from hashlib import sha256
from typing import Any

from commands.decide.gate import Call
from commands.dsh.protocol import ToolCall
from commands.runtime import Runtime
from eventstore.events.gate import Screening
from projections.queries.tools import matches
from projections.views.phrases import excerpt

MAX_STORED_ARGUMENTS = 300_000


class Screener:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._key = runtime.home.secret("fingerprint").encode()

    async def screen(self, call: ToolCall) -> Call:
        return self.unscreened(call)

    def unscreened(self, call: ToolCall) -> Call:
        fields: dict[str, Any] = call.arguments if isinstance(call.arguments, dict) else {}
        room, recipient = fields.get("room"), fields.get("agent_id")
        posts = isinstance(room, str) and matches(call.tool, self._runtime.policy.taint.write_tools)
        screening = Screening(
            self._fingerprint(call),
            room=sha256(str(room).encode()).hexdigest() if posts else None,
            recipient=excerpt(recipient, 256)
            if call.tool == "send_message" and isinstance(recipient, str)
            else None,
        )
        text = {
            "arguments": json.dumps(call.arguments, ensure_ascii=False)[:MAX_STORED_ARGUMENTS],
            "cwd": call.cwd,
        }
        tool = excerpt(call.tool, 256)
        return Call(call.session, call.call_id, tool, screening, text, call.can_ask, call.policy_asks)

    def _fingerprint(self, call: ToolCall) -> str:
        arguments = call.arguments
        if call.tool in ("bash", "pwsh") and isinstance(arguments, dict):
            # A model that repeats a command rarely repeats its caption, which has no effect.
            arguments = {name: value for name, value in arguments.items() if name != "description"}
        canonical = json.dumps([call.tool, arguments, call.cwd], sort_keys=True)
        return hmac.digest(self._key, canonical.encode(), "sha256")[:16].hex()
