"""The replies of a Technocore server, for versions 0.7 to 0.14."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

PAGE_LIMIT = 200


class Message(Struct, frozen=True):
    seq: Annotated[int, Meta(ge=1, lt=2**53)]
    ts: str
    sender: str = field(name="from")
    text: str

    @property
    def anchor(self) -> str:
        """A digest of the message. If the same seq later has another anchor, the room has restarted."""
        return sha256(msgspec.json.encode(self)).hexdigest()[:16]


def mended(records: Iterable[object]) -> tuple[Message, ...]:
    """What can be used of some records, so that an odd one does not silence its room.

    A field that is missing or is not text becomes empty. A record without a usable seq is left out.
    """
    messages = []
    for record in records:
        if isinstance(record, dict):
            texts = {name: value for name, value in record.items() if isinstance(value, str)}
            fields = {"ts": "", "from": "", "text": "", **texts, "seq": record.get("seq")}
            with suppress(msgspec.ValidationError):
                messages.append(msgspec.convert(fields, Message))
    return tuple(messages)


class Page(Struct, frozen=True, kw_only=True):
    """The reply to a read: the newest messages above `since`. Older ones above `since` may be left out."""

    room: str
    messages: tuple[Message, ...]
    last_seq: int  # In a reply with no messages this usually repeats `since`, so it never moves a cursor.
    generation: int | None = None
    wait_held: bool | None = None
    # The client fills in the next two fields. The server does not send them.
    since: int | None = None
    full: bool = False  # The page is at its size limit, so older messages may have been left out.


class Export(Struct, frozen=True):
    """A room's retained messages, oldest first. A download can end early without any error."""

    messages: tuple[Message, ...]
    generation: int | None = None
    capped: bool = False  # The client stopped the download at its own size limit.


class ServerSettings(Struct, frozen=True):
    """A server's settings, under the names in its `/config`."""

    rate_read: Annotated[float, Meta(gt=0)] = 120
    max_wait: Annotated[float, Meta(ge=0)] = 10
    max_waiters_per_ip: int = 4


class Config(Struct):
    settings: ServerSettings


class AgentCardLimits(Struct):
    reads_per_minute_per_ip: Annotated[float, Meta(gt=0)]
    long_poll_seconds: Annotated[float, Meta(ge=0)] = 10


class AgentCard(Struct):
    limits: AgentCardLimits


def is_signed(sender: str) -> bool:
    """Whether a sender is a signing key. The server verifies signatures, and no nickname has a colon."""
    return sender.startswith("did:key:")


def find(messages: tuple[Message, ...], seq: int) -> Message | None:
    return next((message for message in messages if message.seq == seq), None)
