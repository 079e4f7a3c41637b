"""What the verbs share that run a host's past sessions through the gate and into a separate log."""

from collections import Counter
from collections.abc import Callable, Iterable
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
from commands.hosts.adapter import HostAdapter
from commands.hosts.importing.importer import Importer
from commands.hosts.importing.past import Found, Past
from commands.hosts.protected import protected_with
from commands.service.hosts import ADAPTERS
from eventstore.errors import NoLog
from eventstore.events.sessions import TurnStarted
from eventstore.log import open_log
from eventstore.urls import file_url
from eventstore.writer import open_writer
from projections.language import _, ngettext
from projections.views.hosts import host_name
from projections.views.phrases import excerpt, printable
from projections.views.replay.imported import Findings
from projections.views.replay.story_lines import IMPORTED

MAX_PROBLEMS_SHOWN = 20
MAX_TYPES_SHOWN = 12

path_argument = click.argument("path", required=False, type=click.Path(exists=True, path_type=Path))
db_option = click.option(
    "--db", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The log to fill."
)


def import_sessions(
    host: HostAdapter,
    path: Path,
    db: Path,
    find: Callable[[Path], list[Path]],
    read: Callable[[Path], Iterable[Found]],
) -> None:
    home = Home.find()
    _refuse_a_live_log(db, home)
    files = find(path) if path.exists() else []
    with closing(Past(_turns_recorded_live(home) if host.dialect else ())) as past:
        for _number, file in with_progress(enumerate(files), lambda each: each[0], len(files), long=20):
            past.read(read(file))
        if past.count:
            _take_in(past, host, home, db)
        elif not past.live_turns:
            nothing = _("There is no session log of {host}'s under {path}.")
            raise BadInput(_listed(past.problems or [nothing.format(host=host_name(host.kind), path=path)]))
    if past.count and past.skipped:
        click.echo(_skipped(past.skipped))
    if live := len(past.live_turns):
        remark = ngettext(
            "Left out {n:,} turn that the service recorded live. `wakeledger replay` tells of it.",
            "Left out {n:,} turns that the service recorded live. `wakeledger replay` tells of them.",
            live,
        )
        click.echo(remark.format(n=live))
    if past.problems:
        raise BadInput(_listed([_("Not everything could be imported."), *past.problems]))


def _take_in(past: Past, host: HostAdapter, home: Home, db: Path) -> None:
    settings = read_settings(home.config)
    settings = replace(settings, judge=replace(settings.judge, enabled=False))
    protected = protected_with(each.protected() for each in ADAPTERS.values())
    # Scripts count as unreadable, since a file's content today may not be what a past command ran.
    surroundings = replace(
        Surroundings.here(home.path, protected), read=lambda path, contents: File(path, "unreadable")
    )
    with open_writer(file_url(db)) as writer:
        before = writer.head().position
        importer = Importer(writer, host, settings, home.secret("fingerprint"), surroundings)
        numbered = with_progress(enumerate(past), lambda each: each[0], past.count, long=2000)
        importer.take_in(happening for _number, happening in numbered)
        # A parent can come in after its subagent, if an earlier import had their shared start from a fork.
        if importer.orphans and importer.sessions:
            waiting, importer.orphans = importer.orphans, set()
            importer.take_in(happening for happening in past if happening.session.id in waiting)
        if importer.sessions:
            for line in Findings(writer, before, settings.time_zone).lines(len(importer.sessions)):
                click.echo(line)
        else:
            click.echo(_("There was nothing new to import."))
        if writer.head().position:
            story = _("Read the story with `wakeledger replay --db {file}`.")
            click.echo("\n" + story.format(file=pasteable(db)))
    orphan = _("Subagent {id} was left out: import it together with its parent.")
    past.problems += [orphan.format(id=id) for id in sorted(importer.orphans)]


def _turns_recorded_live(home: Home) -> set[str]:
    with suppress(NoLog), open_log(home.log_url) as log:
        events = (record.event for record in log.read(types=[TurnStarted.type]))
        return {event.host_id for event in events if isinstance(event, TurnStarted) and event.host_id}
    return set()


def _skipped(types: Counter[str]) -> str:
    shown = [f"{excerpt(type, 40)} ×{count:,}" for type, count in types.most_common(MAX_TYPES_SHOWN)]
    listed = " · ".join([*shown, *["…"] * (len(types) > len(shown))])
    return printable(_("Skipped rows of types that are not read: {types}").format(types=listed))


def _listed(problems: list[str]) -> str:
    hidden = len(problems) - MAX_PROBLEMS_SHOWN
    more = [_("… and {n:,} more.").format(n=hidden)] if hidden > 0 else []
    return printable("\n".join([*problems[:MAX_PROBLEMS_SHOWN], *more]))


def _refuse_a_live_log(db: Path, home: Home) -> None:
    live = file_url(db.resolve()) in (home.log_url, file_url((home.path / "log.db").resolve()))
    if db.exists() and not live:
        with suppress(NoLog), open_log(file_url(db)) as log:
            live = any(record.node != IMPORTED for record in log.read(limit=1))
    if live:
        raise BadInput(
            _("--db: {file} is a service's log. Imports go in a file of their own.").format(file=db)
        )
