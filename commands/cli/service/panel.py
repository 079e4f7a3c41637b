"""The `panel` verb: it asks the service for a one-time link, and opens the link in a browser."""

import threading
import webbrowser

import click

from commands.cli.client import at_a_terminal, required_service
from commands.feature import Done
from commands.home import Home
from projections.language import _

browser_option = click.option(
    "--no-browser", is_flag=True, help="Print the panel's link without opening a browser."
)


@click.command()
@click.option("--read-only", is_flag=True, help="Open a panel that can change nothing.")
@browser_option
def panel(read_only: bool, no_browser: bool) -> None:
    """Open the panel in a browser, by a link that works once."""
    # A full panel can approve and grant, so an agent's shell, which has no terminal, gets a read-only one.
    unattended = not read_only and not at_a_terminal()
    body = {"read_only": read_only or unattended}
    show_link(required_service(Home.find()).post("/v1/actions/panel", body, Done), no_browser)
    if unattended:
        click.echo(
            _("The link is read-only, because no terminal is attached. `/wake panel` gives a full one.")
        )


def show_link(link: Done, no_browser: bool) -> None:
    click.echo(link.text)
    if not no_browser:
        # In a thread, because with some browsers `webbrowser.open` returns only when the browser closes.
        threading.Thread(target=webbrowser.open, args=link.ids).start()
