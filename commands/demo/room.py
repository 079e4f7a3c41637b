"""A stand-in for a Technocore room: it tells the deciders what the watcher would have found."""

from commands.decide import rooms
from commands.decide.base import Said
from commands.decide.watches import AddWatch
from commands.demo.host import Chat
from commands.runtime import Runtime
from commands.triggers.requests import WatchTerms
from commands.triggers.rooms.controls import room_terms
from eventstore.events.watches import Cursor, RoomAdvanced, RoomRead
from projections.queries.watches import room_spec


class Room:
    def __init__(self, runtime: Runtime, name: str) -> None:
        self._runtime, self._name = runtime, name
        self._messages: list[str] = []

    async def watch(self, chat: Chat) -> None:
        runtime, name = self._runtime, self._name
        said = Said("command", next(chat.host.ids), f"/technocore-watch add {name}")
        terms = room_terms(WatchTerms(), runtime.settings, runtime.now())
        watch = AddWatch(said, chat.id, room_spec(name), {"room": name}, terms)
        self._trigger = (await runtime.submit(rooms.subscribe, rooms.Subscribe(watch, Cursor()))).trigger

    async def post(self, message: str) -> None:
        self._messages.append(message)
        seq = len(self._messages)
        news = RoomAdvanced(
            self._trigger, Cursor(head=seq, handled=seq - 1), ((seq, seq),), unsigned_senders=1
        )
        await self._runtime.submit(rooms.advance, [rooms.Advance(news, {"preview": message})])

    async def read(self, chat: Chat) -> None:
        await chat.call("technocore_watch_read", room=self._name)
        read = RoomRead(self._trigger, 0, len(self._messages), "agent")
        call = self._runtime.state.position
        await self._runtime.submit(rooms.read, rooms.Read(read, call=call, page=self._messages[-1]))
