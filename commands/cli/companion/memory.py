"""The `memory` verbs, which list, search, export, edit and accept what the companion remembers."""

import tempfile
from pathlib import Path

import click

from commands.cli.client import act, require_terminal
from commands.cli.failures import BadInput
from commands.cli.log_options import at_option, db_option, log_options, log_zone, moment, opened_log
from commands.cli.output import echo_json, json_option
from commands.cli.pasting import pasteable
from commands.decide.memories import place_named
from projections.language import _, ngettext
from projections.memory import document
from projections.memory.entries import Memory
from projections.memory.listing import under
from projections.memory.store import MemoryStore
from projections.moments import position_of
from projections.views.companion.memory import line
from projections.views.phrases import printable


@click.group()
def memory() -> None:
    """Read and edit the companion's memory."""


@memory.command("list")
@click.argument("path", required=False)
@click.option("--held", is_flag=True, help="List only the entries that are waiting for you to accept them.")
@log_options
def list_entries(
    path: str | None, held: bool, db: Path | None, as_json: bool, session: str | None, at: str | None
) -> None:
    """List every entry, or those in core memory or one archive."""
    path = place_named(path) if path else None
    store = _store(db, at)
    chosen = (
        m for m in store.entries() if under(m, path) and m.held >= held and session in (None, m.session)
    )
    _print(store, list(chosen), as_json)


@memory.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=8, show_default=True)
@db_option
@json_option
@at_option
def search(words: tuple[str, ...], limit: int, db: Path | None, as_json: bool, at: str | None) -> None:
    """Find entries as the companion's recall does."""
    store = _store(db, at)
    _print(store, store.search(" ".join(words), limit), as_json)


@memory.command()
@db_option
@json_option
@at_option
def export(db: Path | None, as_json: bool, at: str | None) -> None:
    """Print all memory as Markdown, which `memory edit FILE` reads back."""
    store = _store(db, at)
    if as_json:
        _print(store, store.entries(), as_json)
    else:
        click.echo(document.render(store.entries(), store.position), nl=False)


@memory.command()
@click.argument("ids", nargs=-1, required=True, type=int)
def accept(ids: tuple[int, ...]) -> None:
    """Accept entries that are held back or that came from outside text, so that they are trusted."""
    require_terminal()
    act("memory_accept", entries=list(ids))


@memory.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--yes", is_flag=True, help="Erase the entries that were deleted, without asking.")
def edit(file: Path | None, yes: bool) -> None:
    """Edit memory as Markdown in your editor, or apply an export that you have edited."""
    if file:
        _apply(file, yes)
        return
    store = _store(None, None)
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", suffix=".md", prefix="memory-", delete=False
    ) as draft:
        draft.write(document.render(store.entries(), store.position))
    try:
        click.edit(filename=draft.name)
        _apply(Path(draft.name), yes)
    except Exception:
        advice = _("Your draft is kept. Correct it, run `wakeledger memory edit {file}`, and delete it.")
        click.echo(advice.format(file=pasteable(draft.name)), err=True)
        raise
    Path(draft.name).unlink()


def _apply(file: Path, yes: bool) -> None:
    try:
        position, items = document.parse(file.read_text(encoding="utf-8-sig"))
        # Compare with memory as it was when the file was made, so that nothing written since is undone.
        then = _store(None, str(position))
        changes = document.difference(then.entries(), items)
    except UnicodeError:
        raise BadInput(_("{file} is not UTF-8. Save it as UTF-8.").format(file=file)) from None
    except document.DocumentError as error:
        raise BadInput(f"{file}: {error}") from None
    # A file that was cut short or mangled looks just like deliberate deletions.
    now = _store(None, None)
    if deleted := list(filter(None, map(now.get, changes["forget"]))):
        click.echo(_("These entries are not in the file:"))
        _print(now, deleted, as_json=False)
        if not yes:
            question = ngettext("Erase {n} entry for good?", "Erase {n} entries for good?", len(deleted))
            click.confirm(question.format(n=len(deleted)), abort=True)
    act("memory_edit", **changes)


def _store(db: Path | None, at: str | None) -> MemoryStore:
    log = opened_log(db)
    return MemoryStore(log).catch_up(position_of(log, moment(log, at)))


def _print(store: MemoryStore, entries: list[Memory], as_json: bool) -> None:
    zone = log_zone(store.log)
    for entry in entries:
        if as_json:
            echo_json(entry)
        else:
            click.echo(printable(line(entry, zone)))
    if not entries and not as_json:
        click.echo(_("No entries."))
