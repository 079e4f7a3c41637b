"""`memory`: reading, editing and accepting what the companion remembers."""

import tempfile
from pathlib import Path

import click

from commands.cli.client import act, require_terminal
from commands.cli.failures import BadInput
from commands.cli.output import echo_json, json_option
from commands.cli.pasting import pasteable
from commands.cli.readers import at_option, db_option, log_zone, moment, opened_log, reader_options
from commands.decide.memories import place_named
from projections.language import _
from projections.memory import document
from projections.memory.entries import Memory
from projections.memory.listing import under
from projections.memory.shelf import Shelf
from projections.moments import position_of
from projections.views.memory import line
from projections.views.phrases import printable

MANY = 10


@click.group()
def memory() -> None:
    """Read and edit the companion's memory."""


@memory.command("list")
@click.argument("path", required=False)
@click.option("--held", is_flag=True, help="Only those that wait for you to accept them.")
@reader_options
def list_entries(
    path: str | None, held: bool, db: Path | None, as_json: bool, session: str | None, at: str | None
) -> None:
    """List every entry, or those in core memory or one archive."""
    path = place_named(path) if path else None
    shelf = _shelf(db, at)
    chosen = (
        m for m in shelf.entries() if under(m, path) and m.held >= held and session in (None, m.session)
    )
    _print(shelf, list(chosen), as_json)


@memory.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=8, show_default=True)
@db_option
@json_option
@at_option
def search(words: tuple[str, ...], limit: int, db: Path | None, as_json: bool, at: str | None) -> None:
    """Find entries as the companion's recall does."""
    shelf = _shelf(db, at)
    _print(shelf, shelf.search(" ".join(words), limit), as_json)


@memory.command()
@db_option
@json_option
@at_option
def export(db: Path | None, as_json: bool, at: str | None) -> None:
    """Print all memory as Markdown, which `memory edit FILE` reads back."""
    shelf = _shelf(db, at)
    if as_json:
        _print(shelf, shelf.entries(), as_json)
    else:
        click.echo(document.render(shelf.entries(), shelf.position), nl=False)


@memory.command()
@click.argument("ids", nargs=-1, required=True, type=int)
def accept(ids: tuple[int, ...]) -> None:
    """Vouch for entries that are held back, or that came from outside text."""
    require_terminal()
    act("memory_accept", entries=list(ids))


@memory.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def edit(file: Path | None) -> None:
    """Edit memory as Markdown in your editor, or apply an export that you have edited."""
    if file:
        _apply(file)
        return
    shelf = _shelf(None, None)
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", suffix=".md", prefix="memory-", delete=False
    ) as draft:
        draft.write(document.render(shelf.entries(), shelf.position))
    try:
        click.edit(filename=draft.name)
        _apply(Path(draft.name))
    except Exception:
        advice = _("Your draft is kept. Mend it, run `wakeledger memory edit {file}`, and delete it.")
        click.echo(advice.format(file=pasteable(draft.name)), err=True)
        raise
    Path(draft.name).unlink()


def _apply(file: Path) -> None:
    try:
        position, items = document.parse(file.read_text(encoding="utf-8-sig"))
        # Against what the editor was shown, so that nothing written meanwhile is undone.
        changes = document.difference(_shelf(None, str(position)).entries(), items)
    except UnicodeError:
        raise BadInput(_("{file} is not UTF-8. Save it as UTF-8.").format(file=file)) from None
    except document.DocumentError as error:
        raise BadInput(f"{file}: {error}") from None
    if len(changes["forget"]) > MANY:  # A file that was cut short looks just like this.
        click.confirm(_("Erase {n} entries for good?").format(n=len(changes["forget"])), abort=True)
    act("memory_edit", **changes)


def _shelf(db: Path | None, at: str | None) -> Shelf:
    log = opened_log(db)
    return Shelf(log).catch_up(position_of(log, moment(log, at)))


def _print(shelf: Shelf, entries: list[Memory], as_json: bool) -> None:
    zone = log_zone(shelf.log)
    for entry in entries:
        if as_json:
            echo_json(entry)
        else:
            click.echo(printable(line(entry, zone)))
    if not entries and not as_json:
        click.echo(_("No entries."))
