"""Approving a call later, after it was denied because no human was there to ask."""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from commands.decide.base import Decision, Fact, Rejected, Said, Unknown
from commands.decide.teaching import Reach, allow_always
from eventstore.events.gate import ApprovalAnswered, ApprovalExpired
from eventstore.events.grants import GrantBound, Terms
from eventstore.events.triggers import Retry, TriggerArmed, TriggerCancelled, TriggerFired
from projections.folds.approvals import Approval
from projections.folds.state import State
from projections.language import _
from projections.queries.authority import as_renewed
from projections.queries.tools import USER_TURN

MAX_APPROVALS_PER_SESSION = 50


class OnApproval(NamedTuple):
    said: Said
    approval: str | None  # None means the only approval that waits in `session`.
    session: str | None = None


class OnApprovals(NamedTuple):
    """An answer to the calls in `ids`, to `all` that wait, or else to the only one in `session`."""

    said: Said
    ids: tuple[str, ...]
    all: bool = False
    session: str | None = None
    always: Reach | None = None
    offers: Mapping[str, Mapping[str, str]] = MappingProxyType({})  # By id, the words of what `always` keeps.


def waiting_in(state: State, root: str | None, now: int) -> list[Approval]:
    """The calls that wait for an answer in one session, or in all."""
    live = (each for each in state.approvals.values() if now < each.expires and not each.approved)
    return [each for each in live if root in (None, each.session)]


def pending_for(state: State, root: str, fingerprint: str, now: int) -> Approval | None:
    for approval in state.approvals.values():
        same_call = (approval.session, approval.call.screening.fingerprint) == (root, fingerprint)
        if same_call and now < approval.expires:
            return approval
    return None


def passed_before_host_asked(state: State, root: str, fingerprint: str, rule: str, now: int) -> bool:
    """Whether a human lifted `rule` for this call, and has since approved the host's question about it too.

    The first pass was spent on the attempt that the host then stopped. It need not be asked for again.
    """
    return any(
        (each.session, each.call.also and each.call.also.rule) == (root, rule)
        and each.call.screening.fingerprint.startswith(f"{fingerprint}:")
        and each.approved
        and now < each.expires
        for each in state.approvals.values()
    )


def attempts_like(state: State, root: str, likeness: str | None, now: int) -> int:
    """How often commands like this one were stopped, and have had no answer from a human since."""
    return sum(
        each.attempts
        for each in state.approvals.values()
        if (each.session, each.call.screening.likeness) == (root, likeness)
        and now < each.expires
        and not each.approved
    )


def make_room(state: State, root: str) -> Decision[None]:
    pending = [each for each in state.approvals.values() if each.session == root and not each.approved]
    if len(pending) >= MAX_APPROVALS_PER_SESSION:
        yield from drop_approval(state, pending[0], pending[0].position)


def approve(state: State, command: OnApproval, now: int) -> Decision[str]:
    """Issue the pass, and one wake to use it in, with the tools and taint of the turn that asked."""
    approval = _approval(state, command, now)
    if approval.approved:
        raise Rejected(_("approval: {id} is approved already.").format(id=approval.id))
    root, authority = approval.session, approval.authority
    heard = yield command.said.fact(root)._replace(cause=approval.position)
    yield Fact(ApprovalAnswered(approval.id, "approved"), root, heard)

    policy = state.policy(state.sessions[root].node)
    # The asking turn may itself be a retry, which had only borrowed its tools.
    sources = [id for grant in as_renewed(state, authority.grants) for id in grant.tools_from or (grant.id,)]
    tools_from = {grant.id: grant.terms for grant in as_renewed(state, sources) if grant.live(now)}
    held = tools_from.values()
    tools = (USER_TURN,) if authority.kind == "human" else (name for each in held for name in each.tools)
    terms = Terms(
        expires=approval.expires,
        wakes=1,
        follow_on_turns=policy.grants.follow_on_turns,
        tools=tuple(dict.fromkeys(tools)) or policy.reminders.tools,
        led_tools=tuple(dict.fromkeys(name for each in held for name in each.led_tools)),
    )
    grant, trigger = state.next_id("g"), state.next_id("t")
    granted = GrantBound(grant, command.said.message_id, terms, "approval", tools_from=tuple(tools_from))
    bound = yield Fact(granted, root, heard)
    retry = Retry(approval.id, approval.position)
    armed = yield Fact(
        TriggerArmed(trigger, grant, retry, approval.position, taint=authority.taint), root, bound
    )
    yield Fact(TriggerFired(trigger, now, last=True), root, armed)
    return approval.id


