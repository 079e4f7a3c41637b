"""The options with which `alarm` and `watch` name a trigger's session and its grant's terms."""

from collections.abc import Callable
from typing import Any

import click

from commands.cli.log_options import opened_log, session_asked

_LISTS = ("tools", "branches")

session_option = click.option(
    "--session",
    required=True,
    callback=lambda context, option, part: session_asked(opened_log(None), part),
    help="The session to wake. A part of its id will do.",
)


def terms_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--tools", help="What a woken turn may use unasked: sets or globs, with commas."),
        click.option("--days", type=float, help="How long the grant lasts."),
        click.option("--wakes", type=int, help="The most wakes in all."),
        click.option("--usd", type=float, help="The most US dollars in all."),
        click.option("--steps", type=int, help="Model requests per wake."),
        click.option("--minutes", type=int, help="Minutes of work per wake."),
        click.option("--subagents", type=int, help="Subagents per wake."),
        click.option("--branches", metavar="fix/*", help="Where a woken turn may push, with commas."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def act_with_terms(action: str, **fields: Any) -> None:
    """Carry out an action that binds a grant."""
    from commands.cli.client import act, require_terminal

    require_terminal()
    lists = {name: fields[name].replace(",", " ").split() for name in _LISTS if fields.get(name) is not None}
    act(action, **fields | lists)
