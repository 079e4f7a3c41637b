"""The `import dsh` verb, which runs DSH's past sessions through the gate and into a separate log."""

from collections import deque
from contextlib import closing, suppress
from pathlib import Path

import click
from msgspec.structs import replace

from commands.cli.failures import BadInput
from commands.cli.log_options import with_progress
from commands.cli.pasting import pasteable
from commands.config.reading import read_settings
from commands.gate.shell import File, Surroundings
from commands.home import Home
from commands.hosts.dsh.importer import Importer
from commands.hosts.dsh.past import Past
from commands.hosts.dsh.profiles import dsh_home
from commands.hosts.dsh.session_logs import session_files
from eventstore.errors import NoLog
from eventstore.events.gate import GateDecided
from eventstore.log import Log, open_log
from eventstore.urls import file_url
from eventstore.writer import open_writer
from projections.language import _, ngettext
from projections.views.phrases import call_summary, printable, when
from projections.views.replay.story_lines import IMPORTED

MAX_SHOWN = 10


@click.command("dsh")
@click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--db", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The log to fill.")
def import_dsh(path: Path | None, db: Path) -> None:
    """Show how the gate would have ruled on the tool calls in DSH's past sessions.

    PATH is DSH's home, which is the default, a folder in it, or one session's log. Nothing is run or granted.
    """
    home, path = Home.find(), path or dsh_home()
    if not (path.exists() and (files := session_files(path))):
        raise BadInput(_("There is no session log of DSH's under {path}.").format(path=printable(str(path))))
    settings = read_settings(home.config)
    settings = replace(settings, judge=replace(settings.judge, enabled=False))
    # Scripts count as unreadable, since a file's content today may not be what a past command ran.
    surroundings = replace(Surroundings.here(home.path), read=lambda path, contents: File(path, "unreadable"))
    with closing(Past()) as past:
        _refuse_a_live_log(db, home)
        for _number, file in with_progress(enumerate(files), lambda each: each[0], len(files), long=20):
            past.read(file)
        if past.problems and not past.count:
            raise BadInput(printable("\n".join(past.problems)))
        with open_writer(file_url(db)) as writer:
            before = writer.head().position
            importer = Importer(writer, settings, home.secret("fingerprint"), surroundings)
            numbered = with_progress(enumerate(past), lambda each: each[0], past.count, long=2000)
            importer.take_in(happening for _number, happening in numbered)
            _echo_findings(writer, before, len(importer.sessions), db, settings.time_zone)
    orphan = _("Subagent {id} was left out: import it together with its parent.")
    if problems := past.problems + [orphan.format(id=id) for id in sorted(importer.orphans)]:
        raise BadInput(printable("\n".join([_("Not everything could be imported."), *problems])))


def _refuse_a_live_log(db: Path, home: Home) -> None:
    live = file_url(db.resolve()) in (home.log_url, file_url((home.path / "log.db").resolve()))
    if db.exists() and not live:
        with suppress(NoLog), open_log(file_url(db)) as log:
            live = any(record.node != IMPORTED for record in log.read(limit=1))
    if live:
        raise BadInput(
            _("--db: {file} is a service's log. Imports go in a file of their own.").format(file=db)
        )


def _echo_findings(log: Log, after: int, sessions: int, db: Path, zone: str) -> None:
    if not sessions:
        click.echo(_("There was nothing new to import."))
        return
    calls = stopped = 0
    latest: deque[str] = deque(maxlen=MAX_SHOWN)
    for record in log.read(after, types=[GateDecided.type]):
        calls += 1
        if isinstance(call := record.event, GateDecided) and call.outcome != "allow":
            stopped += 1
            summary = call_summary(call.tool, log.text(record.position).get("arguments"), 80)
            latest.append(f"  #{record.position}  {when(record.time, zone)}  {summary}  ({call.rule})")
    imported = ngettext("Imported {n:,} session.", "Imported {n:,} sessions.", sessions).format(n=sessions)
    ruled = _("Tool calls: {calls:,}, of which the gate would have stopped or asked about {stopped:,}.")
    click.echo(f"{imported} {ruled.format(calls=calls, stopped=stopped)}")
    if stopped > len(latest):
        click.echo(_("The last {n}:").format(n=len(latest)))
    for line in latest:
        click.echo(line)
    click.echo(_("Read the story with `wakeledger replay --db {file}`.").format(file=pasteable(db)))
