"""The wall clock, in the log's unit: microseconds since the Unix epoch."""

import time


def wall_clock() -> int:
    return time.time_ns() // 1000
