"""The `[technocore]` and `[watch]` sections of the configuration."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

# msgspec searches for a pattern, and `$` would admit a final newline.
RoomName = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,47}\Z")]
Origin = Annotated[str, Meta(pattern=r"^https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?\Z")]
Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(ge=0, le=86_400)]


class Subscription(Struct, frozen=True, forbid_unknown_fields=True):
    """A room that every root session watches."""

    room: RoomName
    mode: Literal["wake", "inject", "status-only"] = "wake"
    start: Literal["now", "retained"] = "now"


class TechnocorePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    origin: Origin = "https://technocore.chat"
    subscriptions: tuple[Subscription, ...] = ()
    max_rooms_per_session: Annotated[int, Meta(ge=1, le=64)] = 16
    max_rooms: Annotated[int, Meta(ge=1, le=1024)] = 64

    grant_days: Annotated[int, Meta(ge=1, le=366)] = 14
    wakes_per_day: Count = 200
    replies: Count = 20

    long_polls: Annotated[int, Meta(ge=1, le=4)] = 3
    read_budget_fraction: Annotated[float, Meta(gt=0, le=1)] = 0.5
    wait_seconds: Annotated[float, Meta(ge=0.5, le=10)] = 10
    max_unwatched_seconds: Annotated[float, Meta(ge=1, le=3600)] = 15
    flood_pacing: bool = True
    flood_lead_seconds: Annotated[float, Meta(ge=0, le=10)] = 0
    flood_min_seconds: Annotated[float, Meta(ge=0.1, le=10)] = 1

    quiet_seconds: Seconds = 0.6
    max_delay_seconds: Seconds = 2
    min_wake_seconds: Seconds = 8.4
    max_unread_backoff_seconds: Seconds = 3600
    wake_on_gap: bool = True

    notice_chars: Annotated[int, Meta(ge=1200, le=20_000)] = 1500
    preview_chars: Annotated[int, Meta(ge=0, le=500)] = 0
    page_size: Annotated[int, Meta(ge=1, le=200)] = 50
    page_chars: Annotated[int, Meta(ge=2000, le=200_000)] = 16_000
    backfill_bytes: Annotated[int, Meta(ge=0, le=64 << 20)] = 12 << 20
    backfill_records: Annotated[int, Meta(ge=0, le=100_000)] = 2000

    model_tools: tuple[Literal["status", "read", "unsubscribe", "subscribe"], ...] = (
        "status",
        "read",
        "unsubscribe",
    )
    command: bool = True

    def __post_init__(self) -> None:
        if urlsplit(self.origin).port == 0:  # Reading a port that is too high raises by itself.
            raise ValueError("origin: port 0 cannot be connected to")


class WatchPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """Watching files and receiving webhooks."""

    max_per_session: Annotated[int, Meta(ge=1, le=256)] = 16
    scan_seconds: Annotated[float, Meta(ge=0.05, le=3600)] = 2
    max_files: Annotated[int, Meta(ge=1, le=1_000_000)] = 10_000
    webhook_bytes: Annotated[int, Meta(ge=1, le=1 << 20)] = 64 << 10
    webhooks_per_minute: Count = 30
