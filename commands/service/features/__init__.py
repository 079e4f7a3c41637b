"""One module for each part of the product, each with a `feature(runtime) -> Feature`."""

from commands.service.features import (
    adopting,
    alarms,
    companion,
    erasing,
    judge,
    memory,
    panel,
    reach,
    rooms,
    watches,
)

FEATURES = [
    part.feature
    for part in (alarms, judge, rooms, watches, memory, reach, companion, erasing, panel, adopting)
]
