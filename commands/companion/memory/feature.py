"""Adds the companion's memory to the service: tools, actions, `/forget` and a section of the prompt."""

from commands.companion.aiyayi.importing import import_action
from commands.companion.memory.actions import memory_actions
from commands.companion.memory.editor import MemoryEditor
from commands.companion.memory.slash_command import forget_command
from commands.companion.memory.tools import MemoryTools
from commands.companion.notes import is_companion
from commands.feature import Feature, SessionExtras
from commands.runtime import Runtime
from projections.folds.sessions import Session


def feature(runtime: Runtime) -> Feature:
    editor = MemoryEditor(runtime)

    async def attached(session: Session) -> None:
        if is_companion(session):
            await editor.prepare_prompt(session)
        else:
            editor.prompts.pop(session.id, None)  # The human chose another preset before the first turn.

    return Feature(
        tools=MemoryTools(editor).tools(),
        slash_commands=[forget_command(runtime)],
        actions=[*memory_actions(editor), import_action(runtime, editor.store, editor.lock)],
        attached=attached,
        extras=lambda session: SessionExtras(editor.prompts.get(session.id, "")),
    )
