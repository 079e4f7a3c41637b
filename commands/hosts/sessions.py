"""Sessions as the bridge reports them: their events, the check before each step, and their wakes."""

from collections.abc import Sequence
from uuid import uuid4

from commands.decide import observing, turns, wakes
from commands.decide.authority import Message
from commands.decide.base import session_named
from commands.decide.sessions import Open, open_session
from commands.feature import UpcomingStep
from commands.hosts import protocol
from commands.hosts.adapter import HostAdapter, Parts
from commands.hosts.bridges import bridge_named
from commands.outcomes.recording import Recorder
from eventstore.events.limits import LimitReached
from eventstore.events.sessions import SessionOpened, SessionTold
from projections.folds.sessions import Session
from projections.queries.limits import resumed_by
from projections.queries.tools import names_of
from projections.views.grants.limits import last_step_text, limit_phrase
from projections.views.phrases import excerpt
from projections.views.triggers.kinds import notice_text
from projections.views.triggers.notices import notice_summary


class Sessions:
    def __init__(self, service: Parts) -> None:
        self._service = service
        self._runtime = service.runtime
        self._recorder = Recorder(service.runtime)

    async def attach(self, attach: protocol.Attach) -> protocol.Attached:
        bridge = bridge_named(self._runtime.state, attach.bridge)
        opened = SessionOpened(
            bridge.host, attach.created, attach.start, attach.parent, attach.preset, bridge.host_kind
        )
        session = await self.open(attach.session, opened, attach.cwd)
        return protocol.Attached(session.next_seq, self.setup(session))

    async def open(self, id: str, opened: SessionOpened, cwd: str) -> Session:
        runtime = self._runtime
        await runtime.recall(opened.parent)
        await runtime.recall(id)
        await runtime.submit(open_session, Open(runtime.node, id, opened, cwd))
        for feature in self._service.features:
            if feature.attached:
                await feature.attached(await runtime.session(id))
        return await runtime.session(id)

    async def observe(self, observe: protocol.Observe) -> None:
        reports = []
        for event in observe.events:
            await self._runtime.recall(event.session)
            if observed := self._adapter(event.session).read_event(event):
                reports.append((observed, event.time))
        await self.record(reports)

    async def record(self, reports: Sequence[tuple[observing.Observed, int]]) -> None:
        """Record what a host reported. Each report comes with its time in epoch milliseconds, or 0."""
        observations = []
        for observed, millis in reports:
            observations += await self._recorder.prepare(observed, millis)
            if isinstance(observed.what, Message) and observed.what.kind == "agent":
                await self._runtime.recall(observed.what.source)
        await self._runtime.submit(observing.observe, observations)

    async def step(self, step: protocol.Step) -> protocol.Entry:
        await self._runtime.recall(step.session)
        read_message = self._adapter(step.session).read_message
        messages = [message for raw in step.messages if (message := read_message(raw, step.step))]
        return await self.enter(step, messages)

    async def enter(self, step: protocol.Step, messages: Sequence[Message]) -> protocol.Entry:
        """Decide on a step whose messages have been read."""
        runtime = self._runtime
        for message in messages:
            if message.kind == "agent":
                await runtime.recall(message.source)
        entered = await runtime.submit(turns.enter_step, turns.Step(step.session, step.step, messages))
        session = await runtime.session(step.session)
        if entered is None:
            return protocol.Entry(False, [], self.setup(session))
        if entered.last_after:
            return self._last_step(session, entered.last_after, list(entered.dropped))
        additions = [self.notice(entered.attached)] if entered.attached else []
        human = session.parent is None and any(message.kind == "user" for message in messages)
        additions += await self._remarks(UpcomingStep(session, step.step, human, step.vitals))
        notices = (
            each.source for each in messages if each.kind == "notice" and each.id not in entered.dropped
        )
        resumes = any(resumed_by(runtime.state, session.id, notice or "") for notice in notices)
        return protocol.Entry(True, additions, self.setup(session), list(entered.dropped), resumes=resumes)

    async def wake(self, ready: protocol.Ready) -> protocol.Wake:
        await self._runtime.recall(ready.session)
        notice = await self._runtime.submit(wakes.wake, wakes.Ready(ready.session, ready.gone))
        return protocol.Wake(self.notice(notice) if notice else None)

    def setup(self, session: Session) -> protocol.Setup:
        all_extras = [feature.extras(session) for feature in self._service.features]
        judge = self._runtime.settings.judge
        return protocol.Setup(
            tools=[name for name, tool in self._service.tools.items() if tool.offered(session)],
            hidden=names_of(
                self._runtime.settings.gate.hidden_tools, self._runtime.tool_profiles(session).kinds()
            ),
            only=next((list(each.only) for each in all_extras if each.only is not None), None),
            prompt="\n\n".join(each.prompt for each in all_extras if each.prompt),
            credential=judge.key_name if judge.enabled else "",
        )

    def _last_step(self, session: Session, limit: int, dropped: list[str]) -> protocol.Entry:
        record = self._runtime.log.get(limit)
        if record is None or not isinstance(record.event, LimitReached):
            raise LookupError(f"event {limit} is not a limit")
        summary = f"wakeledger: {excerpt(limit_phrase(record.event), 108)}"
        told = protocol.Message(f"wakeledger-{uuid4()}", last_step_text(record.event), summary)
        return protocol.Entry(True, [told], self.setup(session), dropped, without_tools=True)

    def _adapter(self, session: str) -> HostAdapter:
        return self._service.adapters[session_named(self._runtime.state, session).host_kind]

    def notice(self, id: str) -> protocol.Message:
        state = self._runtime.state
        notice = state.notices[id]
        text = notice_text(self._runtime.log, state, notice, self._runtime.policy.time_zone)
        return protocol.Message(self._adapter(notice.session).notice_id(notice), text, notice_summary(notice))

    async def _remarks(self, upcoming: UpcomingStep) -> list[protocol.Message]:
        session = upcoming.session
        remarks = [
            remark
            for feature in self._service.features
            for remark in feature.remarks(upcoming)
            if remark.topic is None or session.told.get(remark.topic) != remark.value
        ]
        if news := [SessionTold(remark.topic, remark.value) for remark in remarks if remark.topic]:
            await self._runtime.submit(turns.tell, turns.Tell(session.id, news))
        # The host shows a notice to the human, and keeps a snapshot between itself and the model.
        return [
            protocol.Message(
                f"wakeledger-{uuid4()}",
                remark.text,
                f"wakeledger: {excerpt(remark.text, 108)}",
                "notice" if remark.topic else "snapshot",
            )
            for remark in remarks
            if remark.text
        ]
