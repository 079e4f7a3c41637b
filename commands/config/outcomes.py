"""The tables `[record]` and `[prices]`."""

from typing import Annotated

from msgspec import Meta, Struct

Characters = Annotated[int, Meta(ge=0, le=16_000)]
Dollars = Annotated[float, Meta(ge=0, le=100_000)]


class RecordSettings(Struct, frozen=True):
    """How many characters of the agent's words go into the log. With 0, none do."""

    reply_chars: Characters = 2000
    output_chars: Characters = 600  # The end of a failed call's output.


class Price(Struct, frozen=True):
    """US dollars for a million tokens. Cached tokens cost as much as other input, unless priced here."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None  # For tokens that are kept for an hour. By default, `cache_write`.
