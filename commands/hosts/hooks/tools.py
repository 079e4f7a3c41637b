"""The service's side of our MCP server. A tool runs only for a call that the gate's hook has ruled on."""

from msgspec import Struct
from msgspec.structs import replace

from commands.hosts import protocol
from commands.hosts.adapter import Parts
from commands.hosts.bridges import schema_of
from commands.hosts.calls import Calls
from commands.hosts.hooks.followed import Following
from commands.hosts.hooks.turns import Turns
from projections.language import _
from projections.views.hosts import for_terminal


class Listing(Struct):
    kind: str


class McpCall(Struct):
    kind: str
    call_id: str  # The same as the hook had.
    tool: str


class Tools:
    def __init__(self, service: Parts, calls: Calls, following: Following, turns: Turns) -> None:
        self._service, self._calls, self._following, self._turns = service, calls, following, turns

    async def mcp_list(self, listing: Listing) -> list[protocol.ToolSchema]:
        return [
            schema_of(name, tool.arguments, self._service.runtime.settings)
            for name, tool in self._service.common_tools.items()
        ]

    async def mcp_call(self, asked: McpCall) -> protocol.Reply:
        for followed in self._following.all.values():
            ruled = followed.calls.get(asked.call_id) if followed.dialect.kind == asked.kind else None
            if ruled and ruled.call.tool == asked.tool:
                break
        else:
            text = _(
                "Not run: wakeledger's hooks did not see this call, so it belongs to no session. Try once "
                "more. If that fails too, the user should run `wakeledger doctor`."
            )
            return protocol.Reply(False, text)
        await self._turns.settle(ruled, "yes")  # The host would not run the call after a no.
        host = self._following.host_of(followed)
        # The arguments are the ones that the gate saw, whatever the host has made of them since.
        call = replace(ruled.call, can_ask=host is not None and host.profile != "headless")
        return _for_terminal(await self._calls.tool(call))

    async def mcp_answer(self, answer: protocol.Answer) -> protocol.Reply:
        return _for_terminal(await self._calls.answer(answer))


def _for_terminal(reply: protocol.Reply) -> protocol.Reply:
    return replace(reply, text=for_terminal(reply.text), setup=None)
