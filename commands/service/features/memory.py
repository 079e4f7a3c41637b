"""The companion's memory."""

from commands.aiyayi.importing import import_action
from commands.feature import Feature, Outfitting
from commands.runtime import Runtime
from commands.tools.keeper import Keeper
from commands.tools.memory import MemoryTools
from commands.tools.memory_actions import memory_actions
from commands.tools.notes import is_companion
from projections.folds.sessions import Session


def feature(runtime: Runtime) -> Feature:
    keeper = Keeper(runtime)

    async def attached(session: Session) -> None:
        if is_companion(session):
            await keeper.prepare_prompt(session)
        else:
            keeper.prompts.pop(session.id, None)  # The human chose another preset before the first turn.

    return Feature(
        tools=MemoryTools(keeper).tools(),
        actions=[*memory_actions(keeper), import_action(runtime, keeper.shelf, keeper.lock)],
        attached=attached,
        outfitting=lambda session: Outfitting(keeper.prompts.get(session.id, "")),
    )
