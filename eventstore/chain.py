"""The hashes that make tampering show. They are a storage format, specified in docs/log.md."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

GENESIS = bytes(32)
SALT_BYTES = 16


class Head(NamedTuple):
    position: int
    link: bytes


EMPTY = Head(0, GENESIS)


def link(previous: bytes, fields: Iterable[int | str | bytes | None]) -> bytes:
    """Hash an event's stored columns, each prefixed with its length, onto the link before it."""
    parts = [previous]
    for field in fields:
        if field is None:
            parts.append(b"-,")
        else:
            data = field if isinstance(field, bytes) else str(field).encode()
            parts.append(b"%d:%b," % (len(data), data))
    return sha256(b"".join(parts)).digest()


def digest(salt: bytes, words: str) -> str:
    """Hash a slot's words. Once the salt is erased, a guess at the words can no longer be checked."""
    return sha256(salt + words.encode()).hexdigest()


def seal(head: Head, fold_version: str, state: bytes) -> bytes:
    """Hash a snapshot together with the history and the version of the folds that produced it."""
    return link(head.link, (head.position, fold_version, state))
