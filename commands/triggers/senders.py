"""How the senders of webhooks label, encode and sign a delivery: GitHub's way, and Standard Webhooks'."""

import base64
import hmac
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from eventstore.events.base import SECOND

Headers = Mapping[str, str]

TOLERANCE_SECONDS = 300  # How far a Standard Webhooks timestamp may be from now.
_ID_HEADERS = (
    "idempotency-key",
    "webhook-id",
    "svix-id",
    "x-delivery-id",
    "x-github-delivery",
    "x-gitea-delivery",
    "x-gitlab-event-uuid",
)
_EVENT_HEADERS = ("x-github-event", "x-gitea-event", "x-gitlab-event")


class Message(NamedTuple):
    id: str | None
    name: str  # Like `push` or `pull_request.opened`. Empty if the sender gives none.
    body: str


def message_in(headers: Headers, raw: bytes) -> Message:
    # curl calls any body a form, so only GitHub's one field is decoded.
    if "x-www-form-urlencoded" in headers.get("content-type", "").lower() and raw.startswith(b"payload="):
        raw = unquote_to_bytes(raw.removeprefix(b"payload=").replace(b"+", b" "))
    body, fields = raw.decode("utf-8-sig", "replace"), {}
    with suppress(ValueError, RecursionError):
        fields = parsed if isinstance(parsed := json.loads(body), dict) else {}
    event = _first(headers, _EVENT_HEADERS)
    parts = (event, fields.get("action")) if event else (fields.get("type"),)
    name = ".".join(part for part in parts if isinstance(part, str) and part.isprintable())
    return Message(_first(headers, _ID_HEADERS), name[:200], body)


def is_signed(headers: Headers, raw: bytes, secret: str, now: int) -> bool:
    if github := headers.get("x-hub-signature-256"):
        return _same(github, "sha256=" + hmac.digest(secret.encode(), raw, "sha256").hex())
    id, time, signatures = (
        _first(headers, (f"webhook-{name}", f"svix-{name}")) or ""
        for name in ("id", "timestamp", "signature")
    )
    if not (time.isdecimal() and len(time) < 20 and abs(int(time) - now // SECOND) <= TOLERANCE_SECONDS):
        return False
    try:
        key = base64.b64decode(secret.removeprefix("whsec_") + "==")
    except ValueError:
        return False
    expected = base64.b64encode(hmac.digest(key, f"{id}.{time}.".encode() + raw, "sha256")).decode()
    # A secret that is not base64 can decode to next to nothing, which anybody could sign with.
    return len(key) >= 12 and any(_same(offered, f"v1,{expected}") for offered in signatures.split())


def _first(headers: Headers, names: tuple[str, ...]) -> str | None:
    return next((headers[name] for name in names if headers.get(name)), None)


def _same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), expected.encode())
