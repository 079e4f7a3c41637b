"""What a turn may do unasked, given who opened it and what it has read."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from eventstore.events.gate import Finding, Screening
from eventstore.events.policy import Policy
from eventstore.events.sessions import Authority
from eventstore.events.triggers import RoomWatch
from projections.folds.grants import Grant
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.queries.branches import granted_branches
from projections.queries.tools import (
    OUTWARD,
    READ_ONLY_TOOLS,
    SCHEDULING_TOOLS,
    USER_TURN,
    CalledTool,
    expand,
)
from projections.queries.wakes import is_paused


def authority_of(state: State, session: Session) -> Authority:
    """The authority in force. A subagent is `led` while its root is, and for life if it started so."""
    if session.parent and (session.born_led or state.sessions[session.root].authority.taint == "led"):
        return replace(session.authority, taint="led")
    return session.authority


def as_renewed(state: State, ids: Iterable[str]) -> Iterator[Grant]:
    """The grants with these ids, each replaced by its successor if it has been renewed since."""
    for id in ids:
        grant = state.grants.get(id)
        while (
            grant
            and (successor := state.grants.get(grant.successor or ""))
            and successor.session == grant.session
        ):
            grant = successor
        if grant:
            yield grant


def live_grants(state: State, authority: Authority, now: int) -> list[Grant]:
    return [grant for grant in as_renewed(state, authority.grants) if grant.live(now)]


class Permission(NamedTuple):
    """Whether a turn's authority lets it make a call, whatever the call itself would do."""

    finding: Finding
    reply_under: str | None = None  # The grant under which the call may post a reply in a room.


def permission_for(state: State, session: Session, name: str, screening: Screening, now: int) -> Permission:
    policy, tool = state.policy(session.node), CalledTool(name, screening.kind)
    authority = authority_of(state, session)
    grants = live_grants(state, authority, now)
    unattended = authority.kind != "human"

    if unattended and is_paused(state, session):
        return Permission(Finding("authority", "paused", "block", hard=True))
    if not grants and any(grant.ended == "revoked" for grant in as_renewed(state, authority.grants)):
        return Permission(Finding("authority", "grant_revoked", "block", hard=True))
    if not grants and any(id not in state.grants for id in authority.grants):
        # The grant ended so long ago that we cannot tell whether it was revoked.
        return Permission(Finding("authority", "grant_forgotten", "block", hard=True))
    if authority.taint == "led" and policy.taint.deny_signing and tool.among(policy.taint.signing_tools):
        return Permission(Finding("taint", "signing_while_led", "block", hard=True))
    if tool.name in READ_ONLY_TOOLS or tool.among(policy.taint.allow):
        return Permission(Finding("authority", "read_only", "allow"))
    if not granted_branches(state, authority).issuperset(screening.pushes):
        hard = authority.taint != "clean" and policy.taint.mode == "deny"
        return Permission(Finding("authority", "outside_branches", "escalate", hard))
    if screening.cancels and screening.cancels in woken_by(state, session):
        return Permission(Finding("authority", "own_trigger", "allow"))
    if authority.taint != "clean":
        if grant := _reply_grant(grants, tool, screening, policy):
            return Permission(Finding("taint", "granted_reply", "allow"), grant.id)
        if objection := _taint_objection(authority, grants, tool, screening, policy):
            return Permission(Finding("taint", objection, "escalate", hard=policy.taint.mode == "deny"))
    if tool.among(policy.gate.always_ask):
        return Permission(Finding("authority", "always_ask", "escalate"))
    if not unattended:
        return Permission(Finding("authority", "human_leads", "allow"))
    if not grants:
        return Permission(
            Finding("authority", "grant_expired" if authority.grants else "no_grant", "escalate")
        )
    named_for_led = authority.taint == "led" and _named(grants, tool, policy, led=True)
    if named_for_led or tool.name in SCHEDULING_TOOLS or _as_user(grants) or _named(grants, tool, policy):
        return Permission(Finding("authority", "granted", "allow"))
    return Permission(Finding("authority", "outside_grant", "escalate"))


def woken_by(state: State, session: Session) -> set[str]:
    """The triggers whose notice the session's turn runs on: their ids, and their rooms' digests."""
    notices = (each for each in state.notices.values() if each.delivered == session.authority.origin)
    armed = [part.armed for notice in notices for part in notice.parts]
    rooms = (each.spec.digest for each in armed if isinstance(each.spec, RoomWatch))
    return {*(each.trigger for each in armed), *rooms}


def _as_user(grants: list[Grant]) -> bool:
    """Whether the wake only resumes a user's own turn, after they approved one of its calls."""
    return any(grant.basis == "approval" and USER_TURN in grant.terms.tools for grant in grants)


def _named(grants: list[Grant], tool: CalledTool, policy: Policy, *, led: bool = False) -> bool:
    names = [name for grant in grants for name in (grant.terms.led_tools if led else grant.terms.tools)]
    return tool.among(expand(names, policy))


def _taint_objection(
    authority: Authority, grants: list[Grant], tool: CalledTool, screening: Screening, policy: Policy
) -> str | None:
    led = authority.taint == "led"
    posts = tool.among((*policy.taint.write_tools, *policy.taint.signing_tools))
    if led and (posts or policy.taint.scope == "all-tools") and not _named(grants, tool, policy, led=True):
        return "led_by_untrusted"
    if posts and not led and not _named(grants, tool, policy):
        return "outward_while_exposed"
    if (
        screening.outward
        and (screening.posts or not screening.only_pushes)  # Other branches were stopped before this.
        and (led or screening.posts or not (authority.kind == "human" or _as_user(grants)))
        and not _named(grants, CalledTool(OUTWARD), policy, led=led)
    ):
        return "outward_while_exposed"
    return None


def _reply_grant(grants: list[Grant], tool: CalledTool, screening: Screening, policy: Policy) -> Grant | None:
    if screening.room is None or not tool.among(policy.taint.write_tools):
        return None
    for grant in grants:
        if grant.terms.reply_room == screening.room and grant.replies < grant.terms.replies:
            return grant
    return None
