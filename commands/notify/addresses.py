"""Channels' addresses. They are credentials, so each is a file under `tokens/`, and the log has its name."""

import secrets
from pathlib import Path

import msgspec
from msgspec import Struct

from commands.home import Home
from eventstore.events.notifications import SendFailure
from projections.folds.outbox import Channel


class SendFailed(Exception):
    """`detail` is for the human who asked for a test. It is never stored."""

    def __init__(self, failure: SendFailure, status: int | None = None, detail: str = "") -> None:
        super().__init__(failure)
        self.failure, self.status, self.detail = failure, status, detail


class AppriseUrl(Struct, frozen=True, tag="apprise"):
    url: str


class Phone(Struct, frozen=True, tag="phone"):
    """Two topics on an ntfy server. The phone subscribes to `topic`, and its buttons post to `answers`."""

    server: str
    topic: str
    answers: str
    key: str  # Signs the buttons' codes. It never leaves this machine.

    @classmethod
    def on(cls, server: str) -> "Phone":
        topic, answers = (f"wakeledger_{secrets.token_hex(16)}" for _each in range(2))
        return cls(server, topic, answers, secrets.token_hex(32))


Address = AppriseUrl | Phone


def store(home: Home, address: Address) -> str:
    token = f"notify-{secrets.token_hex(4)}"
    home.write(_file(home, token), msgspec.json.encode(address).decode())
    return token


def address_of(home: Home, channel: Channel) -> Address:
    try:
        address: Address = msgspec.json.decode(_file(home, channel.token).read_bytes(), type=Address)
    except (OSError, msgspec.DecodeError):
        raise SendFailed("no_address") from None
    return address


def forget(home: Home, token: str) -> None:
    _file(home, token).unlink(missing_ok=True)


def _file(home: Home, token: str) -> Path:
    return home.path / "tokens" / Path(token).name  # An imported log could name any path.
