"""The table `[notify]`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from commands.config.ranges import Hours, Seconds
from eventstore.events.grants import QuietHours
from projections.language import _

_TIME = r"([01]?\d|2[0-3]):[0-5]\d"

Told = Literal["call", "proposal", "limit", "failure", "reminder", "report", "grant", "host", "running"]


class NotifySettings(Struct, frozen=True):
    skip: tuple[Told, ...] = ()
    detail: Literal["full", "titles"] = "full"
    quiet_hours: Annotated[str, Meta(pattern=rf"^{_TIME} *- *{_TIME}\Z", examples=["22:00-07:00"])] = ""
    digest: Annotated[str, Meta(pattern=rf"^{_TIME}\Z", examples=["07:30"])] = ""
    merge_seconds: Seconds = 30
    running_seconds: Seconds = 60  # How long unattended work runs before a phone is offered Pause.
    button_hours: Hours = 24

    def check(self) -> None:
        if (quiet := self.quiet("UTC")) and quiet.start_minute == quiet.end_minute:
            raise ValueError(_("quiet_hours: write two different times of day, like 22:00-07:00."))

    def quiet(self, zone: str) -> QuietHours | None:
        if not self.quiet_hours:
            return None
        start, end = map(minute_of_day, self.quiet_hours.split("-"))
        return QuietHours(start, end, zone)


def minute_of_day(time: str) -> int:
    hour, minute = map(int, time.split(":"))
    return hour * 60 + minute
