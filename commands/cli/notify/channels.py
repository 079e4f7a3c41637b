"""The `notify` verbs, which add, list, try and remove the places where a human is told."""

from pathlib import Path

import click

from commands.cli.client import act, require_terminal
from commands.cli.output import echo_json, json_option
from projections.language import _

PUBLIC_SERVER = "https://ntfy.sh"


@click.group()
def notify() -> None:
    """Be told when unattended work needs you, and answer from a phone."""


@notify.command()
@click.argument("url", required=False)
def add(url: str | None) -> None:
    """Send notifications to an Apprise URL. Leave it out to type it unseen, outside your history."""
    require_terminal()
    act("notify_add", url=url or click.prompt("URL", hide_input=True))


@notify.command()
@click.option(
    "--server",
    metavar="URL",
    envvar="WAKELEDGER_NTFY",
    default=PUBLIC_SERVER,
    show_default=True,
    help="The ntfy server. Its operator can read your notifications, and answer them.",
)
def phone(server: str) -> None:
    """Set up notifications with buttons, through ntfy, or show their address again."""
    import segno

    require_terminal()
    address = act("notify_phone", server=server).text.splitlines()[-1]
    segno.make(address, micro=False).terminal(compact=True)
    click.echo(_("The operator of that server can read and answer them too."))


@notify.command("list")
@click.option("--db", type=click.Path(dir_okay=False, path_type=Path), help="Read this copy of a log.")
@json_option
def list_(db: Path | None, as_json: bool) -> None:
    """List the channels, without their addresses."""
    from commands.cli.log_options import log_zone, opened_log
    from projections.folding import fold
    from projections.views.notify.channels import channel_line, channel_status

    log = opened_log(db)
    state = fold(log)
    channels = [channel_status(log, state, each) for each in state.outbox.channels.values()]
    if as_json:
        echo_json(channels)
        return
    lines = [channel_line(each, log_zone(log)) for each in channels]
    click.echo(
        "\n".join(lines) or _("There are no channels. Run `wakeledger notify phone`, or `notify add`.")
    )


@notify.command()
@click.argument("id")
def remove(id: str) -> None:
    """Remove channel ID, and delete its address."""
    require_terminal()
    act("notify_remove", channel=id)


@notify.command()
@click.argument("id", required=False)
def test(id: str | None) -> None:
    """Send a test message to channel ID, or to all. Exits 1 if one does not take it."""
    if act("notify_test", channel=id).ids:
        raise click.exceptions.Exit(1)
