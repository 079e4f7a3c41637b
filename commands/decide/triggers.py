"""Arming and cancelling triggers: which grant a trigger runs under, and when a human must confirm it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from msgspec.structs import replace

from commands.decide.authority import worst
from commands.decide.base import Decision, Fact, Rejected, Said, Unknown, session_named
from commands.decide.grants import Propose, propose, speaking_root
from eventstore.events.base import DAY, HOUR
from eventstore.events.gate import ToolKind
from eventstore.events.grants import GrantBound, GrantExtended, GrantRevoked, Terms
from eventstore.events.triggers import Mode, Spec, TriggerArmed, TriggerCancelled
from projections.folds.cancellations import cancelled_meanwhile
from projections.folds.grants import Grant
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.allowances import has_limits_of
from projections.queries.authority import live_grants, woken_by
from projections.queries.kinds import RULES
from projections.queries.schedules import one_time
from projections.queries.tools import covers
from projections.queries.wakes import quiet_until

MAX_TRIGGERS_PER_SESSION = 100


class Arm(NamedTuple):
    """A model's request for a trigger."""

    session: str
    spec: Spec
    text: Mapping[str, str]
    terms: Terms  # The terms to propose if no grant covers the trigger.
    tools_named: bool = False  # The model named the tools in `terms`, so a grant with fewer will not do.
    due: int | None = None
    grace: int | None = None
    mode: Mode = "wake"
    untrusted: bool = False  # The trigger's notices will carry text that strangers wrote.
    replaces: str | None = None
    new_terms: bool = False  # The model wants other terms than the trigger has now, so a human must confirm.
    tool_kinds: Mapping[str, ToolKind] = MappingProxyType({})  # The kind of each of the host's tools.


class Armed(NamedTuple):
    """The answer to `Arm`. If `proposed`, the grant waits for a human and the trigger is not armed yet."""

    trigger: str
    grant: str
    proposed: bool = False


class Cancel(NamedTuple):
    trigger: str
    session: str | None = None  # The session that the trigger must belong to.
    said: Said | None = None  # Set if a human cancels. Otherwise the session's model does.


def arm(state: State, command: Arm, now: int) -> Decision[Armed]:
    """Arm a trigger under a grant that covers it, or under a reminder grant.

    Failing both, propose a grant.
    """
    session = speaking_root(state, command.session)
    authority = session.authority
    old = _own_trigger(state, session, command.replaces, now) if command.replaces else None
    if old is None:
        check_room_for_trigger(state, session.id)
    armed = TriggerArmed(
        old.id if old else state.next_id("t"),
        grant="",
        spec=command.spec,
        words=0,
        # Rewording keeps the due time. If the clock has stepped back, `command.due` may have fired already.
        due=old.due if old and old.armed.spec == command.spec and not old.suspended else command.due,
        grace=command.grace,
        mode=command.mode,
        taint="led" if command.untrusted else worst(authority.taint, old.armed.taint if old else "clean"),
        asked=authority.origin if authority.message_id else None,
    )
    # A human has just cancelled a trigger. Any new one could be the same in other words, so they are asked.
    overruled = old is None and bool(cancelled_meanwhile(state, session.id))
    must_ask = command.new_terms or overruled or RULES.of(command.spec).acts
    grant = None if must_ask else _covering_grant(state, session, command, old, now)
    if grant is None and not overruled:
        grant = yield from _reminder_grant(state, session, command, now)
    if grant is None:
        proposal = yield from propose(state, Propose(session.id, command.terms, command.text, armed), now)
        return Armed(armed.trigger, proposal, proposed=True)
    armed = replace(armed, grant=grant.id, words=state.position + 1)
    yield Fact(armed, session.id, grant.position, command.text)
    return Armed(armed.trigger, grant.id)


def cancel(state: State, command: Cancel, now: int) -> Decision[None]:
    if command.said:
        trigger = trigger_named(state, command.trigger, command.session)
        cause = yield command.said.fact(trigger.session)
    else:
        session = session_named(state, command.session or "")
        trigger, cause = _own_trigger(state, session, command.trigger, now), session.authority.origin
    by: Literal["human", "agent"] = "human" if command.said else "agent"
    position = yield Fact(TriggerCancelled(trigger.id, by), trigger.session, cause)
    # A woken turn that ends its own watch still needs the grant to finish its work.
    needed = by == "agent" and trigger.grant in state.sessions[trigger.session].authority.grants
    if RULES.of(trigger.armed.spec).ends_grant and not needed:
        yield from release(state, trigger.grant, position)


def release(state: State, grant_id: str, cause: int) -> Decision[None]:
    """Revoke a grant that no trigger uses any more, unless it is a standing grant."""
    grant = state.grants[grant_id]
    in_use = any(trigger.grant == grant.id for trigger in state.triggers.values())
    if not (grant.ended or grant.terms.standing or in_use):
        yield Fact(GrantRevoked(grant.id), grant.session, cause)


def trigger_named(state: State, id: str, session: str | None) -> Trigger:
    trigger = state.triggers.get(id)
    if trigger is None or session not in (None, trigger.session):
        raise Unknown(_("id: there is no trigger {id} here. List them to see their ids.").format(id=id))
    return trigger


