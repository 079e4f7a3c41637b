"""The tables for watches: `[technocore]` for rooms, and `[watch]` for files, webhooks and checks."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from commands.config.ranges import Positive, Seconds
from eventstore.events.policy import DEFAULT, TechnocorePolicy, WatchPolicy
from projections.language import _

RoomName = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,47}\Z")]
Origin = Annotated[
    str,
    Meta(
        pattern=r"^https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?\Z",
        examples=["https://host", "http://host:8080"],
    ),
]


class Subscription(Struct, frozen=True):
    """A room that every root session watches."""

    room: Annotated[RoomName, Meta(examples=["lobby", "team_2-builds"])]
    mode: Literal["wake", "inject", "status-only"] = "wake"
    start: Literal["now", "retained"] = "now"


class TechnocoreSettings(TechnocorePolicy, frozen=True):
    origin: Origin = DEFAULT.technocore.origin
    subscriptions: tuple[Subscription, ...] = ()
    max_rooms_per_session: Annotated[int, Meta(ge=1, le=64)] = DEFAULT.technocore.max_rooms_per_session
    max_rooms: Annotated[int, Meta(ge=1, le=1024)] = DEFAULT.technocore.max_rooms

    grant_days: Annotated[int, Meta(ge=1, le=366)] = 14
    wakes_per_day: Positive = 200
    replies: Positive = 20

    long_polls: Annotated[int, Meta(ge=1, le=4)] = 3
    read_budget_fraction: Annotated[float, Meta(gt=0, le=1)] = 0.5
    wait_seconds: Annotated[float, Meta(ge=0.5, le=10)] = 10
    max_unwatched_seconds: Annotated[float, Meta(ge=1, le=3600)] = 15
    flood_pacing: bool = True
    flood_lead_seconds: Annotated[float, Meta(ge=0, le=10)] = 0
    flood_min_seconds: Annotated[float, Meta(ge=0.1, le=10)] = 1

    quiet_seconds: Seconds = 0.6
    max_delay_seconds: Seconds = 2
    min_wake_seconds: Seconds = DEFAULT.technocore.min_wake_seconds
    max_unread_backoff_seconds: Seconds = DEFAULT.technocore.max_unread_backoff_seconds
    wake_on_gap: bool = True

    notice_chars: Annotated[int, Meta(ge=1200, le=20_000)] = DEFAULT.technocore.notice_chars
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

    def check(self) -> None:
        port = re.search(r":([0-9]+)/?\Z", self.origin)
        if port and not 1 <= int(port[1]) <= 65535:
            raise ValueError(_("origin: the port must be from 1 to 65535."))


class WatchSettings(WatchPolicy, frozen=True):
    max_per_session: Annotated[int, Meta(ge=1, le=256)] = DEFAULT.watch.max_per_session
    webhooks_per_minute: Positive = DEFAULT.watch.webhooks_per_minute
    scan_seconds: Annotated[float, Meta(ge=0.05, le=3600)] = 2
    max_files: Annotated[int, Meta(ge=1, le=1_000_000)] = 10_000
    webhook_bytes: Annotated[int, Meta(ge=1, le=1 << 20)] = 64 << 10
    min_check_seconds: Annotated[float, Meta(ge=0.01, le=3600)] = 1
    check_seconds: Annotated[float, Meta(ge=0.1, le=3600)] = 30
    check_bytes: Annotated[int, Meta(ge=1, le=16 << 20)] = 1 << 20
    environment: tuple[Annotated[str, Meta(pattern=r"^[\w*]+\Z", examples=["GH_TOKEN", "AWS_*"])], ...] = ()
