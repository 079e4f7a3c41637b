"""Webhooks. An address is its own secret, and is derived rather than stored."""

import hmac
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from hashlib import sha256

from commands.decide.watches import WatchEvent, record_watch_event
from commands.runtime import Runtime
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
    """The HTTP status and its reason. A delivery is accepted only once it is committed."""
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
    }[await runtime.submit(record_watch_event, WatchEvent(received, body.decode(errors="replace")))]


def _secret(runtime: Runtime, trigger: Trigger) -> str:
    spec = trigger.armed.spec
    nonce = spec.nonce if isinstance(spec, Webhook) else ""
    key = runtime.home.secret("fingerprint").encode()
    return "whk_" + hmac.new(key, f"webhook {nonce}".encode(), sha256).hexdigest()[:32]
