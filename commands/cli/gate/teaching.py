"""The verbs by which a human teaches the gate: `allow`, `allowed` and `trust`."""

import shlex
from pathlib import Path
from typing import get_args

import click

from commands.cli.client import act, require_terminal
from commands.cli.log_options import log_options, opened_log, session_asked, state_asked
from commands.cli.output import echo_json
from commands.gate.shell.calls import Shell
from projections.language import _
from projections.views.gate.teaching import lesson_lines, lessons
from projections.views.phrases import printable

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--session", metavar="ID", help="Only for this session. A part of its id will do.")
@click.option("--shell", type=click.Choice(get_args(Shell)), default="bash", show_default=True)
@click.option("--cwd", type=_FOLDER, default=".", help="The folder that the command runs in. [default: here]")
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND")
def allow(session: str | None, shell: Shell, cwd: Path, words: tuple[str, ...]) -> None:
    """Always allow COMMAND in this project, without running it. No hard rule can be lifted."""
    require_terminal()
    command = words[0] if len(words) == 1 else shlex.join(words)
    session = session and session_asked(opened_log(None), session)
    act("allow", command=command, cwd=str(cwd.absolute()), shell=shell, session=session)


@click.command()
@log_options
def allowed(db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """List the commands that are always allowed, and the team rules that are trusted."""
    log = opened_log(db)
    found = lessons(log, state_asked(log, db, at).state, session_asked(log, session))
    if as_json:
        for lesson in found:
            echo_json(lesson)
        return
    lines = [line for lesson in found for line in lesson_lines(lesson)]
    click.echo(printable("\n".join(lines)) or _("Nothing is always allowed."))


@click.command()
@click.argument("folder", type=_FOLDER, default=".")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def trust(folder: Path, yes: bool) -> None:
    """Show what the project's .wakeledger.toml relaxes, and let that apply."""
    require_terminal()
    for digest in act("trust", folder=str(folder.absolute())).ids:
        if yes or click.confirm(_("Trust this?"), abort=True):
            act("trust", folder=str(folder.absolute()), digest=digest)
