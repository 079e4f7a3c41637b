"""Events as `log`, `why` and the API show them: the record's fields, its stored text and one sentence."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from eventstore.events.triggers import TriggerArmed
from eventstore.log import PAGE, Log
from eventstore.records import Record
from projections.queries.schedules import to_datetime
from projections.views.names import Names, Words
from projections.views.phrases import printable
from projections.views.sentences import sentence


class EventView(Struct):
    position: int
    time: datetime
    type: str
    version: int
    node: str
    session: str | None
    cause: int | None
    batch: int
    body: dict[str, Any]
    text: dict[str, str | None]  # None where the words were erased.
    summary: str


def event_views(log: Log, records: Iterable[Record], zone: str) -> Iterator[EventView]:
    remaining, names = iter(records), Names(log)
    while page := list(islice(remaining, PAGE)):
        texts = log.texts({position for record in page for position in (record.position, words_at(record))})
        for record in page:
            event = record.event
            # An event that has had other versions is shown as it was written, so that no field is lost.
            version, body = (
                log.stored_body(record.position) if event.version > 1 else (1, msgspec.to_builtins(event))
            )
            yield EventView(
                record.position,
                to_datetime(record.time),
                event.type,
                version,
                record.node,
                record.session,
                record.cause,
                record.batch,
                body,
                texts[record.position],
                printable(sentence(event, Words(texts[words_at(record)], names, record), zone)),
            )


def event_line(event: EventView, zone: str) -> str:
    local = event.time.astimezone(ZoneInfo(zone))
    return f"{event.position:>6}  {local:%Y-%m-%d %H:%M:%S}  {event.type:<19}  {event.summary}"


def words_at(record: Record) -> int:
    """Return the position whose slots hold this record's text. A re-armed trigger may reuse earlier text."""
    return record.event.words if isinstance(record.event, TriggerArmed) else record.position
