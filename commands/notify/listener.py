"""Hears the taps on a phone's buttons, for as long as a question is open."""

import asyncio
from contextlib import aclosing

from commands.decide.base import Said
from commands.decide.notifications import Tap, answer
from commands.notify import ntfy
from commands.notify.addresses import Phone, SendFailed, address_of
from commands.notify.codes import read_code
from commands.runtime import Runtime
from projections.language import _
from projections.views.notify.approving import open_to_a_yes
from projections.views.notify.channels import failure_phrase

LONGEST_RETRY_SECONDS = 60
FAILURES_BEFORE_WARNING = 3


class Listener:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._problems: dict[str, str] = {}

    def problems(self) -> list[str]:
        return list(self._problems.values())

    async def listen(self, id: str) -> None:
        """Each connection reads all that the server has kept, so a tap made while we were down counts."""
        runtime, failures = self._runtime, 0
        try:
            while channel := runtime.state.outbox.channels.get(id):
                try:
                    if not isinstance(phone := address_of(runtime.home, channel), Phone):
                        raise SendFailed("no_address")
                    async with aclosing(ntfy.answers(phone)) as posted:
                        async for text in posted:
                            failures = 0
                            self._problems.pop(id, None)
                            await self.hear(id, phone, text)
                except SendFailed as error:
                    failures += 1
                    if failures >= FAILURES_BEFORE_WARNING:
                        problem = _("Answers from phone {id} cannot be heard: {why}.")
                        why = failure_phrase(error.failure, error.status)
                        self._problems[id] = problem.format(id=id, why=why)
                await asyncio.sleep(min(2 ** min(failures, 10), LONGEST_RETRY_SECONDS))
        finally:
            self._problems.pop(id, None)

    async def hear(self, channel: str, phone: Phone, text: str) -> None:
        runtime = self._runtime
        state = runtime.state
        if (pressed := read_code(phone, state.outbox, text, runtime.now())) is None:
            return
        asked, button = pressed
        # Since the button was sent, a stranger may have led to the same call, or words may have been erased.
        approvable = open_to_a_yes(runtime.log, state, asked.key)
        about = asked.key if asked.subject in ("call", "proposal") else asked.session
        said = Said("phone", f"phone-{asked.id}", f"{button} {about}")
        await runtime.submit(answer, Tap(said, channel, asked.id, button, approvable))
