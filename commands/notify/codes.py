"""The codes that a phone's buttons carry. They are signed and not stored, so the log cannot give one away."""

import hmac
import re
from typing import NamedTuple, cast, get_args

from commands.notify.addresses import Phone
from eventstore.events.notifications import Button
from projections.folds.outbox import Notification, Outbox

_CODE = re.compile(rf"([0-9]{{1,18}})\.({'|'.join(get_args(Button))})\.([0-9]{{1,18}})\.[0-9a-f]{{32}}")


class Pressed(NamedTuple):
    notification: Notification
    button: Button


def code_for(phone: Phone, notification: Notification, button: Button, expires: int) -> str:
    claim = f"{notification.id}.{button}.{expires}"
    # A log that is restored from a backup gives out its positions again, but not at the same times.
    signature = hmac.digest(phone.key.encode(), f"{claim}.{notification.time}".encode(), "sha256")
    return f"{claim}.{signature[:16].hex()}"


def read_code(phone: Phone, outbox: Outbox, code: str, now: int) -> Pressed | None:
    """What a code stands for. None if it is forged or expired, or its question is settled."""
    if not (parts := _CODE.fullmatch(code)):
        return None
    notification, button, expires = (
        outbox.notifications.get(int(parts[1])),
        cast(Button, parts[2]),
        int(parts[3]),
    )
    if notification is None or notification.closed or now >= expires:
        return None
    genuine = hmac.compare_digest(code, code_for(phone, notification, button, expires))
    return Pressed(notification, button) if genuine else None
