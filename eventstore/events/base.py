"""What every event has in common."""

from typing import Any, ClassVar

from msgspec import Struct

# Instants and durations are integer microseconds; instants count from the Unix epoch, in UTC.
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EVENT_TYPES: dict[str, type["Event"]] = {}


class Event(Struct, frozen=True):
    """Something that happened. Its `type` tag and field names are stored: never rename or reuse one.

    A newer release may add a field that has a default. Raise `version` if an older release must not
    read the event without that field.

    An event holds no free text. Words go in named slots beside it, where they can be erased;
    each event's docstring names its slots.
    """

    type: ClassVar[str]
    version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        EVENT_TYPES[cls.type] = cls

    @classmethod
    def upcast(cls, version: int, body: dict[str, Any]) -> dict[str, Any]:
        """Turn a body stored at an older `version` into one of the next version."""
        raise NotImplementedError(f"{cls.type} has no version {version}")
