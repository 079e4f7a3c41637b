"""Recognising a request for an alarm that the session has already."""

from commands.decide.triggers import Arm, Armed
from eventstore.events.base import MINUTE
from eventstore.events.grants import Terms
from eventstore.events.triggers import At, Every, Rrule, Spec, TriggerArmed
from eventstore.log import Log
from projections.folds.state import State
from projections.queries.allowances import has_limits_of


def same_rhythm(one: Spec, other: Spec) -> bool:
    """Whether two repeating schedules differ only in the moment at which they were asked for."""
    match one, other:
        case Every(), Every():
            return one.period == other.period
        case Rrule(), Rrule():
            return (one.rule, one.zone) == (other.rule, other.zone)
    return one == other


def repeated(log: Log, state: State, plan: Arm, *, relative: bool) -> Armed | None:
    """The alarm or proposal that `plan` repeats. `relative` says that its times are counted from now."""

    def same_times(spec: Spec) -> bool:
        if relative and isinstance(spec, At) and isinstance(plan.spec, At):
            return abs(spec.time - plan.spec.time) < MINUTE
        return same_rhythm(spec, plan.spec) if relative else spec == plan.spec

    def repeats(armed: TriggerArmed, terms: Terms) -> bool:
        same_tools = not plan.tools_named or set(plan.terms.tools) <= set(terms.tools)
        return (
            same_times(armed.spec)
            and same_tools
            and has_limits_of(terms, plan.terms)
            and log.text(armed.words).get("note") == plan.text["note"]
        )

    for trigger in state.triggers.values():
        mine = trigger.session == plan.session and trigger.active
        if mine and not (grant := state.grants[trigger.grant]).ended and repeats(trigger.armed, grant.terms):
            return Armed(trigger.id, trigger.grant)
    for proposal in state.proposals.values():
        if proposal.session == plan.session and proposal.arms and repeats(proposal.arms, proposal.terms):
            return Armed(proposal.arms.trigger, proposal.id, proposed=True)
    return None
