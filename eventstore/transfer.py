"""Copying a whole log: to a backup file, and to and from JSON Lines."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain as concatenate
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from eventstore.chain import Head
from eventstore.codec import decode_digests, encode
from eventstore.errors import LogError, UnknownEvent
from eventstore.log import PAGE, Log, open_log
from eventstore.sqlite import SQLiteReader
from eventstore.stored import Stored, scan
from eventstore.urls import file_url
from eventstore.verify import Fault, checked
from eventstore.writer import Writer, open_writer


class BadExport(LogError):
    """The file is not a whole, unaltered export."""


class Words(msgspec.Struct, forbid_unknown_fields=True):
    salt: str
    words: str


class Line(msgspec.Struct, omit_defaults=True):
    """An exported event. `Raw` keeps the exact bytes that were hashed. A newer release may add fields."""

    position: int
    time: int
    type: str
    version: int
    node: str
    session: str | None
    cause: int | None
    batch: int
    body: msgspec.Raw
    digests: msgspec.Raw
    link: str
    text: dict[str, Words]
    last: bool = False  # Without this mark, a file cut between two lines would pass for whole.


def export_lines(log: Log) -> Iterator[bytes]:
    for event, following in pairwise(concatenate(scan(log), [None])):
        assert event is not None
        *envelope, body, digests, link = event.row
        try:
            text = {slot: Words(salt.hex(), words) for _, slot, salt, words in event.texts}
            fields: list[Any] = [
                *envelope,
                msgspec.Raw(body),
                msgspec.Raw(digests),
                link.hex(),
                text,
                not following,
            ]
        except (AttributeError, TypeError) as error:
            raise LogError(f"Event {envelope[0]} is damaged. Run `wakeledger verify`.") from error
        yield encode(Line(*fields)) + b"\n"


def import_lines(writer: Writer, lines: Iterable[str]) -> Head:
    """Fill an empty log from an export, checking its chain. Either all events go in or none."""
    try:
        return _fill(writer, _parse(lines))
    except Fault as fault:
        raise BadExport(f"{fault} Use the file as it was exported: even reformatting breaks it.") from fault
    except UnknownEvent as error:
        raise BadExport(error) from error


def backup(log: Log, path: Path) -> Head:
    """Copy a log, in use or not, to a new SQLite file. The file appears only once it is whole."""
    with new_file(path) as draft:
        if isinstance(log.database, SQLiteReader):
            log.database.copy_to(draft)
        else:
            with open_writer(file_url(draft)) as writer:
                _fill(writer, scan(log))
    with open_log(file_url(path)) as copy:
        return copy.head()


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a private draft, which becomes `path` if the block succeeds."""
    if os.path.lexists(path):
        raise LogError(f"{path} already exists. Name a new file for the backup.")
    try:
        with TemporaryDirectory(prefix=".backup-", dir=path.parent) as folder:
            draft = Path(folder, "log.db")
            draft.touch(mode=0o600)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        raise LogError(f"Cannot write the backup to {path}: {error.strerror}.") from error


def _fill(writer: Writer, stored: Iterator[Stored]) -> Head:
    def write() -> Head:
        head = writer.head()
        if head.position:
            raise LogError(
                f"The log at {writer.database.name} already holds events, and two chains cannot be merged. "
                "Point WAKELEDGER_DB or WAKELEDGER_HOME at a new place."
            )
        sound = checked(stored)
        while page := list(islice(sound, PAGE)):
            head = writer.insert(page)
        return head

    return writer.database.transact(write, long=True)


def _parse(lines: Iterable[str]) -> Iterator[Stored]:
    decode = msgspec.json.Decoder(Line).decode
    line = None
    try:
        for number, content in enumerate(lines, 1):  # noqa: B007 - the message below names it
            if content.isspace():
                continue
            line = decode(content)
            *envelope, body, digests, link, text, _ = msgspec.structs.astuple(line)
            decode_digests(bytes(digests))
            yield Stored(
                (*envelope, bytes(body), bytes(digests), bytes.fromhex(link)),
                [(line.position, slot, bytes.fromhex(kept.salt), kept.words) for slot, kept in text.items()],
            )
    except UnicodeDecodeError as error:
        raise BadExport(
            "The file is not UTF-8. Write it with `wakeledger export -o FILE`: PowerShell's > changes it."
        ) from error
    except (msgspec.DecodeError, ValueError) as error:
        raise BadExport(
            f"Line {number} is not an event as `wakeledger export` writes it: {error}."
        ) from error
    if line is None:
        raise BadExport("The file holds no events.")
    if not line.last:
        raise BadExport(f"The file stops short, after event {line.position}. Export the log again.")
