"""The `serve` and `stop` verbs, which start the service in the foreground and end it."""

import sys
from contextlib import suppress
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
@click.option("--new-log", is_flag=True, help="Start an empty log, if the one that was in use is gone.")
def serve(new_log: bool, port: int | None) -> None:
    """Run the service on loopback until it is stopped."""
    home = Home.find()
    stopped_at = home.stopped_at()  # Before the slow imports, so that a stop during them is obeyed.

    # httpx loads its own command line, 3.5 MB with rich and pygments, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from commands.service import server

    def announce(url: str, service: "Service") -> None:
        click.echo(_("wakeledger is serving at {url}").format(url=url))
        if service.runtime.state.sessions:
            click.echo(_("Next: `wakeledger status`, or `wakeledger panel`."))
        else:
            click.echo(
                _("Next: `wakeledger claude install` (or `codex`, or `dsh`), then ask for a reminder.")
            )

    try:
        server.serve(home, port, announce, new_log, stopped_at)
    except server.CannotServe as error:
        raise click.ClickException(str(error)) from None


@click.command()
def stop() -> None:
    """Stop the service. No host will start it again until you run `serve`."""
    import filelock

    from commands.cli.client import running_service

    home = Home.find()
    home.write(home.stopped_marker, "")
    with suppress(click.ClickException):  # A service that cannot be asked finds the marker by itself.
        if client := running_service(home):
            client.post("/control/stop", None, type(None))
    try:
        # Only the lock proves that no service runs: one that does not answer may be suspended or starting.
        filelock.FileLock(home.service_lock).acquire(timeout=STOP_SECONDS).lock.release()
    except filelock.Timeout:
        raise click.ClickException(
            _(
                "The service was told to stop, but is still running. If it is suspended, it will stop as "
                "soon as it goes on. To end it now, kill the process that {file} names."
            ).format(file=home.service_file)
        ) from None
    click.echo(_("Stopped. Nothing wakes, and only your own turns run tools, until `wakeledger serve`."))
