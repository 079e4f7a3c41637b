"""Who opened a turn. To a hook, a prompt that the model scheduled looks exactly like one that was typed."""

from commands.decide.authority import Message
from commands.hosts.hooks.dialect import GOAL, Opening
from commands.hosts.hooks.followed import Followed, Following
from commands.runtime import Runtime
from projections.folds.sessions import Session
from projections.queries.authority import authority_of

EARLY_FIRE_MILLIS = 120_000  # A host spreads its schedules a little around their times.


class Speakers:
    def __init__(self, runtime: Runtime, following: Following) -> None:
        self._runtime, self._following = runtime, following

    async def proven(self, followed: Followed, opening: Opening | None) -> Message:
        """The message that opened the turn, by the transcript. Without its word, nobody vouches for it."""
        text = followed.prompt or (opening.text if opening else "")
        message = Message(followed.turn or "unknown", "unverified", text=text)
        match opening.by if opening else None:
            case "user":
                return self._typed(followed, message)
            case "client" if followed.prompt:
                return self._typed(followed, message)
            case "report":
                return await self.reported(followed, message)
            case "schedule" if opening:
                return self._scheduled(followed, message, opening.schedule)
            case "goal" if GOAL in self._runtime.state.sessions[followed.id].jobs:
                return message._replace(kind="goal", source=GOAL)
            case "goal":
                return message._replace(kind="goal")
        return message

    async def presumed(self, followed: Followed) -> Message:
        """Who seems to be speaking. This decides whether the model is asked, and never gives authority."""
        message = Message(followed.turn or "unknown", "user", text=followed.prompt)
        if followed.dialect.read_report(followed.prompt):
            return await self.reported(followed, message)
        for schedule in followed.schedules:
            due = (schedule.next_fire_at or 0) <= followed.began + EARLY_FIRE_MILLIS
            if due and schedule.prompt == followed.prompt:
                return self._scheduled(followed, message, schedule.id)
        return message

    async def reported(self, followed: Followed, message: Message) -> Message:
        report = followed.dialect.read_report(message.text)
        if report and report.source in self._runtime.state.sessions[followed.id].jobs:
            return message._replace(kind="job", source=report.source)
        known = report and await self._following.is_known(report.source)
        if report and known and self._runtime.state.sessions[report.source].root == followed.root:
            return message._replace(kind="agent", source=report.source)
        return message._replace(kind="unverified")  # Such as the monitor of another plugin.

    def in_loop(self, session: Session) -> bool:
        """Whether the turn's authority comes from a `/loop` that the human typed."""
        if session.authority.kind != "human" or not session.authority.message_id:
            return False
        typed = self._runtime.log.text(session.authority.origin).get("text") or ""
        return typed.split()[:1] == ["/loop"]

    def _scheduled(self, followed: Followed, message: Message, schedule: str) -> Message:
        if schedule in self._runtime.state.sessions[followed.id].jobs:
            return message._replace(kind="loop", source=schedule)
        return message._replace(kind="scheduler")

    def _typed(self, followed: Followed, message: Message) -> Message:
        """An agent can start another host from its shell. That one gets no more than the first agent has."""
        state, above = self._runtime.state, followed.host.ancestors if followed.host else frozenset()
        starters = [
            authority_of(state, state.sessions[each.id])
            for each in self._following.all.values()
            if each.id in state.sessions
            and (state.sessions[each.id].turn or each.id == each.root)
            and (host := self._following.host_of(each))
            and host.process.pid in above
        ]
        if not starters:
            return message._replace(kind="user")
        by_humans = all(each.kind == "human" and each.taint != "led" for each in starters)
        return message._replace(kind="guest" if by_humans else "unverified")
