"""`/forget`: a human sees what still mentions a forgotten memory, and confirms its erasure."""

import asyncio

from commands.decide.base import Said, Unknown
from commands.decide.erasing import Erase, erase
from commands.feature import SlashCommand
from commands.runtime import Runtime
from projections.folds.sessions import Session
from projections.language import _
from projections.memory.leftovers import leftovers
from projections.views.companion.forgetting import leftovers_text, places


def forget_command(runtime: Runtime) -> SlashCommand:
    async def run(session: Session, said: Said, words: list[str]) -> str:
        found = await asyncio.to_thread(leftovers, runtime.log)
        if not words:
            return leftovers_text(found)
        asked = {word.lstrip("#") for word in words}
        if not asked <= {str(each.entry) for each in found}:
            raise Unknown(_("Nothing of that memory waits to be erased. `/forget` lists what does."))
        chosen = {
            (each.position, "arguments" if each.holder == "call" else slot)
            for each in found
            if str(each.entry) in asked
            for slot in runtime.log.text(each.position)
        }
        await runtime.submit(erase, Erase(said, tuple(sorted(chosen)), None), said.key)
        return _("Erased: {places}.").format(places=places(runtime.log, (each[0] for each in chosen)))

    return SlashCommand("forget", _("Erase what still mentions a forgotten memory"), "[ID]", run)
