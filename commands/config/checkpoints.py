"""The table `[checkpoints]`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from commands.config.ranges import Days, Positive


class CheckpointSettings(Struct, frozen=True):
    turns: Literal["all", "unattended", "none"] = "all"
    # How long an unattended turn's first write waits. A bridge gives up on the gate after 20 seconds.
    wait_seconds: Annotated[float, Meta(ge=0, le=15)] = 15
    keep_days: Days = 14
    max_megabytes: Positive = 2000  # Of all projects together.
