"""Answering a panel in its browser's language, unless the config names one."""

from typing import get_args

from litestar.types import ASGIApp, Message, Receive, Scope, Send

from commands.runtime import Runtime
from projections.language import Language, answering_in, spoken

_OFFERED: dict[bytes, Language] = {language.encode(): language for language in get_args(Language)}


def in_language_asked(runtime: Runtime, app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def labelled(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-language", spoken().encode())]
            await send(message)

        asked = _OFFERED.get(dict(scope["headers"]).get(b"wakeledger-language", b""))
        with answering_in(asked if runtime.settings.language == "auto" else None):
            await app(scope, receive, labelled)

    return answer
