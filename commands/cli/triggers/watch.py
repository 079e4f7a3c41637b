"""The `watch` verbs, which add, change and list watches on rooms, files and webhooks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from commands.cli.client import act, require_terminal
from commands.cli.log_options import log_options, log_zone, moment, opened_log
from commands.cli.output import echo_json

_MODES = click.Choice(["wake", "inject", "status-only"])
_session_option = click.option("--session", required=True, help="The session that watches.")
_note_option = click.option("--note", help="What the agent is told on waking.")


def _terms_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--quiet-hours", metavar="22:00-07:00"),
        click.option("--wakes-per-day", type=int),
        click.option("--wakes", type=int, help="The most wakes in all."),
        click.option("--days", type=float, help="How long the grant lasts."),
        click.option("--tools", help="What a woken turn may use unasked: sets or globs, with commas."),
        _session_option,
    ):
        command = option(command)
    return command


def _grant(action: str, tools: str | None, **fields: Any) -> None:
    require_terminal()
    act(action, tools=tools.replace(",", " ").split() if tools else None, **fields)


@click.group()
def watch() -> None:
    """Watch rooms, files and webhooks."""


@watch.command()
@click.argument("room")
@click.argument("mode", type=_MODES, default="wake")
@click.option("--from", "start", type=click.Choice(["now", "retained"]), default="now", show_default=True)
@click.option("--reply", is_flag=True, help="Let the agent post unsigned replies in this room.")
@click.option("--replies", type=int, help="The most replies; implies --reply.")
@_terms_options
def add(**fields: Any) -> None:
    """Watch a Technocore room."""
    _grant("room_add", **fields)


@watch.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--pattern", help="Within a folder, only files like '*.csv'.")
@_note_option
@_terms_options
def files(path: Path, **fields: Any) -> None:
    """Watch a file or a folder."""
    _grant("watch", path=str(path.absolute()), **fields)


@watch.command()
@_note_option
@_terms_options
def webhook(**fields: Any) -> None:
    """Make a secret address that wakes a session."""
    _grant("watch", webhook=True, **fields)


@watch.command()
@click.argument("id")
def address(id: str) -> None:
    """Print the address of webhook ID."""
    require_terminal()
    act("webhook_address", trigger=id)


@watch.command()
@click.argument("room")
@_session_option
def remove(**fields: Any) -> None:
    """Stop watching a room."""
    act("room_remove", **fields)


@watch.command()
@click.argument("id")
def cancel(id: str) -> None:
    """End watch ID, of any kind."""
    act("cancel", trigger=id)


@watch.command()
@click.argument("room")
@click.argument("mode", type=_MODES)
@_session_option
def mode(**fields: Any) -> None:
    """Choose whether a room wakes the session, waits for your next turn, or is only counted."""
    if fields["mode"] != "status-only":
        require_terminal()
    act("room_mode", **fields)


@watch.command()
@click.argument("room", required=False)
@_session_option
def pause(**fields: Any) -> None:
    """Pause a room, or all of a session's. The place in each room is kept."""
    act("room_pause", **fields)


@watch.command()
@click.argument("room", required=False)
@_session_option
def resume(**fields: Any) -> None:
    """Resume a paused room, or all of a session's, from where it was paused."""
    require_terminal()
    act("room_resume", **fields)


@watch.command()
@click.argument("room")
@click.argument("max", type=int, required=False)
@_session_option
def read(**fields: Any) -> None:
    """Show a room's next unread messages, and mark them read."""
    act("room_read", **fields)


@watch.command()
@log_options
def status(db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """List the watches as the log records them."""
    from eventstore.events.triggers import BasicWatch, RoomWatch
    from projections.moments import moment_at
    from projections.queries.watches import watches_of
    from projections.views.phrases import printable
    from projections.views.service.status import trigger_status
    from projections.views.service.status_text import trigger_line
    from projections.views.triggers.rooms import room_line, room_status

    log = opened_log(db)
    state, now = moment_at(log, moment(log, at))
    rooms = [room_status(log, state, each, now) for each in watches_of(state, session, RoomWatch)]
    others = [trigger_status(log, state, each, now) for each in watches_of(state, session, BasicWatch)]
    if as_json:
        echo_json({"rooms": rooms, "others": others})
        return
    for room in rooms:
        click.echo(printable(f"{room.session}  {room_line(room)}"))
    for other in others:
        click.echo(printable(f"{other.session}  {trigger_line(other, log_zone(log))}"))
