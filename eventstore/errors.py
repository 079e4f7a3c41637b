"""What can go wrong with a log. Each message is fit to show to a user."""


class LogError(Exception):
    """The log could not be opened, read or written."""


class Conflict(LogError):
    """Another writer got there first: catch up and decide again."""


class Damaged(LogError):
    """The log's file is no longer as it was written."""


class Unreachable(LogError):
    """The log's server cannot be reached, or does not answer."""


class Locked(LogError):
    """Another process is writing to this SQLite log."""


class UnknownEvent(LogError):
    """An event matches its link, so it is as it was written, and yet this release cannot read it."""

    def __init__(self, position: int, tag: str) -> None:
        super().__init__(
            f"Event {position} ({tag!r}) was written by a newer wakeledger; upgrade to read it. "
            "Upgrade wakeledger on every machine that uses this log."
        )
        self.position = position


class NoLog(LogError):
    """Nothing has been recorded at this address yet."""


class LostLog(NoLog):
    """A log was in use at this address, and is gone."""
