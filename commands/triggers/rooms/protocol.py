"""What a Technocore server says, for versions 0.7 to 0.14."""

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
        return sha256(msgspec.json.encode(self)).hexdigest()[:16]


class Page(Struct, frozen=True, kw_only=True):
    """The newest messages above `since`, which need not be the next ones."""

    room: str
    messages: tuple[Message, ...]
    last_seq: int  # Without messages this mostly echoes `since`, so it never moves a cursor.
    generation: int | None = None
    wait_held: bool | None = None
    # The client adds these two.
    since: int | None = None
    full: bool = False  # The server may have left older messages out for want of space.


class Export(Struct, frozen=True):
    """A room's retained messages, oldest first. A download can end early without any error."""

    messages: tuple[Message, ...]
    generation: int | None = None
    capped: bool = False  # We stopped it at our own bound.


class Limits(Struct, frozen=True):
    """A server's settings, under the names in its `/config`."""

    rate_read: Annotated[float, Meta(gt=0)] = 120
    max_wait: Annotated[float, Meta(ge=0)] = 10
    max_waiters_per_ip: int = 4


class Config(Struct):
    settings: Limits


class AgentLimits(Struct):
    reads_per_minute_per_ip: Annotated[float, Meta(gt=0)]
    long_poll_seconds: Annotated[float, Meta(ge=0)] = 10


class AgentCard(Struct):
    limits: AgentLimits


def is_signed(sender: str) -> bool:
    """The server verifies signatures, and a nick cannot contain a colon."""
    return sender.startswith("did:key:")


def find(messages: tuple[Message, ...], seq: int) -> Message | None:
    return next((message for message in messages if message.seq == seq), None)
