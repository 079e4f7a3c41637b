"""The HTTP client for the judge, which is reached through TypeSafe's API or OpenRouter's copy of it.

Each question is sent once, with no retries and with one deadline for the whole exchange.
"""

import asyncio
import os
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from commands.config.judge import JudgeSettings, Probability
from commands.gate.judge.question import DEFAULT_QUESTION
from eventstore.events.gate import TransientFailure

if TYPE_CHECKING:
    import httpx

MAX_REPLY_BYTES = 64 * 1024

_BASES = {"typesafe": "https://api.typesafe.ai", "openrouter": "https://openrouter.ai/api"}
_OUT_OF_CREDIT = re.compile(rb"quota|credit|insufficient|billing|balance", re.IGNORECASE)
# A filter's 403 is about this one command. It quotes the command, so no other word in it counts.
_FILTERED = re.compile(rb"flagged|moderation|guardrail|content.policy|request.blocked", re.IGNORECASE)
_OVER_LIMIT = re.compile(rb"limit exceeded", re.IGNORECASE)

Failure = TransientFailure | Literal["quota", "auth"]


class NoAnswer(Exception):
    """The judge gave no usable answer. `kind` says why."""

    def __init__(self, kind: Failure, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Answer(NamedTuple):
    probability: float
    input_tokens: int


class _Noul(Struct):
    """An answer to a yes-or-no question. "noul" is the API's name for the probability of yes."""

    noul: Probability


class _Answers(Struct):
    destroys_data: _Noul


class _Usage(Struct, frozen=True):
    input_tokens: Annotated[int, Meta(ge=0, le=10**9)] | None = None


class _Reply(Struct):
    answers: _Answers
    usage: _Usage | None = None


def endpoint(settings: JudgeSettings) -> str:
    # TYPESAFE_BASE_URL belongs to TypeSafe's SDK. It is ignored for other providers, so that their keys are
    # never sent to that address.
    named = os.environ.get("TYPESAFE_BASE_URL") if settings.provider == "typesafe" else None
    base = (settings.base_url or named or _BASES[settings.provider]).rstrip("/")
    return base.removesuffix("/v1/systemone") + "/v1/systemone"


def model_name(settings: JudgeSettings) -> str:
    return settings.model or os.environ.get("TYPESAFE_DEFAULT_MODEL") or "jev-latest"


class Client:
    """A client that keeps its connection open, since a new TLS handshake would use much of the deadline."""

    def __init__(self) -> None:
        self._http: httpx.AsyncClient | None = None
        self._endpoint = ""
        self._proxy_variable: str | None = None

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    async def ask(self, state: dict[str, Any], settings: JudgeSettings, key: str) -> Answer:
        import httpx

        if not (key.isascii() and key.isprintable()):
            raise NoAnswer("auth", "the key has characters that a header cannot carry")
        try:
            http = self._client_for(endpoint(settings))
            # httpx's own timeout applies to each read, so a reply that arrives slowly could outlast it.
            async with (
                asyncio.timeout(settings.deadline_seconds),
                http.stream(
                    "POST",
                    endpoint(settings),
                    json=_request(state, settings),
                    headers={"Authorization": f"Bearer {key}"},
                ) as response,
            ):
                body = b""
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        break
        except TimeoutError:
            raise NoAnswer(
                "timeout", f"no answer in {settings.deadline_seconds} s{self._by_proxy()}"
            ) from None
        # ValueError, ImportError and OSError come from a bad address, proxy or certificate setting.
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise NoAnswer("network", f"{error!r}{self._by_proxy()}") from error
        if response.status_code != 200:
            raise NoAnswer(_failure(response.status_code, body), f"HTTP {response.status_code}")
        try:
            reply = msgspec.json.decode(body, type=_Reply)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise NoAnswer("malformed", str(error)) from error
        return Answer(reply.answers.destroys_data.noul, (reply.usage or _Usage()).input_tokens or 0)

    def _client_for(self, url: str) -> "httpx.AsyncClient":
        import httpx

        from commands.proxies import route_to

        if self._http is None or url != self._endpoint:
            transport, self._proxy_variable = route_to(url, httpx.Limits(keepalive_expiry=30))
            self._http, self._endpoint = httpx.AsyncClient(transport=transport, timeout=None), url
        return self._http

    def _by_proxy(self) -> str:
        return f", through the proxy in {self._proxy_variable}" if self._proxy_variable else ""


def _request(state: dict[str, Any], settings: JudgeSettings) -> dict[str, Any]:
    question = settings.question or DEFAULT_QUESTION
    asked: dict[str, Any] = {"type": "noul", "instructions": question.instructions}
    if criteria := {name: text for name, text in (("true", question.yes), ("false", question.no)) if text}:
        asked["criteria"] = criteria
    return {"model": model_name(settings), "state": state, "questions": {"destroys_data": asked}}


def _failure(status: int, body: bytes) -> Failure:
    if status == 403 and _FILTERED.search(body):
        return "refused"
    if (
        status == 402
        or (status == 403 and _OVER_LIMIT.search(body))
        or (status == 429 and _OUT_OF_CREDIT.search(body))
    ):
        return "quota"
    # An HTML reply comes from a firewall that blocked the command's text, and says nothing about the key.
    if status in (401, 403) and not body.lstrip().startswith(b"<"):
        return "auth"
    if status == 429:
        return "rate_limit"
    return "server" if status >= 500 else "refused"
