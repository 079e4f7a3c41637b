"""The CLI's exit codes, and the choice of which errors are shown as a plain message."""

import click

DEGRADED = 3


class BadInput(click.ClickException):
    exit_code = 2


class Stopped(click.ClickException):
    exit_code = DEGRADED


def explained(error: Exception) -> Exception:
    """Turn an expected error into a message for the user. Any other is a bug, and keeps its traceback."""
    # Imported late: every verb imports this module, and `moments` loads the slow database layer.
    from commands.decide.base import Rejected
    from eventstore.errors import LogError
    from projections.moments import BadMoment
    from projections.views.phrases import printable

    if isinstance(error, Rejected | BadMoment):
        return BadInput(printable(str(error)))
    if isinstance(error, LogError | OSError) and not isinstance(error, BrokenPipeError):
        return click.ClickException(printable(str(error)))
    return error
