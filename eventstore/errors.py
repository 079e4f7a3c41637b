"""What can go wrong with a log. Each message is fit to show to a user."""


class LogError(Exception):
    """The log could not be opened, read or written."""


class Conflict(LogError):
    """Another writer got there first: catch up and decide again."""


class Locked(LogError):
    """Another process is writing to this SQLite log."""


class UnknownEvent(LogError):
    """The log holds an event that this release cannot read."""


class NoLog(LogError):
    """Nothing has been recorded at this address yet."""
