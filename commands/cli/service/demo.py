"""The `demo` verb: it plays a simulated night in a scratch folder, then serves the panel on that log."""

import asyncio
import os
import signal
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from commands.arguments import checked
from commands.cli.client import at_a_terminal
from commands.cli.failures import BadInput
from commands.cli.pasting import pasteable
from commands.cli.service.panel import browser_option, show_link
from commands.demo.stage import ScratchHome, Stage
from commands.home import Home
from commands.locales import configured_language
from commands.service import server
from commands.service.assembly import Service
from projections.language import _


@click.command()
@click.option(
    "--db", type=click.Path(dir_okay=False, path_type=Path), help="Keep the demo's log in this file."
)
@click.option("--no-serve", is_flag=True, help="Exit after the night, without serving the panel.")
@browser_option
def demo(db: Path | None, no_serve: bool, no_browser: bool) -> None:
    """Play a simulated night into a scratch log, and open the panel on it.

    The demo needs no API key and no DSH, and does not touch your own log.
    """
    if db and db.exists():
        raise BadInput(_("--db: {file} exists already. Name a new file.").format(file=db))
    with TemporaryDirectory(prefix="wakeledger-demo-", ignore_cleanup_errors=True) as folder:
        home = ScratchHome(Path(folder, "home"), db and db.absolute())
        stage = Stage(home, Path(folder, "shop"), configured_language(Home.find()))
        asyncio.run(stage.play_night())
        click.echo(
            _(
                "This night is simulated: the people and the models are scripted, and no command was run. "
                "The decisions about them are real."
            )
        )
        if db:
            click.echo(
                _("The night's log is in {file}. Try `wakeledger replay --db {file}`.").format(
                    file=pasteable(db)
                )
            )
        if not no_serve:
            _serve(home, stage, no_browser)
    if db:
        db.with_name(f"{db.name}.lock").unlink(missing_ok=True)


def _serve(home: ScratchHome, stage: Stage, no_browser: bool) -> None:
    running = []  # Keeps the task alive: the event loop holds only a weak reference to it.

    async def morning(url: str, service: Service) -> None:
        link, loop = service.actions["panel"], asyncio.get_running_loop()

        async def show() -> None:
            show_link(await link.perform(checked({}, link.request), "cli"), no_browser)
            click.echo(_("Enter gives a new link, and Ctrl-C ends the demo."))

        def show_at_each_enter() -> None:
            # Not through sys.stdin, whose lock a thread that is still reading would hold at exit.
            while os.read(0, 1024):
                asyncio.run_coroutine_threadsafe(show(), loop)

        await show()
        if at_a_terminal():
            threading.Thread(target=show_at_each_enter, daemon=True).start()
        await stage.play_on(url)

    # Treat SIGTERM like Ctrl-C, so that the scratch folder is removed in both cases.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.serve(home, 0, lambda url, service: running.append(asyncio.create_task(morning(url, service))))
