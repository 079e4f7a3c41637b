"""Carries the outbox to its channels. Each has a task of its own, so that a dead one holds up no other.

A message is recorded as sent after the channel has taken it. A kill in between sends it again, and on a
phone the repeat replaces the first.
"""

import asyncio

from commands.decide.agenda import Agenda
from commands.decide.notifications import record_attempt
from commands.grants.host_warnings import host_warnings, waking_warnings
from commands.notify import apprise_process, ntfy
from commands.notify.addresses import Address, Phone, SendFailed, address_of
from commands.notify.codes import code_for
from commands.notify.pacing import Round, next_round
from commands.runtime import Runtime
from eventstore.events.base import HOUR, SECOND
from eventstore.events.notifications import ChannelFailed, NotificationsSent, NotificationWithdrawn
from projections.folding import fold
from projections.folds.outbox import Channel, Notification
from projections.views.grants.limits import defaults_sentence
from projections.views.notify.messages import Message, Style, button_label, message_for, reads_history

# The timer's agenda is not used, because a round must also begin when the one before it ends.
LONGEST_WAIT_SECONDS = 30


class Courier:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def serve(self, id: str) -> None:
        """Send a channel what falls due, until the channel is removed."""
        runtime = self._runtime
        while id in runtime.state.outbox.channels:
            agenda = Agenda(runtime.now())
            if not await self.deliver(id, agenda):
                wait = LONGEST_WAIT_SECONDS if agenda.next is None else (agenda.next - agenda.now) / SECOND
                await runtime.changed(min(wait, LONGEST_WAIT_SECONDS))

    async def deliver(self, id: str, agenda: Agenda) -> bool:
        """Send a channel one round. False if none is due."""
        runtime = self._runtime
        channel = runtime.state.outbox.channels[id]
        if (due := next_round(runtime.state, channel, runtime.settings.notify, agenda)) is None:
            return False
        try:
            await self._send_round(channel, address_of(runtime.home, channel), due)
        except SendFailed as error:
            await runtime.submit(record_attempt, ChannelFailed(id, error.failure, error.status))
        return True

    async def _send_round(self, channel: Channel, address: Address, due: Round) -> None:
        runtime = self._runtime
        for id in due.withdrawals:
            if isinstance(address, Phone):
                await ntfy.withdraw(address, _name(id))
            await runtime.submit(record_attempt, NotificationWithdrawn(id, channel.id))
        rung = False
        for ids in due.messages:
            settings = runtime.settings.notify
            expires = runtime.now() + settings.button_hours * HOUR if channel.phone else None
            style = Style(runtime.settings.time_zone, settings.detail == "full", expires)
            live = runtime.state.outbox.notifications
            if not (told := [live[id] for id in ids if id in live and channel.id in live[id].unsent]):
                continue
            message = await self._write(told, style._replace(cautions=self._cautions(told[0])))
            message = message._replace(urgency="silent") if rung else message  # One ring for a burst.
            rung |= message.urgency != "silent"
            if isinstance(address, Phone) and expires:
                buttons = {button_label(b): code_for(address, told[0], b, expires) for b in message.buttons}
                # A merged message must not vanish when the first of its questions is withdrawn.
                name = _name(told[0].id) if len(told) == 1 else f"merged-{told[0].id}"
                await ntfy.publish(address, message, name, buttons)
            else:
                await send_plainly(address, message)
            await runtime.submit(record_attempt, NotificationsSent(channel.id, tuple(n.id for n in told)))

    def _cautions(self, notification: Notification) -> list[str]:
        runtime = self._runtime
        if (proposal := runtime.state.proposals.get(notification.key)) is None:
            return []
        return [
            defaults_sentence(proposal.terms, runtime.settings.unattended),
            *waking_warnings(runtime, proposal.session),
            *host_warnings(runtime, proposal.session, proposal.terms),
        ]

    async def _write(self, told: list[Notification], style: Style) -> Message:
        log, state = self._runtime.log, self._runtime.state
        if not any(reads_history(state, each) for each in told):
            return message_for(log, state, told, style)
        position = state.position  # Live state moves on, so the thread folds one of its own.
        return await asyncio.to_thread(lambda: message_for(log, fold(log, position), told, style))


async def send_plainly(address: Address, message: Message) -> None:
    if isinstance(address, Phone):
        await ntfy.publish(address, message, None, {})
    else:
        await apprise_process.send(apprise_process.Job(address.url, message.title, message.body))


def _name(notification: int) -> str:
    return f"n{notification}"
