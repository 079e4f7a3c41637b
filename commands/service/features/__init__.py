"""One module for each part of the product, each with a `feature(runtime) -> Feature`."""

from commands.service.features import alarms, companion, erasing, judge, memory, panel, reach, watches

FEATURES = [part.feature for part in (alarms, judge, watches, memory, reach, companion, erasing, panel)]
