"""Changes as lines of text: in brief beside a turn, and in full for `wakeledger changes`."""

from collections.abc import Iterator

from projections.language import _
from projections.queries.schedules import to_instant
from projections.views.checkpoints.listing import Changes
from projections.views.checkpoints.phrases import how_phrase, path_phrase, uncovered_phrase
from projections.views.checkpoints.shapes import FileChange, RefMove
from projections.views.phrases import excerpt, when

MAX_BRIEF_FILES = 8
MAX_BRIEF_OTHERS = 3


def brief_lines(changes: Changes) -> Iterator[str]:
    """The headline, and the first few files, commits and refs. Keep these from a model: agents name files."""
    yield changes.headline
    shown = [
        *map(_file_line, changes.files[:MAX_BRIEF_FILES]),
        *(line for lines in _other_lines(changes) for line in lines[:MAX_BRIEF_OTHERS]),
    ]
    yield from shown
    if shown and len(shown) < changes.counts.total:
        yield _("The rest: `wakeledger changes --turn {turn}`").format(turn=changes.turn)
    yield from _remarks(changes)


def heading(changes: Changes, zone: str) -> str:
    wording = _("Undo #{turn}") if changes.by == "undo" else _("Turn #{turn}")
    project = excerpt(None) if changes.project is None else path_phrase(changes.project)
    time = when(to_instant(changes.time), zone)
    return "  ".join([wording.format(turn=changes.turn), time, excerpt(changes.session), project])


def full_lines(changes: Changes) -> Iterator[str]:
    yield changes.headline
    shown = [*map(_file_line, changes.files), *(line for lines in _other_lines(changes) for line in lines)]
    yield from shown
    if not changes.complete:
        yield _("{n} more are no longer on record.").format(n=changes.counts.total - len(shown))
    yield from _remarks(changes)


def _file_line(file: FileChange) -> str:
    parts = [f"{how_phrase(file.how):<8}{path_phrase(file.path, file.kind)}"]
    if file.lines_added or file.lines_removed:
        parts.append(f"+{file.lines_added} -{file.lines_removed}")
    elif file.kind == "link":
        parts.append(_("link"))
    elif file.kind == "file" and file.lines_added is None:
        parts.append(_("binary"))
    return "  ".join([*parts, file.mode] if file.mode else parts)


def _other_lines(changes: Changes) -> list[list[str]]:
    uncovered = [
        _("{how:<8}{path}  unprotected: {why}").format(
            how=how_phrase(each.how), path=path_phrase(each.path), why=uncovered_phrase(each.why)
        )
        for each in changes.uncovered
    ]
    commits = [
        _("commit  {id} {subject}").format(
            id=_in(each.repository, each.id[:10]), subject=excerpt(each.subject)
        )
        for each in changes.commits
    ]
    return [uncovered, commits, [ref_line(move) for move in changes.refs]]


def ref_line(move: RefMove) -> str:
    def short(value: str | None) -> str:
        if value is None:
            return _("none")
        return value[:10] if value.isalnum() else path_phrase(value.removeprefix("refs/heads/"))

    wording = (
        _("branch  {name}: {a} → {b}")
        if move.ref.startswith("refs/heads/")
        else _("ref     {name}: {a} → {b}")
    )
    name = _in(move.repository, path_phrase(move.ref.removeprefix("refs/heads/").removeprefix("refs/")))
    return wording.format(name=name, a=short(move.before), b=short(move.after))


def shared_remark() -> str:
    return _("Some of this may be the work of another session or of a human, done at the same time.")


def _in(repository: str, name: str) -> str:
    return f"{name} ({path_phrase(repository)})" if repository else name


def _remarks(changes: Changes) -> Iterator[str]:
    if changes.shared:
        yield shared_remark()
    if changes.undone_by:
        yield _("A human ran undo on this: #{position}.").format(position=changes.undone_by[-1])
