"""The `import codex` verb."""

from pathlib import Path

import click

from commands.cli.hosts.import_sessions import db_option, import_sessions, path_argument
from commands.hosts.codex.adapter import CODEX
from commands.hosts.codex.past import happenings, transcripts
from commands.hosts.codex.protected import codex_home


@click.command("codex")
@path_argument
@db_option
def import_codex(path: Path | None, db: Path) -> None:
    """Show what Codex's past sessions did and cost, and what the gate would have stopped.

    PATH is Codex's home, which is the default, a folder in it, or one session's transcript.
    Nothing is run or granted.
    """
    import_sessions(CODEX, path or codex_home(), db, transcripts, happenings)
