"""An undo's preview, and what the human and the session are told afterwards."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from msgspec import Struct

from eventstore.events.gate import ApprovalAnswered, GateDecided
from eventstore.log import Log
from projections.folds.state import State
from projections.language import _
from projections.views.checkpoints.lines import heading, shared_remark
from projections.views.checkpoints.listing import Changes, root_of
from projections.views.checkpoints.phrases import kept_phrase, path_phrase
from projections.views.checkpoints.shapes import Kept, RefMove, UndoStep
from projections.views.phrases import call_summary, excerpt, printable, untrusted

MAX_LINES = 200  # Of one list in a text. `/v1/undo` has every path.
MAX_TOLD_PATHS = 30


class UndoPreview(Struct, kw_only=True):
    project: str
    changes: list[Changes]  # What would be taken back, newest first.
    steps: list[UndoStep]
    kept: list[Kept]
    unprotected: list[Changes]  # Turns in the project, from then on, whose changes are not known.
    outward: list[str]  # The calls that pushed, posted or uploaded.
    git_commands: list[str]  # With which the human can move the refs back.
    confirm: str | None  # Send this with the `undo` action. None if there is nothing to do.
    text: str = ""  # All of the above, in words.


def outward_calls(log: Log, changes: Changes) -> Iterator[str]:
    root = cache(partial(root_of, log))
    asked: dict[str | None, int] = {}
    for record in log.read(changes.turn, changes.position, types=[GateDecided.type, ApprovalAnswered.type]):
        position = None
        match record.event:
            case GateDecided() as call if call.screening.outward and root(record.session) == changes.session:
                if call.outcome == "allow":
                    position = record.position
                else:
                    asked[call.approval] = record.position
            case ApprovalAnswered(approval, "allowed"):
                position = asked.pop(approval, None)
        if position and (ruling := log.get(position)) and isinstance(ruling.event, GateDecided):
            yield f"{call_summary(ruling.event.tool, log.text(position).get('arguments'))}  #{position}"


def git_commands(project: str, moves: Iterable[RefMove]) -> list[str]:
    """The commands that take back these moves, which come newest first. Each fails if its ref moved again."""
    net: dict[str, dict[str, tuple[str | None, str | None]]] = {}
    for move in moves:
        # What a remote has is not ours to move, and the stash is a stack that one ref cannot restore.
        if not move.ref.startswith(("refs/remotes/", "refs/stash")):
            refs = net.setdefault(move.repository, {})
            refs[move.ref] = (move.before, refs.get(move.ref, (None, move.after))[1])
    commands = []
    for repository, refs in net.items():
        steps = [_move_back(ref, *ends) for ref, ends in sorted(refs.items()) if ends[0] != ends[1]]
        if steps and any(ref.startswith(("HEAD", "refs/heads/")) for ref in refs):
            steps.append(["reset", "--quiet"])  # Brings the index along, and changes no file.
        folder = f"{project}/{repository}" if repository else project
        commands += [path_phrase(shlex.join(["git", "-C", folder, *step])) for step in steps]
    return commands


def _move_back(ref: str, before: str | None, after: str | None) -> list[str]:
    if not before:
        return ["update-ref", "-d", ref, after or ""]
    if ref != "HEAD":
        return ["update-ref", ref, before, after or ""]
    return ["update-ref", "--no-deref", ref, before] if before.isalnum() else ["symbolic-ref", ref, before]


def preview_text(preview: UndoPreview, zone: str) -> str:
    actions = {"restore": _("restore"), "merge": _("merge"), "remove": _("remove")}
    steps = [f"{actions[step.action]:<9}{path_phrase(step.path, step.kind)}" for step in preview.steps]
    lines = [
        *_section(_("To take back:"), [heading(each, zone) for each in preview.changes]),
        *_section(_("What undo will do:"), steps),
    ]
    if any(step.action == "merge" for step in preview.steps):
        lines.append(_("A merge keeps the edits that were made to the file since."))
    if steps and any(each.shared for each in preview.changes):
        lines.append(shared_remark())
    if not steps:
        lines.append(
            _("There is nothing that undo can do.")
            if preview.kept
            else _("The files are as they were already.")
        )
        lines.append(_("To go further back, choose a turn that `wakeledger changes` lists."))
    return "\n".join([*lines, *_what_stays(preview, preview.kept)])


def done_text(preview: UndoPreview | None, done: Changes, failed: Sequence[Kept]) -> str:
    lines = [
        _("Undone in part. {counts}.") if failed or (preview and preview.kept) else _("Undone. {counts}.")
    ]
    lines[0] = lines[0].format(counts=done.headline)
    if preview:
        lines += _what_stays(preview, [*failed, *preview.kept])
    if done.counts.files:
        lines.append(_("To take this undo back: `wakeledger undo --turn {turn}`").format(turn=done.turn))
    return "\n".join(lines)


def told_text(undos: Sequence[Changes]) -> str:
    """What a session hears at its next turn. Names are encoded, since untrusted text may be behind them."""
    paths = list(dict.fromkeys(file.path for undo in undos for file in undo.files))
    text = _(
        "The user ran wakeledger's undo, which put files of this project back to an earlier state. "
        "Read them again before you rely on them, and do not redo that work unless the user asks."
    )
    if not paths:
        return text
    all_named = len(paths) <= MAX_TOLD_PATHS and all(undo.complete for undo in undos)
    wording = _("The files: {paths}") if all_named else _("The first of the files: {paths}")
    return f"{text}\n{wording.format(paths=untrusted([path[:200] for path in paths[:MAX_TOLD_PATHS]]))}"


def unfinished_undos(state: State) -> list[str]:
    wording = _(
        "Undo #{position} is not finished, so only some of its files may be back. Nothing is lost: the "
        "service goes on with it when it runs and the disk has room."
    )
    return [wording.format(position=undo.position) for undo in state.checkpoints.undos.values()]


def _what_stays(preview: UndoPreview, kept: Sequence[Kept]) -> Iterator[str]:
    yield from _section(
        _("Left as it is:"), [f"{path_phrase(each.path)}: {kept_phrase(each)}" for each in kept]
    )
    if any(each.why in ("changed_since", "database") for each in kept):
        yield _(
            "To restore a changed path anyway, add `--overwrite PATH`, or in a session `overwrite=PATH`. "
            "What it holds is saved first."
        )
    unprotected = [f"#{each.turn} {excerpt(each.headline, 400)}" for each in preview.unprotected]
    yield from _section(_("These turns have no checkpoint, so what they changed stays:"), unprotected)
    yield from _section(_("These calls sent something out, which cannot be taken back:"), preview.outward)
    yield from _section(_("Undo moves no git ref. To move them back, run:"), preview.git_commands)
    yield _("Whatever was done outside {project} stays.").format(project=path_phrase(preview.project))


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield title
    yield from (f"  {printable(line)}" for line in lines[:MAX_LINES])
    if len(lines) > MAX_LINES:
        yield "  " + _("and {n} more").format(n=len(lines) - MAX_LINES)
