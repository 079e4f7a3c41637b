"""The host's own questions: recording each one, and saying how long it may wait for an answer."""

from hashlib import sha256

from commands.decide import asks, gate
from commands.decide.base import Said
from commands.decide.host_questions import HostAsks, host_asks
from commands.gate.screening import Screener
from commands.hosts import protocol
from commands.hosts.adapter import Parts
from commands.hosts.protected import protected_with
from eventstore.events.base import SECOND
from eventstore.events.gate import Finding, GateDecided, HostRule, Screening
from projections.folds.attendance import away_from
from projections.folds.sessions import Session
from projections.language import _
from projections.views.gate.denials import denial, reasons_for, settled_meanwhile
from projections.views.phrases import quoted

MAX_SHOWN_QUESTION = 600


class Questions:
    def __init__(self, service: Parts) -> None:
        self._runtime = service.runtime
        self._screener = Screener(service.runtime, protected_with(()))  # It only describes calls.

    async def asking(self, asking: protocol.Asking) -> protocol.Wait:
        runtime, call = self._runtime, asking.call
        unscreened = self._screener.unscreened(call, await runtime.session(call.session))
        ruled = self._ruling_on(call)
        # The gate's fingerprint also covers the scripts that the call would run.
        screening = (ruled or unscreened).screening
        topic = sha256(asking.topic.encode()).hexdigest()[:8]
        reason = _("The host asked {question}.").format(question=quoted(asking.text, MAX_SHOWN_QUESTION))
        rule: HostRule = "host_approval" if asking.about == "approval" else "host_question"
        asked = HostAsks(
            call.session,
            call.call_id,
            unscreened.tool,
            Screening(
                f"{screening.fingerprint}:{topic}", (Finding("host", rule, "escalate"),), kind=screening.kind
            ),
            rule,
            {**unscreened.text, "reason": reason},
            call.can_ask,
            _objection(ruled) if ruled else None,
        )
        key = runtime.key("asking", asking.key, call.key, asking.text)
        position, outcome = await runtime.submit(host_asks, asked, key)
        if outcome == "allow":
            return protocol.Wait(None)
        patience = self.patience(await runtime.session(call.session))
        return protocol.Wait(self._decided(position).approval, patience)

    async def answered(self, answered: protocol.Answered) -> protocol.Reply:
        runtime, id = self._runtime, answered.question
        key = runtime.key("answer", answered.key, answered.session, id, answered.answer)
        said = Said("question", answered.key, answered.words or answered.answer, key)
        asked = runtime.state.approvals.get(id)
        ended = asks.AskEnded(said, answered.session, id, answered.answer)
        settled = await runtime.submit(asks.settle, ended, key)
        if settled == "unanswered" and asked:
            reasons = reasons_for(asked.call, runtime.log.text(asked.position).get("reason"))
            return protocol.Reply(False, denial(asked.call, reasons))
        return protocol.Reply(True) if settled == "allowed" else protocol.Reply(False, settled_meanwhile())

    def patience(self, session: Session) -> float:
        """The seconds to wait. A human at work is not hurried: the clock starts once they count as away."""
        runtime = self._runtime
        present_for = away_from(runtime.state, session) - runtime.now() if session.prompted else 0
        return max(0, present_for) / SECOND + runtime.settings.gate.ask_seconds

    def _ruling_on(self, call: protocol.ToolCall) -> GateDecided | None:
        """The gate's ruling. There is none if the host asks before the gate has been asked."""
        key = self._runtime.key("gate", call.key, call.session, call.tool, call.arguments)
        ruling = self._runtime.dispatcher.answer(gate.gate, key)
        return self._decided(ruling.position) if ruling else None

    def _decided(self, position: int) -> GateDecided:
        record = self._runtime.log.get(position)
        if record is None or not isinstance(record.event, GateDecided):
            raise LookupError(f"event {position} is not a gate decision")
        return record.event


def _objection(ruled: GateDecided) -> Finding | None:
    return None if ruled.verdict == "allow" else Finding(ruled.layer, ruled.rule, ruled.verdict)
