"""Webhooks: watches that fire when a secret address is called.

The address is derived from a nonce and a key, and never stored. A secret for signatures is kept under
`tokens/`, and only a human can set it.
"""

import asyncio
import hmac
import json
import secrets
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from litestar import Request, Response, post
from litestar.params import FromPath

from commands.decide import watches
from commands.decide.base import Said
from commands.feature import Action, Done, Feature
from commands.grants.requests import TriggerChoice
from commands.runtime import Runtime
from commands.triggers.matching import match_slot, matching_lines
from commands.triggers.requests import Secret, storable
from commands.triggers.senders import Headers, Message, is_signed, message_in
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.triggers import Webhook
from eventstore.events.watches import Refusal, WebhookReceived, WebhookRefused
from projections.folds.triggers import Trigger
from projections.folds.watches import WebhookProgress
from projections.language import _
from projections.queries.watches import watches_of
from projections.views.phrases import Text
from projections.views.triggers.watches import webhook_refusal_phrase

MAX_BODY_BYTES = 25 << 20  # GitHub sends no more.
READ_AT_ONCE = 8
READ_SECONDS = 30
_STATUSES: dict[Refusal, int] = {"unsigned": 401, "gone": 410, "too_large": 413, "too_many": 429}
# GitHub waits ten seconds and never retries, so a delivery must not queue behind a check's slow pattern.
_THREADS = ThreadPoolExecutor(2, "webhook")


class WebhookSecret(TriggerChoice, kw_only=True):
    """Have a webhook take only deliveries with GitHub's signature, or that of Standard Webhooks."""

    secret: Secret


def address_line(runtime: Runtime, trigger: Trigger) -> str:
    path = f"/hooks/{_address(runtime, trigger)}"
    with suppress(FileNotFoundError):  # Until the service has run, it has no port.
        path = json.loads(runtime.home.service_file.read_bytes())["url"] + path
    line = _("POST to {url} fires it. Keep that address secret.").format(url=path)
    if trigger.progress_as(WebhookProgress).secured:
        return f"{line} {_('Each delivery must be signed.')}"
    signing = _("To require signatures, the user runs `wakeledger watch secret {id}`.")
    return f"{line} {signing.format(id=trigger.id)}"


async def secure(runtime: Runtime, said: Said, id: str, secret: str) -> None:
    file = _secret_file(runtime, watches.webhook_named(runtime.state, id, None))
    runtime.home.write(file, secret.strip())
    await runtime.submit(watches.secure_webhook, watches.Secure(said, id), said.key)
    in_use = {_secret_file(runtime, each) for each in watches_of(runtime.state, None, Webhook)}
    for stale in set(file.parent.glob("webhook-*")) - in_use:
        stale.unlink()


async def receive(
    runtime: Runtime, trigger: Trigger, headers: Headers, chunks: AsyncIterator[bytes]
) -> tuple[int, str]:
    """Handle a delivery, and return its HTTP status and message. It is accepted only once it is committed."""
    received = bytearray()
    async with asyncio.timeout(READ_SECONDS):
        async for chunk in chunks:
            received += chunk
            if len(received) > MAX_BODY_BYTES:
                return await _refuse(runtime, trigger, "too_large")
    raw, in_thread = bytes(received), partial(asyncio.get_running_loop().run_in_executor, _THREADS)
    if trigger.progress_as(WebhookProgress).secured and not await in_thread(
        _verify, runtime, trigger, headers, raw
    ):
        return await _refuse(runtime, trigger, "unsigned")
    message = await in_thread(message_in, headers, raw)
    if not await in_thread(_is_wanted, message, runtime.log.text(trigger.armed.words)):
        return 200, _("Ignored: this webhook does not wait for that event.")
    body, most = message.body.encode(), runtime.settings.watch.webhook_bytes
    digest = message.id and sha256(message.id.encode()).hexdigest()[:20]
    event = WebhookReceived(trigger.id, digest, len(raw), cut=len(body) > most)
    text = {"content": body[:most].decode(errors="ignore")} | ({"name": message.name} if message.name else {})
    match await runtime.submit(watches.record_delivery, watches.Delivery(event, text)):
        case "accepted":
            return 202, _("Accepted.")
        case "repeated":
            return 200, _("This delivery was accepted before.")
        case refusal:
            return await _refuse(runtime, trigger, refusal)


