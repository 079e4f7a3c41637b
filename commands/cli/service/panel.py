"""`panel`."""

import threading
import webbrowser

import click

from commands.cli.client import at_a_terminal, required_service
from commands.feature import Done
from commands.home import Home
from projections.language import _

browser_option = click.option("--no-browser", is_flag=True, help="Only print the link.")


@click.command()
@click.option("--read-only", is_flag=True, help="A panel that can change nothing.")
@browser_option
def panel(read_only: bool, no_browser: bool) -> None:
    """Open the panel in a browser, by a link that works once."""
    # The panel can approve and grant, which an agent's shell must not reach by way of this verb.
    unattended = not read_only and not at_a_terminal()
    body = {"read_only": read_only or unattended}
    show_link(required_service(Home.find()).post("/v1/actions/panel", body, Done), no_browser)
    if unattended:
        click.echo(_("It is read-only, because this is not a terminal. `/wake panel` gives a full one."))


def show_link(link: Done, no_browser: bool) -> None:
    click.echo(link.text)
    if not no_browser:
        # Opening some browsers returns only when they close.
        threading.Thread(target=webbrowser.open, args=link.ids).start()
