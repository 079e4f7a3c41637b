"""Proposing, binding, renewing, moving and revoking grants."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.base import Decision, Fact, Rejected, Said, Unknown, root_named, session_named
from eventstore.events.base import DAY
from eventstore.events.grants import GrantBound, GrantProposed, GrantRevoked, Terms
from eventstore.events.triggers import TriggerArmed
from projections.folds.grants import Grant, Proposal
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.language import _
from projections.queries.authority import as_renewed
from projections.queries.kinds import RULES, duplicate
from projections.queries.renewals import renewed_expiry
from projections.queries.schedules import next_due_time, schedule_of

MAX_PROPOSALS_PER_SESSION = 10
MAX_GRANTS_PER_SESSION = 200


class Propose(NamedTuple):
    session: str
    terms: Terms
    text: Mapping[str, str]
    arms: TriggerArmed | None = None


class Give(NamedTuple):
    said: Said
    session: str
    terms: Terms


class OnGrant(NamedTuple):
    said: Said
    grant: str | None  # None if only one grant of `session` could be meant.
    session: str | None = None


class Renew(NamedTuple):
    said: Said
    grant: str | None
    session: str | None = None  # The session of the new grant. By default, that of the old one.
    days: float | None = None  # By default, as long as the old grant was given for.
    wakes: int | None = None  # By default, as many as the old grant was given.
    usd: float | None = None  # These two stay as they were by default.
    wakes_per_day: int | None = None


def speaking_root(state: State, id: str) -> Session:
    """The session whose model asks for a grant or a trigger. A subagent may not ask."""
    session = session_named(state, id)
    if session.parent:
        raise Rejected(
            _(
                "A subagent cannot set alarms or ask for grants, whatever its brief says. "
                "Report back, so that the main session can ask the user."
            )
        )
    return session


def propose(state: State, command: Propose, now: int) -> Decision[str]:
    session = speaking_root(state, command.session)
    if sum(each.session == session.id for each in state.proposals.values()) >= MAX_PROPOSALS_PER_SESSION:
        raise Rejected(
            _("{most} proposals are waiting for the user already, which is the limit.").format(
                most=MAX_PROPOSALS_PER_SESSION
            )
        )
    id, arms = state.next_id("g"), command.arms
    if arms:
        arms = replace(arms, grant=id, words=arms.words or state.position + 1)
    yield Fact(GrantProposed(id, command.terms, arms), session.id, session.authority.origin, command.text)
    return id


def confirm(state: State, command: OnGrant, now: int) -> Decision[str]:
    proposal = _proposal(state, command)
    if now >= proposal.terms.expires:
        raise Rejected(
            _("grant: proposal {id} has expired. Ask the agent to propose it again.").format(id=proposal.id)
        )
    if proposal.arms:
        _check_no_duplicate(state, proposal.session, proposal.arms)
    heard = yield command.said.fact(proposal.session)
    bound = GrantBound(proposal.id, command.said.message_id, proposal.terms, "confirmed", proposal.position)
    position = yield Fact(bound, proposal.session, heard)
    if proposal.arms:
        yield Fact(_from_now(proposal.arms, now), proposal.session, position)
    return proposal.id


def give(state: State, command: Give, now: int) -> Decision[str]:
    session = root_named(state, command.session)
    if sum(g.session == session.id and not g.ended for g in state.grants.values()) >= MAX_GRANTS_PER_SESSION:
        raise Rejected(
            _("This session has {most} grants, which is the limit. Revoke one first.").format(
                most=MAX_GRANTS_PER_SESSION
            )
        )
    heard = yield command.said.fact(session.id)
    bound = GrantBound(state.next_id("g"), command.said.message_id, command.terms, "direct")
    yield Fact(bound, session.id, heard)
    return bound.grant


def revoke(state: State, command: OnGrant, now: int) -> Decision[list[str]]:
    """Revoke a grant or turn down a proposal.

    With none named, end all of the session's, which errs safely.
    """
    every: list[Grant | Proposal] = [*state.proposals.values()]
    every += [grant for grant in state.grants.values() if not grant.ended]
    if command.grant:
        chosen = [each for each in every if each.id == command.grant]
    else:
        chosen = [each for each in every if each.session == command.session]
    if not chosen:
        raise Unknown(_("grant: there is no such live grant to revoke. `wakeledger status` lists them."))
    # An approved call's retry must not keep the tools that it borrowed.
    chosen += [
        grant
        for grant in state.grants.values()
        if not (grant.ended or grant in chosen)
        and any(g in chosen for g in as_renewed(state, grant.tools_from))
    ]
    heard = yield command.said.fact(chosen[0].session)
    for each in chosen:
        yield Fact(GrantRevoked(each.id), each.session, heard)
    return [each.id for each in chosen]


def renew(state: State, command: Renew, now: int) -> Decision[str]:
    """Renew a grant with a fresh budget and expiry. An ended grant stays ended, so this binds a new one."""
    mine = [grant for grant in _renewable(state) if grant.session == command.session]
    old = _choose(
        state,
        command.grant,
        mine,
        _("grant: this session has no grant to renew. `wakeledger status` lists the grants."),
    )
    expires = now + round(command.days * DAY) if command.days else renewed_expiry(state, old, now)
    terms = replace(
        old.terms,
        expires=expires,
        wakes=command.wakes or old.full_wakes,
        usd=command.usd or old.terms.usd,
        wakes_per_day=command.wakes_per_day or old.terms.wakes_per_day,
    )
    return (yield from _replace_grant(state, command, old, terms, now))


def move(state: State, command: Renew, now: int) -> Decision[str]:
    """Move what is left of a grant, with its triggers, to another session."""
    elsewhere = [g for g in _renewable(state) if g.session != command.session and g.live(now)]
    old = state.parked_grants.get(command.grant or "") or _choose(
        state,
        command.grant,
        elsewhere,
        _("grant: no other session has a live grant to move here. `wakeledger status` lists the grants."),
    )
    if not old.live(now) or old.wakes_left == 0:
        raise Rejected(_("grant: nothing is left of {id} to move. Renew it instead.").format(id=old.id))
    if old.session == command.session:
        raise Rejected(_("grant: {id} is in this session already.").format(id=old.id))
    return (yield from _replace_grant(state, command, old, replace(old.terms, wakes=old.wakes_left), now))


def _replace_grant(state: State, command: Renew, old: Grant, terms: Terms, now: int) -> Decision[str]:
    """Bind a grant that replaces `old`, and put the triggers of `old` under it."""
    session = root_named(state, command.session or old.session)
    heard = yield command.said.fact(session.id)
    bound = GrantBound(state.next_id("g"), command.said.message_id, terms, "direct", replaces=old.id)
    position = yield Fact(bound, session.id, heard)
    for trigger in [each for each in state.triggers.values() if each.grant == old.id]:
        _check_no_duplicate(state, session.id, trigger.armed)
        armed = replace(trigger.armed, grant=bound.grant, due=trigger.due)
        yield Fact(_from_now(armed, now) if trigger.suspended else armed, session.id, position)
    if not old.ended:
        yield Fact(GrantRevoked(old.id, successor=bound.grant), old.session, heard)
    return bound.grant


def _check_no_duplicate(state: State, session: str, armed: TriggerArmed) -> None:
    """A second subscription to a room would announce each of its messages twice."""
    other = duplicate(state, session, armed.spec)
    if other and other.id != armed.trigger:
        raise Rejected(_("grant: the session has the same watch already, as {id}.").format(id=other.id))


def _from_now(armed: TriggerArmed, now: int) -> TriggerArmed:
    """Skip the due times of a repeating alarm that passed while no grant covered it."""
    if (schedule := schedule_of(armed.spec)) and armed.due is not None:
        return replace(armed, due=max(next_due_time(schedule, now) or 0, armed.due))
    return armed


def _renewable(state: State) -> list[Grant]:
    in_use = {t.grant for t in state.triggers.values() if RULES.of(t.armed.spec).renewable}
    return [
        grant
        for grant in state.grants.values()
        if not grant.successor and (grant.id in in_use or (grant.terms.standing and grant.ended != "revoked"))
    ]


def _choose(state: State, id: str | None, candidates: list[Grant], none: str) -> Grant:
    """The grant named by `id`, or else the only candidate. `none` is the message if there is no candidate."""
    if id is None:
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            raise Unknown(none)
        choices = ", ".join(grant.id for grant in candidates)
        raise Rejected(
            _("grant: several could be meant, so name one of these: {choices}.").format(choices=choices)
        )
    if (grant := state.grants.get(id)) is None:
        raise Unknown(_("grant: there is no grant {id}. `wakeledger status` lists them.").format(id=id))
    if grant.successor:
        raise Rejected(
            _("grant: {id} was renewed or moved, and is now {new}. Use that id.").format(
                id=id, new=grant.successor
            )
        )
    return grant


def proposals_meant(state: State, grant: str | None, session: str | None) -> list[Proposal]:
    """The proposal with that id, or with none named, all of the session's."""
    return [p for p in state.proposals.values() if (p.id == grant if grant else p.session == session)]


def _proposal(state: State, command: OnGrant) -> Proposal:
    found = proposals_meant(state, command.grant, command.session)
    if len(found) > 1:
        choices = ", ".join(proposal.id for proposal in found)
        raise Rejected(
            _("grant: several could be meant, so name one of these: {choices}.").format(choices=choices)
        )
    if not found:
        raise Unknown(_("grant: no such proposal is waiting. `wakeledger status` lists them."))
    return found[0]
