"""Tool calls and slash commands: gating them, running ours, and settling what the human is asked."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from commands.arguments import checked
from commands.decide import asks, gate, grants
from commands.decide.base import Rejected, Said, Unknown
from commands.decide.teaching import Reach
from commands.feature import AllowedCall, Invocation
from commands.gate.screening import Screener
from commands.grants.host_warnings import host_warnings, waking_warnings
from commands.grants.limits import circle_remarks
from commands.hosts import protocol
from commands.hosts.adapter import Parts
from commands.hosts.protocol import Reply
from commands.idempotency import Key, Scope
from commands.triggers.granted import granted_text
from commands.triggers.kinds import advice
from eventstore.events.base import SECOND
from eventstore.events.gate import ApprovalAnswered, GateDecided, Patterns
from projections.folds.grants import Proposal
from projections.folds.limits import LIMIT_RULE
from projections.folds.sessions import Session
from projections.language import _
from projections.moments import BadMoment
from projections.queries.limits import stop_of
from projections.views.gate.calls import call_to_approve
from projections.views.gate.denials import (
    denial,
    not_ruled_on,
    reasons_for,
    refused_by_human,
    settled_meanwhile,
)
from projections.views.gate.teaching import offer_text, offered_text
from projections.views.grants.limits import defaults_sentence, last_step_text
from projections.views.phrases import excerpt
from projections.views.service.status import proposal_status


class Calls:
    def __init__(self, service: Parts, setup: Callable[[Session], protocol.Setup]) -> None:
        self._service = service
        self._runtime = service.runtime
        self._screener = Screener(service.runtime, service.runtime.protected)
        self._setup = setup

    async def gate(self, call: protocol.ToolCall) -> Reply:
        runtime = self._runtime
        session = await runtime.session(call.session)
        screened = await self._screener.screen(call, session)
        position, outcome = await runtime.submit(gate.gate, screened, self._key("gate", call))
        session = await runtime.session(call.session)
        # A host that reports no steps can pass a warning on to the model only with the gate's answer.
        warnings = [remark.text for remark in circle_remarks(runtime.state, session, runtime.now())]
        if outcome == "allow":
            screening = screened.screening
            await self._announce(
                call.tool, AllowedCall(session, screening.kind, call.cwd, screening.micros / SECOND)
            )
            return Reply(True, "\n".join(warnings))
        decided, reasons = self._ruling(position)
        if decided.rule == LIMIT_RULE and (stop := stop_of(runtime.state, session, session.authority)):
            return Reply(False, last_step_text(stop.reached))
        if outcome == "deny":
            return Reply(False, "\n".join([denial(decided, reasons), *warnings]))
        shown = call_to_approve(screened.text["arguments"], call.cwd, position)
        question = protocol.Question(
            decided.approval or "",
            "call",
            session.root,
            title=_("Allow {tool} this once?").format(tool=decided.tool),
            detail=f"{shown}\n{reasons}",
            yes=_("Allow once"),
            no=_("Deny"),
            timeout_seconds=runtime.settings.gate.ask_seconds,
        )
        has_choices = not self._service.adapters[session.host_kind].dialect  # A hook's dialog has yes and no.
        if has_choices and (waiting := runtime.state.approvals.get(question.id)) and waiting.patterns:
            question = _with_always(question, waiting.patterns, screened.text)
        return self._asking(question, host_asks=call.policy_asks and session.parent is None)

    async def late(self, late: protocol.LateCalls) -> None:
        for each in late.calls:
            session = await self._runtime.session(each.call.session)
            command = gate.LateCall(
                self._screener.unscreened(each.call, session), each.time * 1000, each.allowed, each.refused
            )
            await self._runtime.submit(gate.record_late, command, self._key("late", each.call))
            if each.allowed:
                ran = AllowedCall(session, command.call.screening.kind, each.call.cwd, ran=True)
                await self._announce(each.call.tool, ran)

    async def tool(self, call: protocol.ToolCall) -> Reply:
        runtime = self._runtime
        try:
            if (tool := self._service.tools.get(call.tool)) is None:
                raise Unknown(_("There is no tool {name}.").format(name=excerpt(call.tool)))
            position = await self._allowed_at(call)
            invocation = Invocation(
                await runtime.session(call.session), self._key("tool", call), position, call.cwd
            )
            result = await tool.run(invocation, checked(call.arguments, tool.arguments))
        except Rejected as error:
            return Reply(False, str(error))
        if proposal := runtime.state.proposals.get(result.proposal or ""):
            return self._put_to_human(proposal) if call.can_ask else Reply(True, self._unconfirmed(proposal))
        images = [protocol.Image(*image) for image in result.images]
        return Reply(True, result.text, images=images, setup=self._setup(await runtime.session(call.session)))

    async def command(self, slash: protocol.Slash) -> Reply:
        session = await self._runtime.session(slash.session)
        key = self._runtime.key("slash", slash.command_id, slash.session, slash.name, slash.input)
        said = Said("command", slash.command_id, f"/{slash.name} {slash.input.strip()}".strip(), key)
        try:
            if (command := self._service.slash_commands.get(slash.name)) is None:
                raise Unknown(_("There is no command /{name}.").format(name=excerpt(slash.name)))
            text = await command.run(session, said, slash.input.split())
        except (Rejected, BadMoment) as error:
            return Reply(False, str(error))
        return Reply(True, text, setup=self._setup(await self._runtime.session(slash.session)))

    async def answer(self, answer: protocol.Answer) -> Reply:
        key = self._runtime.key("answer", answer.key, answer.session, answer.question, answer.answer)
        words = f"{answer.answer}, always={answer.always}" if answer.always else answer.answer
        said = Said("question", answer.key, words, key)
        if answer.question.startswith("g"):
            return await self._settle_proposal(answer, said)
        runtime = self._runtime
        asked = runtime.state.approvals.get(answer.question)
        offer = offered_text(runtime.log.text(asked.position)) if asked else {}
        ended = asks.AskEnded(said, answer.session, answer.question, answer.answer, answer.always, offer)
        settled = await runtime.submit(asks.settle, ended, key)
        if settled == "unanswered" and asked:
            return Reply(False, denial(*self._ruling(asked.position)))
        if settled == "allowed":
            if asked:
                session, cwd = (
                    await runtime.session(answer.session),
                    runtime.log.text(asked.position).get("cwd"),
                )
                await self._announce(
                    asked.call.tool, AllowedCall(session, asked.call.screening.kind, cwd or "")
                )
            return Reply(ok=True)
        return Reply(False, refused_by_human() if answer.answer == "no" else settled_meanwhile())

    async def prepare_for(self, call: protocol.ToolCall) -> None:
        """Do now what must come before a call, for a host that will run it without asking us again."""
        session = await self._runtime.session(call.session)
        profile = self._runtime.tool_profiles(session).of(call.tool)
        await self._announce(call.tool, AllowedCall(session, profile.kind if profile else None, call.cwd))

    async def _announce(self, tool: str, call: AllowedCall) -> None:
        """Let the features do what must come before a call of one of the host's tools."""
        for feature in self._service.features:
            if feature.before_call and tool not in self._service.tools:
                await feature.before_call(call)

    async def _allowed_at(self, call: protocol.ToolCall) -> int:
        """The position of the ruling that lets this call run. Raises Rejected if the call was stopped.

        The bridge should have asked the gate already, and the call's key then gives us the same ruling. If
        the bridge did not ask, the gate rules now, without a question to the human.
        """
        runtime = self._runtime
        session = await runtime.session(call.session)
        screened = await self._screener.screen(replace(call, can_ask=False), session)
        position, outcome = await runtime.submit(gate.gate, screened, self._key("gate", call))
        decided, reasons = self._ruling(position)
        if decided.screening.fingerprint != screened.screening.fingerprint:
            raise Rejected(not_ruled_on())
        if outcome == "allow" or (outcome == "ask" and self._human_allowed(session, decided, position)):
            return position
        raise Rejected(denial(decided, reasons))

    def _key(self, scope: Scope, call: protocol.ToolCall) -> Key:
        return self._runtime.key(scope, call.key, call.session, call.tool, call.arguments)

    def _human_allowed(self, session: Session, decided: GateDecided, position: int) -> bool:
        for record in self._runtime.log.read(position, session=session.root, types=[ApprovalAnswered.type]):
            match record.event:
                # An approval from the CLI is followed by the answer to the question that was open.
                case ApprovalAnswered(decided.approval, answer) if answer != "approved":
                    return answer == "allowed"
        return False

    def _ruling(self, position: int) -> tuple[GateDecided, str]:
        record = self._runtime.log.get(position)
        if record is None or not isinstance(record.event, GateDecided):
            raise LookupError(f"event {position} is not a gate decision")
        return record.event, reasons_for(record.event, self._runtime.log.text(position).get("reason"))

    def _put_to_human(self, proposal: Proposal) -> Reply:
        shown = proposal_status(self._runtime.log, self._runtime.state, proposal)
        defaults = defaults_sentence(proposal.terms, self._runtime.settings.unattended)
        question = protocol.Question(
            proposal.id,
            "grant",
            proposal.session,
            title=_("May wakeledger wake this session while you are away?"),
            detail=f"{shown.estimate} {defaults}\n"
            + _("Terms: {terms}.\nThe agent wants it for: {purpose}").format(
                terms=shown.terms, purpose=excerpt(shown.purpose, 600)
            ),
            yes=_("Grant"),
            no=_("Decline"),
            timeout_seconds=self._runtime.settings.gate.ask_seconds,
        )
        warnings = waking_warnings(self._runtime, proposal.session)
        warnings += host_warnings(self._runtime, proposal.session, proposal.terms)
        parts = [shown.exact, question.detail, shown.caveat, *warnings]
        return self._asking(replace(question, detail="\n".join(filter(None, parts))))

    def _asking(self, question: protocol.Question, host_asks: bool = False) -> Reply:
        adapter = self._service.adapters[self._runtime.state.sessions[question.session].host_kind]
        return Reply(False, question=adapter.present(question, host_asks))

    def _unconfirmed(self, proposal: Proposal) -> str:
        shown = proposal_status(self._runtime.log, self._runtime.state, proposal)
        waits = _(
            "Not set yet: it needs the user's confirmation. Tell them the terms ({terms}), and that "
            "`/wake confirm {id}` or `wakeledger grant --confirm {id}` confirms them. "
            "Their saying yes does not."
        ).format(id=proposal.id, terms=shown.terms)
        exact = shown.exact and _(
            "They must read this first, which `/wake status` also shows:\n{exact}"
        ).format(exact=shown.exact)
        return "\n".join(filter(None, [waits, exact, shown.caveat]))

    async def _settle_proposal(self, answer: protocol.Answer, said: Said) -> Reply:
        runtime, id = self._runtime, answer.question
        # It may have been settled from the CLI or the panel while the question was open.
        if proposal := runtime.state.proposals.get(id):
            if answer.answer == "none":
                return Reply(True, self._unconfirmed(proposal))
            try:
                if answer.answer == "yes":
                    await runtime.submit(grants.confirm, grants.OnGrant(said, id))
                else:
                    await runtime.submit(grants.revoke, grants.OnGrant(said, id))
            except Rejected as error:
                return Reply(False, str(error))
        if id not in runtime.state.grants:
            declined = answer.answer == "no"
            return Reply(False, _("The user declined. Nothing is set.") if declined else settled_meanwhile())
        trigger = next((each.id for each in runtime.state.triggers.values() if each.grant == id), None)
        return Reply(
            True,
            granted_text(runtime, id, trigger, advice),
            setup=self._setup(await runtime.session(answer.session)),
        )


def _with_always(
    question: protocol.Question, patterns: Patterns, text: Mapping[str, str]
) -> protocol.Question:
    always: dict[Reach, str] = {"session": _("Allow for this session")}
    if patterns.in_project:
        always["project"] = _("Always allow in this project")
    return replace(question, detail=f"{question.detail}\n{offer_text(text)}", always=always)
