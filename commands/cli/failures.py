"""Exit codes, and which errors are the user's to read."""

import click

DEGRADED = 3


class BadInput(click.ClickException):
    exit_code = 2


class Stopped(click.ClickException):
    exit_code = DEGRADED


def explained(error: Exception) -> Exception:
    """Anything else is a bug, and keeps its traceback."""
    # Every verb imports this module, and `moments` brings the database layer with it.
    from commands.decide.base import Rejected
    from eventstore.errors import LogError
    from projections.moments import BadMoment
    from projections.views.phrases import printable

    if isinstance(error, Rejected | BadMoment):
        return BadInput(printable(str(error)))
    if isinstance(error, LogError | OSError) and not isinstance(error, BrokenPipeError):
        return click.ClickException(printable(str(error)))
    return error
