"""A human's actions on channels. An address is never part of the record of what they said."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from msgspec import Meta, Struct

from commands.decide.base import Rejected, Said
from commands.decide.notifications import (
    NewChannel,
    OnChannel,
    add_channel,
    channel_named,
    record_attempt,
    remove_channel,
)
from commands.feature import Action, Done, Id
from commands.notify import apprise_process, ntfy
from commands.notify.addresses import Address, AppriseUrl, Phone, SendFailed, address_of, forget, store
from commands.notify.courier import send_plainly
from commands.runtime import Runtime
from eventstore.events.notifications import ChannelFailed, NotificationsSent
from projections.folds.outbox import Channel
from projections.language import _
from projections.views.notify.channels import failure_phrase
from projections.views.notify.messages import Message

Url = Annotated[str, Meta(min_length=1, max_length=4096)]


class NewUrl(Struct, forbid_unknown_fields=True):
    """Send notifications to an Apprise URL."""

    url: Url


class NewPhone(Struct, forbid_unknown_fields=True):
    """Set up a phone on an ntfy server. The last line of the answer is the address to subscribe to."""

    server: Url


class ChannelChoice(Struct, forbid_unknown_fields=True):
    channel: Id


class Trial(Struct, forbid_unknown_fields=True):
    """Send a test message to one channel, or to all. `ids` has those that did not take it."""

    channel: Id | None = None


class ChannelActions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._adding = asyncio.Lock()  # Two requests for one address must not both find it new.

    def actions(self) -> list[Action[Any]]:
        return [
            Action("notify_add", NewUrl, self._add_url, private=["url"]),
            Action("notify_phone", NewPhone, self._add_phone, private=["server"]),
            Action("notify_remove", ChannelChoice, self._remove),
            Action("notify_test", Trial, self._test),
        ]

    async def _add_url(self, said: Said, request: NewUrl) -> Done:
        address = AppriseUrl(request.url.strip())
        async with self._adding:
            if id := next((id for id, known in self._addresses() if known == address), None):
                return Done(_("That is channel {id} already.").format(id=id), [id])
            try:
                read = await apprise_process.run(apprise_process.Job(address.url))
            except SendFailed as error:
                raise Rejected(_("url: it could not be checked: {why}").format(why=_why(error))) from None
            if read.service is None:
                problem = _("url: Apprise cannot use this. Give a URL like tgram://TOKEN/CHAT. {detail}")
                raise Rejected(problem.format(detail=read.detail).strip())
            id = await self._add(said, address, read.service)
        wording = _("Added {id} ({service}). Try it with `wakeledger notify test`.")
        return Done(wording.format(id=id, service=read.service), [id])

    async def _add_phone(self, said: Said, request: NewPhone) -> Done:
        server = ntfy.server_named(request.server)
        async with self._adding:
            phones = ((id, each) for id, each in self._addresses() if isinstance(each, Phone))
            id, phone = next(phones, (None, Phone.on(server)))
            if phone.server != server:
                problem = _("server: phone {id} uses another one. Name that, or remove {id} first.")
                raise Rejected(problem.format(id=id))
            if id is None:
                try:
                    await send_plainly(phone, _greeting())
                except SendFailed as error:
                    raise Rejected(_("server: nothing was set up: {why}").format(why=_why(error))) from None
                id = await self._add(said, phone, "ntfy")
        wording = _(
            "Phone {id} is set up. Subscribe to this address in the ntfy app. Keep it secret, from your "
            "agent too: whoever knows it can read your notifications and answer them."
        )
        return Done(f"{wording.format(id=id)}\n{phone.server}/{phone.topic}", [id])

    async def _add(self, said: Said, address: Address, service: str) -> str:
        runtime = self._runtime
        token = store(runtime.home, address)
        try:
            new = NewChannel(said, runtime.node, isinstance(address, Phone), token, service)
            return await runtime.submit(add_channel, new, said.key)
        finally:
            if all(channel.token != token for channel in runtime.state.outbox.channels.values()):
                forget(runtime.home, token)

    async def _remove(self, said: Said, request: ChannelChoice) -> Done:
        runtime = self._runtime
        token = await runtime.submit(remove_channel, OnChannel(said, runtime.node, request.channel), said.key)
        forget(runtime.home, token)
        return Done(_("Removed {id}, and deleted its address.").format(id=request.channel), [request.channel])

    async def _test(self, said: Said, request: Trial) -> Done:
        state, node = self._runtime.state, self._runtime.node
        channels = (
            [channel_named(state, node, request.channel)]
            if request.channel
            else state.outbox.channels_of(node)
        )
        if not channels:
            raise Rejected(_("There are no channels. Run `wakeledger notify phone`, or `notify add`."))
        failures = dict(
            zip((c.id for c in channels), await asyncio.gather(*map(self._try, channels)), strict=True)
        )
        lines = (
            _("{id}: not sent: {why}").format(id=id, why=_why(error))
            if error
            else _("{id}: sent.").format(id=id)
            for id, error in failures.items()
        )
        return Done("\n".join(lines), [id for id, error in failures.items() if error])

    async def _try(self, channel: Channel) -> SendFailed | None:
        runtime = self._runtime
        try:
            await send_plainly(address_of(runtime.home, channel), _greeting())
        except SendFailed as error:
            await runtime.submit(record_attempt, ChannelFailed(channel.id, error.failure, error.status))
            return error
        await runtime.submit(record_attempt, NotificationsSent(channel.id, ()))
        return None

    def _addresses(self) -> Iterator[tuple[str, Address]]:
        runtime = self._runtime
        for channel in runtime.state.outbox.channels_of(runtime.node):
            with suppress(SendFailed):  # `status` tells of an address that is lost, and it can be added anew.
                yield channel.id, address_of(runtime.home, channel)


def _greeting() -> Message:
    return Message("wakeledger", _("This is a test. You will be told here when your agent needs you."))


def _why(error: SendFailed) -> str:
    return f"{failure_phrase(error.failure, error.status)}. {error.detail}".strip()