async def _refuse(runtime: Runtime, trigger: Trigger, reason: Refusal) -> tuple[int, str]:
    await runtime.submit(watches.record_refusal, WebhookRefused(trigger.id, reason))
    return _STATUSES[reason], _("Refused: {why}.").format(why=webhook_refusal_phrase(reason))


def _verify(runtime: Runtime, trigger: Trigger, headers: Headers, raw: bytes) -> bool:
    try:
        secret = _secret_file(runtime, trigger).read_text(encoding="utf-8")
    except FileNotFoundError:  # The log says that there was one, so nothing passes until it is set again.
        return False
    return is_signed(headers, raw, secret, runtime.now())


def _is_wanted(message: Message, text: Text) -> bool:
    """A filter that was erased lets everything through, so that nothing is lost unseen."""
    name = message.name.replace(" ", "_")  # GitLab's names are like "Push Hook".
    if events := text.get("events"):
        wanted = any(fnmatchcase(name, each) or name.startswith(f"{each}.") for each in events.split())
    else:
        wanted = True
    if name == "ping" and "ping" not in (events or "").split():
        return False
    match = text.get("match")
    return wanted and (match is None or bool(matching_lines(match, message.body)))


def _nonce(trigger: Trigger) -> str:
    return trigger.armed.spec.nonce if isinstance(trigger.armed.spec, Webhook) else ""


def _secret_file(runtime: Runtime, trigger: Trigger) -> Path:
    return runtime.home.path / "tokens" / f"webhook-{_nonce(trigger)}"


def _address(runtime: Runtime, trigger: Trigger) -> str:
    key = runtime.home.secret("fingerprint").encode()
    return "whk_" + hmac.new(key, f"webhook {_nonce(trigger)}".encode(), sha256).hexdigest()[:32]


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch = request.watch
    events = {"events": storable("events", "\n".join(watch.events))} if watch.events else {}
    spec = Webhook(secrets.token_hex(16), request.trusted_note, watch.once)
    return Validated(spec, events | match_slot(watch.match))


def _feature(runtime: Runtime) -> Feature:
    reading = asyncio.Semaphore(READ_AT_ONCE)

    async def deliver(address: str, request: Request[Any, Any, Any]) -> tuple[int, str]:
        offered = address.encode(errors="replace")
        for trigger in watches_of(runtime.state, None, Webhook):
            if hmac.compare_digest(_address(runtime, trigger).encode(), offered):
                async with reading:
                    with suppress(TimeoutError):
                        return await receive(runtime, trigger, request.headers, request.stream())
                return 408, _("The body did not arrive within {n} seconds.").format(n=READ_SECONDS)
        return 404, _("There is no webhook at this address.")

    @post("/hooks/{address:str}", include_in_schema=False, request_max_body_size=None)
    async def hook(address: FromPath[str], request: Request[Any, Any, Any]) -> Response[dict[str, str]]:
        status, message = await deliver(address, request)
        return Response(
            {"error" if status >= 400 else "result": message},
            status_code=status,
            headers={"Retry-After": "60"} if status == 429 else None,
        )

    async def show_address(said: Said, request: TriggerChoice) -> Done:
        return Done(
            address_line(runtime, watches.webhook_named(runtime.state, request.trigger, request.session))
        )

    async def set_secret(said: Said, request: WebhookSecret) -> Done:
        id = watches.webhook_named(runtime.state, request.trigger, request.session).id
        await secure(runtime, said, id, request.secret)
        return Done(_("The webhook of {id} now takes only signed deliveries.").format(id=id), [id])

    actions: list[Action[Any]] = [
        Action("webhook_address", TriggerChoice, show_address),
        Action("webhook_secret", WebhookSecret, set_secret, private=("secret",)),
    ]
    return Feature(actions=actions, routes=[hook])


SOURCE = Source(
    feature=_feature, validator=Validator("webhook", _validate, ("events", "match")), advice=address_line
)
