"""The `import dsh` verb."""

from pathlib import Path

import click

from commands.cli.hosts.import_sessions import db_option, import_sessions, path_argument
from commands.hosts.dsh.adapter import DSH
from commands.hosts.dsh.past import happenings
from commands.hosts.dsh.profiles import dsh_home
from commands.hosts.dsh.session_logs import session_files


@click.command("dsh")
@path_argument
@db_option
def import_dsh(path: Path | None, db: Path) -> None:
    """Show what DSH's past sessions did and cost, and what the gate would have stopped.

    PATH is DSH's home, which is the default, a folder in it, or one session's log.
    Nothing is run or granted.
    """
    import_sessions(DSH, path or dsh_home(), db, session_files, happenings)
