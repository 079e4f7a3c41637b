"""The `serve` and `stop` verbs, which start the service in the foreground and end it."""

from typing import TYPE_CHECKING

import click

from commands.home import Home
from projections.language import _

if TYPE_CHECKING:
    from commands.service.assembly import Service

STOP_SECONDS = 15


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The port; 0 picks a free one. [default: the last one used]"
)
def serve(port: int | None) -> None:
    """Run the service on loopback until it is stopped."""
    from commands.service import server

    def announce(url: str, service: "Service") -> None:
        click.echo(_("wakeledger is serving at {url}").format(url=url))
        if service.runtime.state.sessions:
            click.echo(_("Next: `wakeledger status`, or `wakeledger panel`."))
        else:
            click.echo(_("Next: `wakeledger dsh install`, then start DSH and ask it for a reminder."))

    try:
        server.serve(Home.find(), port, announce)
    except server.CannotServe as error:
        raise click.ClickException(str(error)) from None


@click.command()
def stop() -> None:
    """Stop the service. The bridge will not start it again until you run `serve`."""
    import filelock

    from commands.cli.client import running_service

    home = Home.find()
    home.write(home.stopped_marker, "")
    if client := running_service(home):
        client.post("/control/stop", None, type(None))
        try:
            filelock.FileLock(home.service_lock).acquire(timeout=STOP_SECONDS).lock.release()
        except filelock.Timeout:
            raise click.ClickException(_("The service was told to stop, but is still running.")) from None
    click.echo(_("Stopped. Nothing wakes, and only your own turns run tools, until `wakeledger serve`."))
