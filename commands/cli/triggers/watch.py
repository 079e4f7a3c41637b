"""The `watch` verbs, which add, change and list watches and checks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from commands.cli.client import act, require_terminal
from commands.cli.log_options import log_options, log_zone, moment, opened_log
from commands.cli.output import echo_json
from commands.cli.triggers.terms import act_with_terms, session_option, terms_options
from projections.language import _

_MODES = click.Choice(["wake", "inject", "status-only"])


def _terms_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--quiet-hours", metavar="22:00-07:00")(command)
    command = click.option("--wakes-per-day", type=int)(command)
    return session_option(terms_options(command))


def _watch_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--once", is_flag=True, help="End the watch when it first fires.")(
        _terms_options(command)
    )
    return click.option("--note", help="What the agent is told on waking.")(command)


def _seconds(context: click.Context, option: click.Parameter, span: str | None) -> int | None:
    from commands.grants.schedule_words import seconds_in

    return None if span is None else seconds_in(span)


def _output_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        _watch_options,
        click.option("--field", metavar="runs.0.status", help="Use only this part of a JSON output."),
        click.option(
            "--match", metavar="REGEX", help="Compare only these lines; or, to succeed is to match."
        ),
        click.option(
            "--when", type=click.Choice(["changes", "succeeds", "fails"]), help="[default: changes]"
        ),
        click.option("--every", "every_seconds", metavar="2m", callback=_seconds, help="[default: 1m]"),
    ):
        command = option(command)
    return command


def _read_secret() -> str:
    """A secret is never an argument, which other users and the shell's history would see."""
    require_terminal()
    secret: str = click.prompt(_("The webhook's secret"), hide_input=True)
    return secret


@click.group()
def watch() -> None:
    """Watch rooms, files, commands, URLs, processes, ports and webhooks."""


@watch.command()
@click.argument("room")
@click.argument("mode", type=_MODES, default="wake")
@click.option("--from", "start", type=click.Choice(["now", "retained"]), default="now", show_default=True)
@click.option("--reply", is_flag=True, help="Let the agent post unsigned replies in this room.")
@click.option("--replies", type=int, help="The most replies; implies --reply.")
@_terms_options
def add(**fields: Any) -> None:
    """Watch a Technocore room."""
    act_with_terms("room_add", **fields)


@watch.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--pattern", help="Within a folder, only files like '*.csv'.")
@click.option("--match", metavar="REGEX", help="Fire only on new lines of the file that match.")
@click.option(
    "--quiet", "quiet_seconds", metavar="10m", callback=_seconds, help="Fire when it stops growing."
)
@_watch_options
def files(path: Path, **fields: Any) -> None:
    """Watch a file or a folder, or the lines of a log."""
    act_with_terms("watch", path=str(path.absolute()), **fields)


@watch.command()
@click.argument("command")
@click.option("--cwd", type=click.Path(path_type=Path), default=".", help="[default: here]")
@_output_options
def command(cwd: Path, **fields: Any) -> None:
    """Run COMMAND again and again, outside any sandbox, and wake the session on a change."""
    act_with_terms("watch", cwd=str(cwd.resolve()), **fields)


@watch.command()
@click.argument("url")
@_output_options
def url(**fields: Any) -> None:
    """Fetch URL again and again, and wake the session on a change."""
    act_with_terms("watch", **fields)


@watch.command()
@click.argument("pid", type=int)
@_watch_options
def pid(**fields: Any) -> None:
    """Wake the session when a process ends."""
    act_with_terms("watch", **fields)


@watch.command()
@click.argument("port", type=int)
@click.option("--when", type=click.Choice(["opens", "closes", "changes"]), help="[default: changes]")
@_watch_options
def port(**fields: Any) -> None:
    """Wake the session when a port of this machine opens or closes."""
    act_with_terms("watch", **fields)


@watch.command()
@click.option(
    "--event", "events", multiple=True, metavar="NAME", help="Only events like push or issues.opened."
)
@click.option("--match", metavar="REGEX", help="Only bodies that match.")
@click.option("--secret", is_flag=True, help="Ask for a secret, and take only deliveries signed with it.")
@_watch_options
def webhook(secret: bool, **fields: Any) -> None:
    """Make a secret address that wakes a session."""
    act_with_terms("watch", webhook=True, secret=_read_secret() if secret else None, **fields)


@watch.command()
@click.argument("id")
def secret(id: str) -> None:
    """Ask for a secret, and have webhook ID take only deliveries signed with it."""
    act("webhook_secret", trigger=id, secret=_read_secret())


@watch.command()
@click.argument("id")
def address(id: str) -> None:
    """Print the address of webhook ID."""
    require_terminal()
    act("webhook_address", trigger=id)


@watch.command()
@click.argument("room")
@session_option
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
@session_option
def mode(**fields: Any) -> None:
    """Choose whether a room wakes the session, waits for your next turn, or is only counted."""
    if fields["mode"] != "status-only":
        require_terminal()
    act("room_mode", **fields)


@watch.command()
@click.argument("room", required=False)
@session_option
def pause(**fields: Any) -> None:
    """Pause a room, or all of a session's. The place in each room is kept."""
    act("room_pause", **fields)


@watch.command()
@click.argument("room", required=False)
@session_option
def resume(**fields: Any) -> None:
    """Resume a paused room, or all of a session's, from where it was paused."""
    require_terminal()
    act("room_resume", **fields)


@watch.command()
@click.argument("room")
@click.argument("max", type=int, required=False)
@session_option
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
