"""The `undo` action: choosing the turns, previewing, and carrying out exactly what was previewed."""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import PurePath
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct, field

from commands.checkpoints.after import AfterTurns
from commands.checkpoints.projects import Projects
from commands.checkpoints.store import comparing, restoring
from commands.checkpoints.store.entries import CannotCheckpoint, shown
from commands.checkpoints.workers import Workers
from commands.decide.base import Rejected, Said, Unknown
from commands.decide.checkpoints import StartUndo, refuse_while_busy, start_undo
from commands.feature import Done, Id
from commands.runtime import Runtime
from eventstore.events.checkpoints import CheckpointCompared, CheckpointMissed, UndoFinished, UndoStarted
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _
from projections.moments import parse_moment, position_before, session_meant
from projections.views.checkpoints.listing import Changes, Selection, changes_at, selected
from projections.views.checkpoints.phrases import failure_phrase, path_phrase
from projections.views.checkpoints.undo import (
    UndoPreview,
    done_text,
    git_commands,
    outward_calls,
    preview_text,
)

MAX_TURNS = 1000


class UndoRequest(Struct, forbid_unknown_fields=True):
    """Which turns to undo: by default the last that changed files. Without `confirm`, this only previews."""

    session: Id | None = None
    since: Annotated[str, Meta(max_length=64, description='A position, an ISO time or "8h ago".')] | None = (
        field(default=None, name="from")
    )
    turn: Annotated[int, Meta(ge=1, description="A position within a turn, or an undo's.")] | None = None
    overwrite: Annotated[
        list[Annotated[str, Meta(min_length=1, max_length=4096)]],
        Meta(max_length=1000, description="Paths to restore even though they have changed since."),
    ] = []
    confirm: Annotated[str, Meta(max_length=64, description="The `confirm` of the preview.")] | None = None


class _Chosen(NamedTuple):
    """The turns to take back, newest first, all in one project."""

    store: str
    checkpoints: list[str]
    changes: list[Changes]
    unprotected: list[Changes]
    outward: list[str]


@contextmanager
def explained() -> Iterator[None]:
    """Turn a store's failure into an answer for the human."""
    try:
        yield
    except CannotCheckpoint as error:
        failure = Unknown if error.reason == "gone" else Rejected
        raise failure(
            _("That cannot be done: {cause}.").format(cause=failure_phrase(error.reason, error.error))
        ) from None


class Undo:
    def __init__(self, runtime: Runtime, projects: Projects, workers: Workers, after: AfterTurns) -> None:
        self._runtime, self._projects, self._workers, self._after = runtime, projects, workers, after

    async def act(self, said: Said, request: UndoRequest) -> Done:
        runtime = self._runtime
        if (started := runtime.dispatcher.answer(start_undo, said.key)) is not None:
            return await self._finished(started, None)
        chosen, preview = await self._preview(request)
        if request.confirm is None:
            if preview.confirm is None:
                return Done(preview.text)
            how = _confirming(said, preview.confirm)
            return Done(f"{preview.text}\n{how}" if how else preview.text, [preview.confirm])

        id, sessions = secrets.token_hex(8), tuple(dict.fromkeys(each.session for each in chosen.changes))
        overwrite = _relative(request.overwrite, preview.project)
        with explained():
            arguments = (self._projects.place(chosen.store), chosen.checkpoints, overwrite, request.confirm)
            prepare = partial(restoring.prepare, *arguments, id, sessions[0], runtime.now())
            prepared = await self._workers.run(chosen.store, prepare) if preview.confirm else None
        if not prepared:
            raise Rejected(
                _("The files have changed since that preview, so nothing was done. Preview again.")
            )
        await runtime.recall(sessions[0])
        event = UndoStarted(id, chosen.store, tuple(each.position for each in chosen.changes), sessions)
        command = StartUndo(said, event, preview.project, self._projects.neighbours(preview.project))
        return await self._finished(await runtime.submit(start_undo, command, said.key), preview)

    async def preview(self, request: UndoRequest) -> UndoPreview:
        return (await self._preview(request))[1]

    async def _preview(self, request: UndoRequest) -> tuple[_Chosen, UndoPreview]:
        runtime, zone = self._runtime, self._runtime.policy.time_zone
        await self._after.settle()
        since = None if request.since is None else parse_moment(request.since, runtime.now(), zone)
        after = None if since is None else position_before(runtime.log, since)
        chosen = await asyncio.to_thread(
            _choose, runtime.log, Selection(request.session, after, request.turn)
        )
        store, place = chosen.store, self._projects.place(chosen.store)
        with explained():
            project = await self._workers.run(store, restoring.project_of, place)
            refuse_while_busy(runtime.state, store, self._projects.neighbours(project))
            overwrite = _relative(request.overwrite, project)
            planned = await self._workers.run(store, restoring.preview, place, chosen.checkpoints, overwrite)
            if planned.unmatched:
                problem = _("overwrite: those turns did not change {path}. Name it as the preview does.")
                raise Rejected(problem.format(path=path_phrase(planned.unmatched[0])))
            moves = [
                move
                for id, changes in zip(chosen.checkpoints, chosen.changes, strict=True)
                if changes.counts.refs
                for move in (await self._workers.run(store, comparing.all_details, place, id)).refs
            ]
        preview = UndoPreview(
            project=shown(project),
            changes=chosen.changes,
            steps=planned.steps,
            kept=planned.kept,
            unprotected=chosen.unprotected,
            outward=chosen.outward,
            git_commands=git_commands(shown(project), moves),
            confirm=planned.token if planned.steps else None,
        )
        preview.text = preview_text(preview, zone)
        return chosen, preview

    async def _finished(self, started: int, preview: UndoPreview | None) -> Done:
        await self._after.settle()
        log = self._runtime.log
        record = next(log.read(cause=started, types=[UndoFinished.type]), None)
        if record is None or not isinstance(event := record.event, UndoFinished):
            problems = self._after.problems()
            raise Rejected(" ".join([_("The undo has begun, and nothing is lost."), *problems[-1:]]))
        if error := log.text(record.position).get("error"):
            raise Rejected(_("The undo was given up: {cause}.").format(cause=error))
        failed = []
        if event.failed:
            place = self._projects.place(event.store)
            with explained():  # A finished undo only gives its outcome again.
                failed = (
                    await self._workers.run(event.store, restoring.carry_out, place, event.checkpoint)
                ).failed
        return Done(done_text(preview, changes_at(log, record), failed), [str(record.position)])


