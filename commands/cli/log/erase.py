"""The `erase` verb, which removes words from the log."""

from pathlib import Path

import click

from commands.cli.client import act


@click.command()
@click.argument("positions", nargs=-1, type=int)
@click.option("--session", help="Erase the words of this session and its subagents.")
@click.option("--older-than", metavar="SPAN", help='Erase the words older than a span such as "90d".')
@click.option(
    "--path", type=click.Path(path_type=Path), help="Erase the checkpoints' copies of this file or folder."
)
def erase(positions: tuple[int, ...], session: str | None, older_than: str | None, path: Path | None) -> None:
    """Remove words from the log for good. The events stay, and the log still verifies.

    POSITIONS erases those events' words, with the notices that quote them. --session and --older-than
    spare live memories, the notes of armed alarms, the settings in force, and what waits for your approval.
    They erase those turns' checkpoints too. A --path inside a project stays out of its later checkpoints.
    """
    act(
        "erase",
        positions=list(positions),
        session=session,
        older_than=older_than,
        path=path and str(path.absolute()),
    )
