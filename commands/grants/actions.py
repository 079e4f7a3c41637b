"""A human's actions on grants, approvals and wakes, whether by slash command, CLI or panel."""

from typing import Any

from commands.decide import grants, notices, teaching, triggers, wakes
from commands.decide.base import Rejected, Said
from commands.feature import Action, Done
from commands.grants.approvals import approval_actions, reject_calls
from commands.grants.host_warnings import host_warnings, waking_warnings
from commands.grants.requests import (
    ApprovalChoice,
    GrantChoice,
    NewGrant,
    NoticeChoice,
    Renewal,
    SessionChoice,
    TriggerChoice,
)
from commands.grants.terms import standing_terms
from commands.runtime import Runtime
from projections.language import _
from projections.queries.tools import unfamiliar
from projections.views.grants.limits import defaults_sentence
from projections.views.names import Names
from projections.views.outcomes.money import estimate
from projections.views.phrases import grant_sentence
from projections.views.triggers.kinds import exact_text
from projections.views.triggers.outlook import overdue_sentence


class HumanActions:
    """Each action submits a decider, with the id of the human's message as its idempotency key."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._submit = runtime.submit

    def actions(self) -> list[Action[Any]]:
        return [
            Action("grant", NewGrant, self._grant),
            Action("confirm", GrantChoice, self._confirm),
            Action("renew", Renewal, self._renew),
            Action("move", GrantChoice, self._move),
            Action("revoke", GrantChoice, self._revoke),
            Action("pause", SessionChoice, self._pause),
            Action("resume", SessionChoice, self._resume),
            *approval_actions(self._runtime),
            Action("ack", NoticeChoice, self._acknowledge),
            Action("cancel", TriggerChoice, self._cancel),
        ]

    async def _grant(self, said: Said, request: NewGrant) -> Done:
        await self._runtime.recall(request.session)
        terms = standing_terms(request, self._runtime.settings, self._runtime.now())
        give = grants.Give(said, request.session, terms)
        done = self._granted(await self._submit(grants.give, give, said.key))
        kinds = self._runtime.tool_profiles(await self._runtime.session(request.session)).kinds()
        if strange := unfamiliar((*terms.tools, *terms.led_tools), self._runtime.settings, kinds):
            done.text += "\n" + _(
                "These are not tool sets, so each is taken as the name of one tool: {names}."
            ).format(names=", ".join(strange))
        return done

    async def _confirm(self, said: Said, request: GrantChoice) -> Done:
        command = grants.OnGrant(said, request.grant, request.session)
        done = self._granted(await self._submit(grants.confirm, command, said.key))
        # The human may have confirmed on the agent's word, so they are shown what will really run.
        for trigger in self._runtime.state.triggers.values():
            spec, words = trigger.armed.spec, trigger.armed.words
            if trigger.grant in done.ids and (exact := exact_text(spec, self._runtime.log.text(words))):
                done.text += f"\n{exact}"
        return done

    async def _renew(self, said: Said, request: Renewal) -> Done:
        await self._runtime.recall(request.session)
        if parked := self._runtime.state.parked_grants.get(request.grant or ""):
            await self._runtime.recall(parked.session)
        command = grants.Renew(
            said,
            request.grant,
            request.session,
            request.days,
            request.wakes,
            request.usd,
            request.wakes_per_day,
        )
        done = self._granted(await self._submit(grants.renew, command, said.key))
        runtime = self._runtime
        if overdue := overdue_sentence(runtime.log, runtime.state, done.ids[0], runtime.now()):
            done.text += f"\n{overdue}"
        return done

    async def _move(self, said: Said, request: GrantChoice) -> Done:
        if request.session is None:
            raise Rejected(_("session: name the session to move the grant to."))
        await self._runtime.recall(request.session)
        command = grants.Renew(said, request.grant, request.session)
        return self._granted(await self._submit(grants.move, command, said.key))

    async def _revoke(self, said: Said, request: GrantChoice) -> Done:
        if request.grant and request.grant.startswith("a"):
            return await reject_calls(self._runtime, said, ApprovalChoice(approval=request.grant))
        if request.grant and request.grant.startswith("p"):
            id = await self._submit(teaching.revoke, teaching.Revoke(said, request.grant), said.key)
            return Done(_("Revoked {ids}.").format(ids=id), [id])
        command = grants.OnGrant(said, request.grant, request.session)
        ids = await self._submit(grants.revoke, command, said.key)
        return Done(_("Revoked {ids}.").format(ids=self._names(*ids)), ids)

    async def _pause(self, said: Said, request: SessionChoice) -> Done:
        await self._runtime.recall(request.session)
        await self._submit(wakes.pause, wakes.Pause(said, request.session, paused=True), said.key)
        wording = _("Paused this session.") if request.session else _("Paused all sessions.")
        return Done(
            f"{wording} {_('Unattended turns are cancelled, reports are held, and the gate stays on.')}"
        )

    async def _resume(self, said: Said, request: SessionChoice) -> Done:
        await self._runtime.recall(request.session)
        await self._submit(wakes.pause, wakes.Pause(said, request.session, paused=False), said.key)
        state = self._runtime.state
        if state.paused:
            return Done(_("All sessions are still paused. Use `/wake resume all` or `wakeledger resume`."))
        still = [session.id for session in state.sessions.values() if session.paused]
        if still and not request.session:
            return Done(
                _("Resumed, except for these sessions, which were paused separately: {ids}.").format(
                    ids=", ".join(still)
                )
            )
        return Done(_("Resumed."))

    async def _acknowledge(self, said: Said, request: NoticeChoice) -> Done:
        if request.session:
            await self._runtime.session(request.session)
        command = notices.Acknowledge(said, request.notice, request.session)
        ids = await self._submit(notices.acknowledge, command, said.key)
        return Done(_("Marked as seen.") if ids else _("There was nothing new to see."), ids)

    async def _cancel(self, said: Said, request: TriggerChoice) -> Done:
        await self._submit(triggers.cancel, triggers.Cancel(request.trigger, request.session, said), said.key)
        return Done(_("Cancelled {id}.").format(id=self._names(request.trigger)), [request.trigger])

    def _names(self, *ids: str) -> str:
        return ", ".join(dict.fromkeys(map(Names(self._runtime.log).of, ids)))

    def _granted(self, id: str) -> Done:
        runtime = self._runtime
        grant = runtime.state.grants[id]
        cost = estimate(runtime.state, grant.session, grant.terms, runtime.now())
        defaults = defaults_sentence(grant.terms, runtime.settings.unattended)
        warnings = waking_warnings(runtime, grant.session) + host_warnings(
            runtime, grant.session, grant.terms
        )
        return Done(
            "\n".join(
                [grant_sentence(id, grant.terms, runtime.settings.time_zone), defaults, cost, *warnings]
            ),
            [id],
        )
