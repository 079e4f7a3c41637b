"""The MCP server that offers our tools. It passes each call to the service, and its question to the human."""

import asyncio
import json
from contextlib import suppress
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

from commands.home import Home
from commands.hosts.hooks.dialect import Dialect
from commands.hosts.hooks.forms import FORM_ROWS, host_columns, pages
from commands.hosts.hooks.link import Outage, Refusal, list_tools, post
from projections.language import _

TOOL_SECONDS = 300


class ToolServer:
    def __init__(self, home: Home, dialect: Dialect) -> None:
        self._home, self._dialect = home, dialect

    async def serve(self) -> None:
        server: Server[None] = Server(
            "wakeledger",
            version=version("wakeledger"),
            instructions=_(
                "Use these tools for reminders, for work that should run later or repeatedly, and for "
                "waiting on a file, a webhook or a room. They wake this session, within the user's limits."
            ),
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        # Only the protocol that begins with a handshake lets us ask the human in the middle of a call.
        async with stdio_server() as (reading, writing):
            options = server.create_initialization_options()
            await serve_loop(server, reading, writing, lifespan_state=None, init_options=options)

    async def _list(self, context: ServerRequestContext[None], params: object) -> types.ListToolsResult:
        tools = await asyncio.to_thread(list_tools, self._home, self._dialect.kind)
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=each["name"], description=each["description"], input_schema=each["parameters"]
                )
                for each in tools
            ]
        )

    async def _call(
        self, context: ServerRequestContext[None], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call_id = self._dialect.call_id_in(params.meta or {}) or ""
        try:
            reply = await self._post("mcp_call", kind=self._dialect.kind, call_id=call_id, tool=params.name)
            if question := reply.get("question"):
                answer = await _ask(context, question, FORM_ROWS.get(self._dialect.kind))
                reply = await self._post(
                    "mcp_answer",
                    key=uuid4().hex,
                    session=question["session"],
                    question=question["id"],
                    answer=answer,
                )
        except (Outage, Refusal) as error:
            text = _("wakeledger did not answer ({error}). The user should run `wakeledger doctor`.")
            reply = {"ok": False, "text": text.format(error=error)}
        content = types.TextContent(type="text", text=reply.get("text", ""))
        return types.CallToolResult(content=[content], is_error=not reply["ok"])

    async def _post(self, route: str, **body: object) -> Any:
        """This never starts the service, since Codex gives a server only a few of the user's variables."""
        return await asyncio.to_thread(post, self._home, route, json.dumps(body).encode(), TOOL_SECONDS)


async def _ask(context: ServerRequestContext[None], question: dict[str, Any], rows: int | None) -> str:
    """Only the field's value counts, since a host may accept or decline a form that nobody has seen."""
    answers = {question["no"]: "no", question["yes"]: "yes"}
    field = {"type": "string", "title": _("Your answer"), "enum": list(answers)}
    form = {"type": "object", "required": ["answer"], "properties": {"answer": field}}
    message = f"{question['title']}\n{question['detail']}"
    *earlier, last = pages(message, rows, columns) if rows and (columns := host_columns()) else [message]
    # A form without any field comes back declined.
    go_on = {"type": "boolean", "title": _("Read on"), "default": True}
    paging = {"type": "object", "properties": {"go_on": go_on}}

    async def show(page: str, schema: dict[str, Any]) -> types.ElicitResult:
        """Each page gets the whole wait, since a human who turns pages is there and reading."""
        async with asyncio.timeout(question["timeout_seconds"]):
            return await context.session.elicit_form(page, schema, context.request_id)

    with suppress(TimeoutError, MCPError):  # Nobody answered, or the host cannot ask.
        for page in earlier:
            if (await show(page, paging)).action != "accept":
                return "none"
        result = await show(last, form)
        if result.action == "accept":
            return answers.get(str((result.content or {}).get("answer")), "none")
    return "none"