def _choose(log: Log, selection: Selection) -> _Chosen:
    selection = selection._replace(session=selection.session and session_meant(log, selection.session))
    found: Iterator[Record] = selected(log, selection)
    if selection.turn is None:
        # An undo is taken back only by name, or a second `undo` would quietly bring the changes back.
        found = (each for each in found if not isinstance(each.event, UndoFinished))
    if selection.turn is None and selection.after is None:
        found = islice(filter(_changed_files, found), 1)
    records = list(islice(found, MAX_TURNS + 1))
    if len(records) > MAX_TURNS:
        raise Rejected(
            _("from: that is more than {most} turns. Undo the later ones first.").format(most=MAX_TURNS)
        )
    results = [
        (each, each.event) for each in records if isinstance(each.event, CheckpointCompared | UndoFinished)
    ]
    if not results:
        latest = records[0] if records else next(selected(log, selection), None)
        reason = (
            f" {changes_at(log, latest).headline}."
            if latest and isinstance(latest.event, CheckpointMissed)
            else ""
        )
        raise Unknown(_("There is nothing to undo: no checkpoint shows a change by such a turn.") + reason)
    changes = [changes_at(log, record) for record, _event in results]
    if len({(record.node, event.store) for record, event in results}) > 1:
        sessions = ", ".join(sorted({each.session for each in changes}))
        raise Rejected(
            _(
                "Those turns changed several projects. Choose one session or turn. The sessions: {ids}."
            ).format(ids=sessions)
        )
    store = results[0][1].store
    missed = log.read(
        min(changes[-1].turn, selection.after or changes[-1].turn),
        types=[CheckpointMissed.type],
        limit=MAX_TURNS,
    )
    return _Chosen(
        store,
        [event.checkpoint for _record, event in results],
        changes,
        [
            changes_at(log, each)
            for each in missed
            if isinstance(each.event, CheckpointMissed) and each.event.store == store
        ],
        [call for each in reversed(changes) for call in outward_calls(log, each)],
    )


def _changed_files(record: Record) -> bool:
    event = record.event
    return isinstance(event, CheckpointCompared) and bool(event.counts.files or event.counts.uncovered)


def _relative(paths: list[str], project: str) -> list[str]:
    """The paths as the store names them. The project itself is ""."""
    named = []
    for path in map(PurePath, paths):
        inside = path.relative_to(project) if path.is_relative_to(project) else path
        if inside.is_absolute() or ".." in inside.parts:
            raise Rejected(
                _("overwrite: {path} is not inside {project}.").format(path=path, project=shown(project))
            )
        named.append("/".join(inside.parts))
    return named


def _confirming(said: Said, token: str) -> str:
    if said.channel == "command":
        return _("Nothing has been done yet. To go ahead: `{command}`").format(
            command=f"{said.text} confirm={token}"
        )
    if said.channel == "cli":
        return ""  # It asks by itself.
    return _(
        'Nothing has been done yet. To go ahead, send the same request with "confirm": "{token}".'
    ).format(token=token)
