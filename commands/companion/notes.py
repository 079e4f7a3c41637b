"""The model's tools for its note to itself and its wishes.

The docstrings of the request structs are shown to the model as the tools' descriptions.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from commands.decide.base import Rejected
from commands.decide.memories import ModelCall
from commands.decide.notes import FinishWish, WriteNote, add_wish, finish_wish, note_state
from commands.feature import Invocation, Result, Tool
from commands.runtime import Runtime
from eventstore.events.companion import COMPANION
from projections.folds.sessions import Session
from projections.language import _
from projections.views.companion.presence import NOTE_CHARS, wish_lines

Short = Annotated[str, Meta(max_length=NOTE_CHARS)]


class UpdateState(Struct, forbid_unknown_fields=True):
    """Leave yourself a short note on where things stand. It replaces the last one, and you are shown it
    at every turn of every session. An empty note clears it."""

    content: Short


class Wish(Struct, forbid_unknown_fields=True):
    """Keep a list of what you mean to say, ask or do some time. A wish does not wake you; an alarm does."""

    action: Literal["add", "list", "done"]
    content: Short = ""
    id: str | int = ""


def is_companion(session: Session) -> bool:
    return session.preset == COMPANION and session.parent is None


def note_tools(runtime: Runtime) -> list[Tool[Any]]:
    async def update_state(call: Invocation, request: UpdateState) -> Result:
        await runtime.submit(
            note_state,
            WriteNote(ModelCall(call.session.id, call.position), request.content.strip()),
            call.key,
        )
        return Result(_("Noted."))

    async def wish(call: Invocation, request: Wish) -> Result:
        by = ModelCall(call.session.id, call.position)
        if request.action == "add":
            if not request.content.strip():
                raise Rejected(_("{field}: this must not be empty.").format(field="content"))
            id = await runtime.submit(add_wish, WriteNote(by, request.content.strip()), call.key)
            return Result(_("Added wish {id}.").format(id=id))
        if request.action == "done":
            await runtime.submit(
                finish_wish, FinishWish(by, "w" + str(request.id).lstrip("w#")[:20]), call.key
            )
        lines = wish_lines(runtime.log, runtime.state, None if request.action == "list" else 10)
        return Result("\n".join(lines) or _("No open wishes."))

    return [
        Tool("update_state", UpdateState, update_state, is_companion),
        Tool("wish", Wish, wish, is_companion),
    ]
