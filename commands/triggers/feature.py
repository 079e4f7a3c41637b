"""Files and webhooks."""

from typing import Any

from litestar import Request, Response, post
from litestar.params import FromPath

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers import webhooks
from commands.triggers.files import FileSource
from commands.triggers.watches import WatchTools
from projections.views.triggers.watches import watches_paragraph


def feature(runtime: Runtime) -> Feature:
    files = FileSource(runtime)
    tools = WatchTools(runtime, files)

    @post("/hooks/{secret:str}", include_in_schema=False)
    async def hook(secret: FromPath[str], request: Request[Any, Any, Any]) -> Response[dict[str, str]]:
        status, message = await webhooks.receive(runtime, secret, request.headers, request.stream())
        return Response(
            {"error" if status >= 400 else "result": message},
            status_code=status,
            headers={"Retry-After": "60"} if status == 429 else None,
        )

    return Feature(
        tools=tools.tools(),
        actions=tools.actions(),
        routes=[hook],
        background=files.run,
        notice_text=lambda notice: watches_paragraph(runtime.log, notice, runtime.policy.time_zone),
        problems=files.problems,
    )