def reject(state: State, command: OnApproval, now: int) -> Decision[str]:
    """Turn a pending call down, or take back its pass."""
    approval = _approval(state, command, now)
    heard = yield command.said.fact(approval.session)._replace(cause=approval.position)
    yield Fact(ApprovalAnswered(approval.id, "rejected"), approval.session, heard)
    yield from drop_retry(state, approval.id)
    return approval.id


def approve_each(state: State, command: OnApprovals, now: int) -> Decision[list[str]]:
    """Approve all of them or none. Answers with their ids, and then with those of the lessons."""
    chosen, lessons = _chosen(state, command, now), []
    if command.all:
        if all(each.led for each in chosen):
            raise Rejected(left_out([each.id for each in chosen]))
        chosen = [each for each in chosen if not each.led]
    for approval in chosen:
        heard = state.position + 1
        yield from approve(state, OnApproval(command.said, approval.id), now)
        if command.always:
            text = command.offers.get(approval.id, {})
            lessons.append((yield from allow_always(state, approval, command.always, text, heard)))
    return [*(each.id for each in chosen), *dict.fromkeys(lessons)]


def reject_each(state: State, command: OnApprovals, now: int) -> Decision[list[str]]:
    ids = [each.id for each in _chosen(state, command, now)]
    for id in ids:
        yield from reject(state, OnApproval(command.said, id), now)
    return ids


def left_out(ids: list[str]) -> str:
    return _("Untrusted text led to {ids}, so `all` leaves that out. Read it, and approve it by id.").format(
        ids=", ".join(ids)
    )


def _chosen(state: State, command: OnApprovals, now: int) -> list[Approval]:
    if not command.all:
        named = command.ids or (None,)
        try:
            return [_approval(state, OnApproval(command.said, id, command.session), now) for id in named]
        except Unknown as error:
            if len(named) == 1:
                raise
            raise Unknown(f"{error} {_('None of the calls that you named was answered now.')}") from error
    if waiting := waiting_in(state, command.session, now):
        return waiting
    raise Unknown(_("approval: no call is waiting."))


def drop_approval(state: State, approval: Approval, cause: int) -> Decision[None]:
    yield Fact(ApprovalExpired(approval.id), approval.session, cause)
    yield from drop_retry(state, approval.id)


def drop_retry(state: State, approval: str) -> Decision[None]:
    """Once a pass is used or gone, there is nothing left to wake for."""
    for trigger in list(state.triggers.values()):
        if isinstance(trigger.armed.spec, Retry) and trigger.armed.spec.approval == approval:
            yield Fact(TriggerCancelled(trigger.id, "service"), trigger.session, state.position)


def _approval(state: State, command: OnApproval, now: int) -> Approval:
    live = [approval for approval in state.approvals.values() if now < approval.expires]
    if command.approval:
        found = [approval for approval in live if approval.id == command.approval]
    else:
        found = [each for each in live if each.session == command.session and not each.approved]
    if len(found) > 1:
        choices = ", ".join(approval.id for approval in found)
        raise Rejected(_("approval: name one. The choices are: {choices}.").format(choices=choices))
    if not found and command.approval and _was_issued(state, command.approval):
        problem = _(
            "approval: no such call is waiting. {id} was answered, ran out of time, or lapsed when you moved "
            "on to another prompt. `wakeledger status` lists the calls that wait."
        ).format(id=command.approval)
        raise Unknown(problem)
    if not found:
        problem = _("approval: no such call is waiting. `wakeledger status` lists those that are.")
        raise Unknown(f"{problem} ({command.approval})" if command.approval else problem)
    return found[0]


def _was_issued(state: State, id: str) -> bool:
    return bool(re.fullmatch("a[1-9][0-9]{0,11}", id)) and int(id[1:]) <= state.issued.get("a", 0)
