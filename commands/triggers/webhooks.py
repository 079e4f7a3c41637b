"""Webhooks: watches that fire when a secret address is called.

The address is the only credential. It is derived from a nonce and a key, and never stored.
"""

import hmac
import json
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any

from litestar import Request, Response, post
from litestar.params import FromPath

from commands.decide.base import Rejected, Said
from commands.decide.triggers import trigger_named
from commands.decide.watches import Delivery, record_delivery
from commands.feature import Action, Done, Feature
from commands.grants.requests import TriggerChoice
from commands.runtime import Runtime
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.triggers import Webhook
from eventstore.events.watches import WebhookReceived
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.watches import watches_of

DELIVERY_HEADERS = (
    "idempotency-key",
    "webhook-id",
    "x-delivery-id",
    "x-github-delivery",
    "x-gitea-delivery",
    "x-gitlab-event-uuid",
)


def address_line(runtime: Runtime, trigger: Trigger) -> str:
    path = f"/hooks/{_secret(runtime, trigger)}"
    with suppress(FileNotFoundError):  # Until the service has run, it has no port.
        path = json.loads(runtime.home.service_file.read_bytes())["url"] + path
    return _("POST to {url} fires it. Keep that address secret.").format(url=path)


async def receive(
    runtime: Runtime, secret: str, headers: Mapping[str, str], chunks: AsyncIterator[bytes]
) -> tuple[int, str]:
    """Handle a delivery, and return its HTTP status and message. It is accepted only once it is committed."""
    offered = secret.encode(errors="replace")
    hooks = watches_of(runtime.state, None, Webhook)
    trigger = next((t for t in hooks if hmac.compare_digest(_secret(runtime, t).encode(), offered)), None)
    if trigger is None:
        return 404, _("There is no webhook at this address.")
    body, most = bytearray(), runtime.settings.watch.webhook_bytes
    async for chunk in chunks:
        body += chunk
        if len(body) > most:
            return 413, _("The body is over {most} bytes, the limit in watch.webhook_bytes.").format(
                most=most
            )
    id = next((headers[name] for name in DELIVERY_HEADERS if headers.get(name)), None)
    received = WebhookReceived(trigger.id, id and sha256(id.encode()).hexdigest()[:20], len(body))
    return {
        "accepted": (202, _("Accepted.")),
        "repeated": (200, _("This delivery was accepted before.")),
        "too_many": (429, _("Too many deliveries have come, or are waiting. Try again in a minute.")),
        "gone": (410, _("This webhook's grant has ended.")),
    }[await runtime.submit(record_delivery, Delivery(received, body.decode(errors="replace")))]


def _secret(runtime: Runtime, trigger: Trigger) -> str:
    spec = trigger.armed.spec
    nonce = spec.nonce if isinstance(spec, Webhook) else ""
    key = runtime.home.secret("fingerprint").encode()
    return "whk_" + hmac.new(key, f"webhook {nonce}".encode(), sha256).hexdigest()[:32]


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    return Validated(Webhook(secrets.token_hex(16), request.trusted_note), {})


def _feature(runtime: Runtime) -> Feature:
    @post("/hooks/{secret:str}", include_in_schema=False)
    async def hook(secret: FromPath[str], request: Request[Any, Any, Any]) -> Response[dict[str, str]]:
        status, message = await receive(runtime, secret, request.headers, request.stream())
        return Response(
            {"error" if status >= 400 else "result": message},
            status_code=status,
            headers={"Retry-After": "60"} if status == 429 else None,
        )

    async def address(said: Said, request: TriggerChoice) -> Done:
        trigger = trigger_named(runtime.state, request.trigger, request.session)
        if not isinstance(trigger.armed.spec, Webhook):
            raise Rejected(_("id: {id} is not a webhook.").format(id=trigger.id))
        return Done(address_line(runtime, trigger))

    return Feature(actions=[Action("webhook_address", TriggerChoice, address)], routes=[hook])


SOURCE = Source(feature=_feature, validator=Validator("webhook", _validate), advice=address_line)
