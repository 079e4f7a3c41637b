"""The read routes that need a store: a turn's whole diff, and an undo's preview."""

from typing import Annotated, Any

from litestar import get
from litestar.params import PathParameter, QueryParameter
from msgspec import Struct

from commands.arguments import checked
from commands.checkpoints.projects import Projects
from commands.checkpoints.store import comparing
from commands.checkpoints.undo import Undo, UndoRequest, explained
from commands.checkpoints.workers import Workers
from commands.decide.base import Unknown
from commands.runtime import Runtime
from eventstore.events.checkpoints import CheckpointCompared, UndoFinished
from projections.api.routes import Session, Since, Turn
from projections.language import _
from projections.views.checkpoints.shapes import FileChange
from projections.views.checkpoints.undo import UndoPreview

MAX_PATCH_CHARACTERS = 1_000_000

_READING: dict[str, Any] = {"tags": ["reading"], "response_headers": {"Cache-Control": "no-store"}}


class Patch(Struct):
    files: list[FileChange]  # Every one, where the log lists only the first.
    patch: str  # A unified diff, with secrets masked.
    complete: bool  # False if the diff was cut. Ask for one `path` at a time.


def routes(runtime: Runtime, projects: Projects, workers: Workers, undo: Undo) -> list[Any]:
    @get("/v1/changes/{position:int}/patch", operation_id="patch", summary="patch", **_READING)
    async def patch(
        position: Annotated[
            int, PathParameter(ge=1, description="The `position` of an item of /v1/changes.")
        ],
        path: Annotated[str, QueryParameter(max_length=4096, description="Only this file or folder.")] = "",
    ) -> Patch:
        """The diff of what a turn or an undo changed."""
        record = runtime.log.get(position) if position <= runtime.state.position else None
        if record is None or not isinstance(event := record.event, CheckpointCompared | UndoFinished):
            raise Unknown(_("position: event {at} lists no changes.").format(at=position))
        place, id = projects.place(event.store), event.checkpoint
        with explained():
            details = await workers.run(event.store, comparing.all_details, place, id)
            text, complete = await workers.run(
                event.store, comparing.patch, place, id, path, MAX_PATCH_CHARACTERS
            )
        return Patch(details.files, text, complete)

    @get("/v1/undo", operation_id="undo_preview", summary="undo preview", **_READING)
    async def undo_preview(
        session: Session = None,
        since: Since = None,
        turn: Turn = None,
        overwrite: Annotated[list[str] | None, QueryParameter(description="A path. May be repeated.")] = None,
    ) -> UndoPreview:
        """What the `undo` action would do with the same fields. It changes no file."""
        fields = {"session": session, "from": since, "turn": turn, "overwrite": overwrite}
        return await undo.preview(checked(fields, UndoRequest))

    return [patch, undo_preview]
