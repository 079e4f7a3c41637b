"""A human's answers to calls that wait for approval: once, always or no, to one call or to several."""

from typing import Any

from commands.decide import approvals
from commands.decide.base import Rejected, Said
from commands.feature import Action, Done
from commands.grants.requests import Approval, ApprovalChoice
from commands.runtime import Runtime
from projections.language import _
from projections.queries.wakes import is_paused
from projections.views.gate.teaching import kept_text, offered_text
from projections.views.names import Names, call_at


def approval_actions(runtime: Runtime) -> list[Action[Any]]:
    async def approve(said: Said, request: Approval) -> Done:
        command = _chosen(said, request)
        calls = _waiting_calls(runtime)
        waiting = list(runtime.state.approvals.values())
        texts = runtime.log.texts(each.position for each in waiting)
        if request.always:
            offers = {each.id: offered_text(texts.get(each.position, {})) for each in waiting}
            command = command._replace(always=request.always, offers=offers)
        ids = await runtime.submit(approvals.approve_each, command, said.key)
        state, lines = runtime.state, []
        for id in ids:
            if lesson := state.teaching.lessons.get(id):
                lines.append(kept_text(id, lesson.session, runtime.log.text(lesson.position)))
                continue
            approval = state.approvals.get(id)
            if approval and is_paused(state, state.sessions[approval.session]):
                wording = _("Approved {id}. Wakes are paused, so it waits for a resume.")
            else:
                wording = _("Approved {id}. The session is woken to make that one call again.")
            lines.append(wording.format(id=_named(runtime, said, calls, id)))
        left = [each.id for each in approvals.waiting_in(state, request.session, runtime.now()) if each.led]
        if request.all and left:
            lines.append(approvals.left_out(left))
        return Done("\n".join(lines), ids)

    async def reject(said: Said, request: ApprovalChoice) -> Done:
        return await reject_calls(runtime, said, request)

    return [Action("approve", Approval, approve), Action("reject", ApprovalChoice, reject)]


async def reject_calls(runtime: Runtime, said: Said, request: ApprovalChoice) -> Done:
    calls = _waiting_calls(runtime)
    ids = await runtime.submit(approvals.reject_each, _chosen(said, request), said.key)
    return Done(_("Rejected {id}.").format(id=", ".join(_named(runtime, said, calls, id) for id in ids)), ids)


def _waiting_calls(runtime: Runtime) -> dict[str, int]:
    return {id: approval.position for id, approval in runtime.state.approvals.items()}


def _named(runtime: Runtime, said: Said, calls: dict[str, int], id: str) -> str:
    if said.channel == "phone":  # Its receipt leaves the machine, and `notify.detail` may forbid commands.
        return id
    # A retried request finds its call settled already, and has to look for it in the log.
    return call_at(runtime.log, calls[id]) if id in calls else Names(runtime.log).of(id)


def _chosen(said: Said, request: ApprovalChoice) -> approvals.OnApprovals:
    ids = tuple(dict.fromkeys(filter(None, (request.approval, *request.approvals))))
    if ids and request.all:
        raise Rejected(_("approval: give ids or all, but not both."))
    return approvals.OnApprovals(said, ids, request.all, request.session)