def check_room_for_trigger(state: State, session: str) -> None:
    if sum(trigger.session == session for trigger in state.triggers.values()) >= MAX_TRIGGERS_PER_SESSION:
        raise Rejected(
            _("This session has {most} triggers, which is the limit. Cancel one first.").format(
                most=MAX_TRIGGERS_PER_SESSION
            )
        )


def _own_trigger(state: State, session: Session, id: str, now: int) -> Trigger:
    """The trigger, if this turn may change it. A turn that no human opened is held to its own grants."""
    trigger = trigger_named(state, id, session.id)
    own = {grant.id for grant in live_grants(state, session.authority, now)}
    if session.authority.kind != "human" and trigger.grant not in own and id not in woken_by(state, session):
        raise Rejected(
            _("id: {id} is under another grant than this turn. Only the user's turn can change it.").format(
                id=id
            )
        )
    return trigger


def _covering_grant(
    state: State, session: Session, command: Arm, old: Trigger | None, now: int
) -> Grant | None:
    """An existing grant that this turn may arm the trigger under."""
    if session.authority.kind == "human":
        live = [grant for grant in state.grants.values() if grant.session == session.id and grant.live(now)]
        # A reminder's grant was never confirmed, so it does not stretch to a repeating schedule.
        kept = [g for g in live if old and g.id == old.grant]
        kept = [g for g in kept if g.basis != "reminder" or one_time(command.spec) is not None]
        candidates = [*kept, *(grant for grant in reversed(live) if grant.terms.standing)]
    else:
        candidates = live_grants(state, session.authority, now)
    fitting = [grant for grant in candidates if _has_the_terms(state, session, command, grant.terms)]
    if command.untrusted:
        # Letting strangers wake the session needs a new confirmation, unless the grant is a standing one.
        fitting = [grant for grant in fitting if grant.terms.standing]
    problems = [_shortfall(state, grant, command) for grant in fitting]
    if None in problems:
        return fitting[problems.index(None)]
    if problems and session.authority.kind != "human":
        raise Rejected(problems[0])
    return None


def _has_the_terms(state: State, session: Session, command: Arm, terms: Terms) -> bool:
    """Whether `terms` have every tool and limit that the model asked for by name."""
    policy = state.policy(session.node)
    wanted, held = command.terms, terms
    pairs = ((wanted.tools, held.tools), (wanted.led_tools, held.led_tools))
    has_tools = not command.tools_named or all(
        covers(has, wants, policy, command.tool_kinds) for wants, has in pairs
    )
    return has_tools and has_limits_of(held, wanted)


def _shortfall(state: State, grant: Grant, command: Arm) -> str | None:
    """Why the trigger could never wake its session under this grant. None if it could."""
    if command.due is not None and command.due >= grant.terms.expires:
        return _(
            "Not set: grant {id} ends before that time. Choose an earlier one, or ask with grant_request."
        ).format(id=grant.id)
    if (due := one_time(command.spec)) is not None:
        earliest = quiet_until(grant.terms.quiet, due)
        if earliest >= grant.terms.expires or (command.grace and earliest > due + command.grace):
            return _(
                "Not set: that is in the quiet hours of grant {id}, and after them it would be too late."
            ).format(id=grant.id)
    if grant.wakes_left is not None and grant.wakes_left <= _reserved_wakes(state, grant, command):
        return _(
            "Not set: grant {id} has no wake left for it (budget_exhausted). Ask with grant_request."
        ).format(id=grant.id)
    return None


def _reserved_wakes(state: State, grant: Grant, command: Arm) -> int:
    """How many of the grant's wakes other one-time alarms will need. Alarms due together share a wake."""
    others = (t for t in state.triggers.values() if t.grant == grant.id and t.id != command.replaces)
    return len({one_time(t.armed.spec) for t in others if t.active or t.waiting} - {None})


def _reminder_grant(state: State, session: Session, command: Arm, now: int) -> Decision[Grant | None]:
    """The small grant for one-time alarms that needs no confirmation. Each human message allows one."""
    policy, authority = state.policy(session.node), session.authority
    reminders, due = policy.reminders, one_time(command.spec)
    if not authority.message_id or due is None:
        return None
    terms = Terms(
        expires=due + reminders.late_hours * HOUR,
        wakes=reminders.wakes,
        follow_on_turns=policy.grants.follow_on_turns,
        tools=reminders.tools,
    )
    if due > now + reminders.max_days * DAY or not _has_the_terms(state, session, command, terms):
        return None
    for grant in state.grants.values():
        if (grant.session, grant.message_id, grant.basis) == (session.id, authority.message_id, "reminder"):
            if not grant.live(now) or (grant.wakes_left or 0) <= _reserved_wakes(state, grant, command):
                return None
            if terms.expires > grant.terms.expires:
                yield Fact(GrantExtended(grant.id, terms.expires), session.id, authority.origin)
            return grant
    bound = GrantBound(state.next_id("g"), authority.message_id, terms, "reminder")
    yield Fact(bound, session.id, authority.origin)
    return state.grants[bound.grant]
