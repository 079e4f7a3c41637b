"""The `import claude` verb."""

from pathlib import Path

import click

from commands.cli.hosts.import_sessions import db_option, import_sessions, path_argument
from commands.hosts.claude.adapter import CLAUDE
from commands.hosts.claude.past import happenings, transcripts
from commands.hosts.claude.protected import claude_home


@click.command("claude")
@path_argument
@db_option
def import_claude(path: Path | None, db: Path) -> None:
    """Show what Claude Code's past sessions did and cost, and what the gate would have stopped.

    PATH is Claude Code's home, which is the default, a folder in it, or one session's transcript.
    Nothing is run or granted.
    """
    import_sessions(CLAUDE, path or claude_home(), db, transcripts, happenings)
