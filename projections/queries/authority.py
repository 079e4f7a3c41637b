"""What a turn may do unasked, given who opened it and what it has read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from eventstore.events.gate import Finding, Screening
from eventstore.events.policy import Policy
from eventstore.events.sessions import Limits
from projections.folds.grants import Grant
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.tools import OUTWARD, READ_ONLY_TOOLS, SCHEDULING_TOOLS, expand, matches
from projections.queries.wakes import is_paused


def limits_of(state: State, session: Session) -> Limits:
    """The limits in force: a child is `led` while its root is, and for life if it was born so."""
    if session.parent and (session.born_led or state.sessions[session.root].limits.taint == "led"):
        return replace(session.limits, taint="led")
    return session.limits


def as_renewed(state: State, ids: Iterable[str]) -> Iterator[Grant]:
    """These grants. One that was renewed since stands for its successor."""
    for id in ids:
        grant = state.grants.get(id)
        while grant and (heir := state.grants.get(grant.successor or "")) and heir.session == grant.session:
            grant = heir
        if grant:
            yield grant


def live_grants(state: State, limits: Limits, now: int) -> list[Grant]:
    return [grant for grant in as_renewed(state, limits.grants) if grant.live(now)]


class Authority(NamedTuple):
    finding: Finding
    reply_under: str | None = None


def authority(state: State, session: Session, tool: str, screening: Screening, now: int) -> Authority:
    policy = state.policy(session.node)
    limits = limits_of(state, session)
    grants = live_grants(state, limits, now)
    unattended = limits.lead != "human"

    if unattended and is_paused(state, session):
        return Authority(Finding("authority", "paused", "block", hard=True))
    if not grants and any(grant.ended == "revoked" for grant in as_renewed(state, limits.grants)):
        return Authority(Finding("authority", "grant_revoked", "block", hard=True))
    if limits.taint == "led" and policy.taint.deny_signing and matches(tool, policy.taint.signing_tools):
        return Authority(Finding("taint", "signing_while_led", "block", hard=True))
    if tool in READ_ONLY_TOOLS or matches(tool, policy.taint.allow):
        return Authority(Finding("authority", "read_only", "allow"))
    if limits.taint != "clean":
        if grant := _reply_grant(grants, tool, screening, policy):
            return Authority(Finding("taint", "granted_reply", "allow"), grant.id)
        if objection := _taint_objection(limits, grants, tool, screening, policy):
            return Authority(Finding("taint", objection, "escalate", hard=policy.taint.mode == "deny"))
    if matches(tool, policy.gate.always_ask):
        return Authority(Finding("authority", "always_ask", "escalate"))
    if not unattended:
        return Authority(Finding("authority", "human_leads", "allow"))
    if not grants:
        return Authority(Finding("authority", "grant_expired" if limits.grants else "no_grant", "escalate"))
    if limits.taint == "led" or tool in SCHEDULING_TOOLS or _named(grants, tool, policy):
        return Authority(Finding("authority", "granted", "allow"))
    return Authority(Finding("authority", "outside_grant", "escalate"))


def _named(grants: list[Grant], tool: str, policy: Policy, *, led: bool = False) -> bool:
    names = [name for grant in grants for name in (grant.terms.led_tools if led else grant.terms.tools)]
    return matches(tool, expand(names, policy))


def _taint_objection(
    limits: Limits, grants: list[Grant], tool: str, screening: Screening, policy: Policy
) -> str | None:
    led = limits.taint == "led"
    posts = matches(tool, (*policy.taint.write_tools, *policy.taint.signing_tools))
    if led and (posts or policy.taint.scope == "all-tools") and not _named(grants, tool, policy, led=True):
        return "led_by_untrusted"
    if posts and not led and not _named(grants, tool, policy):
        return "outward_while_exposed"
    if screening.outward and (led or limits.lead != "human") and not _named(grants, OUTWARD, policy, led=led):
        return "outward_while_exposed"
    return None


def _reply_grant(grants: list[Grant], tool: str, screening: Screening, policy: Policy) -> Grant | None:
    if screening.room is None or not matches(tool, policy.taint.write_tools):
        return None
    for grant in grants:
        if grant.terms.reply_room == screening.room and grant.replies < grant.terms.replies:
            return grant
    return None
