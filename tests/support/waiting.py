"""Waiting for another process, without guessing how slow the machine is."""

import time

PATIENCE_SECONDS = 60


def until(condition, what, seconds=PATIENCE_SECONDS):
    """Poll `condition` and return its first true value. `what` completes "gave up waiting for ..."."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return value
