"""How much a piece of unattended work may use, and which limit it has met."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from eventstore.events.base import DAY, HOUR, MINUTE
from eventstore.events.grants import Terms
from eventstore.events.limits import Limit, LimitReached
from eventstore.events.sessions import Authority
from projections.folds.grants import Grant
from projections.folds.limits import Streak, Work, paying_grants, working_since
from projections.folds.sessions import Session
from projections.folds.state import State

# What the agent is about to do: ask the model, call a tool, or call a tool that starts a subagent.
Move = Literal["step", "call", "subagent"]

LIMIT_TERMS = ("usd", "steps", "minutes", "subagents", "branches")


class Allowed(NamedTuple):
    amount: int
    grant: str | None = None  # None if the amount comes from the settings.


class Circle(NamedTuple):
    """A streak of calls that is long enough for a warning."""

    limit: Limit
    length: int
    allowed: int
    began: int  # The position of its first call.


def has_limits(state: State, session: Session) -> bool:
    """Whether limits were in force. Format 1 had none, and its decisions must come out the same again."""
    node = state.nodes.get(session.node)
    return node is not None and node.fingerprint is not None


def bounding_grants(state: State, grants: tuple[str, ...]) -> list[Grant]:
    return [state.grants[id] for id in paying_grants(state, grants)]


def allowed(
    state: State, session: Session, authority: Authority, term: Literal["steps", "minutes", "subagents"]
) -> Allowed:
    """The strictest of the grants' terms. The setting stands in if none names one."""
    named = [
        Allowed(amount, grant.id)
        for grant in bounding_grants(state, authority.grants)
        if (amount := getattr(grant.terms, term)) is not None
    ]
    return min(named, default=Allowed(getattr(state.policy(session.node).unattended, term)))


def usd_allowed(state: State, grant: Grant) -> float | None:
    return grant.terms.usd or state.policy(state.sessions[grant.session].node).unattended.usd


def spent_grants(state: State, grants: tuple[str, ...]) -> list[Grant]:
    """Those of the grants that have no money left."""
    every = bounding_grants(state, grants)
    return [grant for grant in every if (most := usd_allowed(state, grant)) and grant.usd >= most]


def usd_today(state: State, now: int) -> float:
    """What unattended work cost in the last 24 hours, and in the rest of the hour before those."""
    return sum(usd for hour, usd in state.limits.usd_by_hour.items() if now < hour + HOUR + DAY)


def day_spent_until(state: State, session: Session) -> int:
    """Until when `usd_per_day` is used up. 0 or a time in the past if it is not."""
    left = state.policy(session.node).unattended.usd_per_day
    for hour, usd in sorted(state.limits.usd_by_hour.items(), reverse=True):
        if (left := left - usd) <= 0:
            return hour + HOUR + DAY
    return 0


def time_up_at(state: State, session: Session, authority: Authority) -> int | None:
    """When the work's minutes run out, if its open turns go on. None if it has no open turn."""
    work = state.limits.of(session.root, authority.origin) or Work(session.root, authority)
    if (since := working_since(state, session.root, authority.origin)) is None:
        return None
    minutes = allowed(state, session, authority, "minutes").amount
    return max(since, work.timed_until) + minutes * MINUTE - work.micros


def circle(state: State, session: Session, authority: Authority) -> Circle | None:
    """The agent's streak of repeats or of denials, once it is half as long as is allowed."""
    work, policy = state.limits.of(session.root, authority.origin), state.policy(session.node).unattended
    streak = (work.streaks.get(session.id) if work else None) or Streak()
    circles = (
        Circle("denials", streak.denials, policy.denials, streak.denials_from),
        Circle("repeats", streak.repeats, policy.repeats, streak.repeats_from),
    )
    longest = max(circles, key=lambda each: each.length / each.allowed)
    return longest if longest.length * 2 >= longest.allowed else None


def limits_met(
    state: State, session: Session, authority: Authority, move: Move, now: int
) -> Iterator[LimitReached]:
    """The limits that forbid an unattended agent's next move."""
    work = state.limits.of(session.root, authority.origin) or Work(session.root, authority)
    policy = state.policy(session.node).unattended

    for grant in spent_grants(state, authority.grants):
        yield LimitReached(authority, "usd", usd_allowed(state, grant) or 0, grant.usd, grant.id)
    if not authority.grants and policy.usd and work.usd >= policy.usd:
        yield LimitReached(authority, "usd", policy.usd, work.usd)
    if now < day_spent_until(state, session):
        yield LimitReached(authority, "usd_per_day", policy.usd_per_day, usd_today(state, now))

    # The calls of the last allowed request still run. A host that reports no steps is stopped one later.
    steps = allowed(state, session, authority, "steps")
    if work.steps + (move == "step") > steps.amount:
        yield LimitReached(authority, "steps", steps.amount, work.steps, steps.grant)

    if out_of_time := minutes_met(state, session, authority, now):
        yield out_of_time

    subagents = allowed(state, session, authority, "subagents")
    started = max(work.subagents_asked, work.subagents_opened)
    if started + (move == "subagent") > subagents.amount:
        yield LimitReached(authority, "subagents", subagents.amount, started, subagents.grant)

    if (found := circle(state, session, authority)) and found.length >= found.allowed:
        yield LimitReached(authority, found.limit, found.allowed, found.length)


def minutes_met(state: State, session: Session, authority: Authority, now: int) -> LimitReached | None:
    minutes, work = (
        allowed(state, session, authority, "minutes"),
        state.limits.of(session.root, authority.origin),
    )
    if (time_up := time_up_at(state, session, authority)) is None:
        time_up = now + minutes.amount * MINUTE - (work.micros if work else 0)
    if now < time_up:
        return None
    used = minutes.amount + (now - time_up) // MINUTE
    return LimitReached(authority, "minutes", minutes.amount, used, minutes.grant)


def has_limits_of(held: Terms, wanted: Terms) -> bool:
    """Whether a grant has every limit that a request names, so that the request needs no new grant."""
    pairs = ((getattr(held, name), getattr(wanted, name)) for name in LIMIT_TERMS)
    return all(wants in (None, (), has) for has, wants in pairs)
