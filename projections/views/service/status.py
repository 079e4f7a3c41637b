"""Builds the status: what is live at one moment."""

from eventstore.events.base import DAY, SECOND
from eventstore.events.grants import Terms
from eventstore.events.sessions import MessageSeen
from eventstore.events.triggers import BasicWatch
from eventstore.log import Log
from projections.folds.approvals import Approval
from projections.folds.grants import Grant, Proposal
from projections.folds.notices import Notice
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.authority import authority_of
from projections.queries.crowding import is_crowded
from projections.queries.limits import waiting_stops
from projections.queries.outcomes import is_cut_off
from projections.queries.renewals import renewed_expiry
from projections.queries.schedules import to_datetime
from projections.queries.wakes import host_present, in_flight, is_paused, refusal, wants_to_wake
from projections.views.gate.denials import reasons_for
from projections.views.gate.strangers import strangers_words, was_led
from projections.views.gate.teaching import (
    lessons,
    pattern_lines,
    team_rules,
    watched_calls,
)
from projections.views.grants.expiry import running_out, running_out_text
from projections.views.grants.limits import stop_status
from projections.views.grants.tool_sets import tool_set_meanings
from projections.views.hosts import for_host, host_name
from projections.views.names import trigger_name
from projections.views.notify.channels import channel_status
from projections.views.outcomes.money import estimate
from projections.views.outcomes.summary import lost_jobs, unseen_turns
from projections.views.phrases import (
    call_summary,
    excerpt,
    refusal_phrase,
    terms_phrase,
    zone_of,
)
from projections.views.service.health import health
from projections.views.service.status_shape import (
    ApprovalStatus,
    GrantStatus,
    NoticeStatus,
    RenewalOffer,
    SessionStatus,
    Status,
    TriggerStatus,
)
from projections.views.triggers.caveats import push_warning
from projections.views.triggers.kinds import exact_text, spec_phrase
from projections.views.triggers.outlook import block_on


def status(log: Log, state: State, now: int, session: str | None = None) -> Status:
    """Build the status. With a `session`, include only what concerns that session and its subagents."""
    shown = {each.id for each in state.sessions.values() if session in (None, each.id, each.root)}
    roots = [id for id, each in state.sessions.items() if id in shown and not each.parent]
    ending = {grant.id for grant in running_out(state, now)}
    return Status(
        state.position,
        to_datetime(now),
        state.paused,
        [session_status(log, state, each) for each in state.sessions.values() if each.id in shown],
        [proposal_status(log, state, each) for each in state.proposals.values() if each.session in shown]
        + [
            grant_status(state, each, now, each.id in ending)
            for each in state.grants.values()
            if each.session in shown
        ],
        [trigger_status(log, state, each, now) for each in state.triggers.values() if each.session in shown],
        [notice_status(log, state, each) for each in state.notices.values() if each.session in shown],
        [approval_status(log, each) for each in state.approvals.values() if each.session in shown],
        health(state, now),
        zone_of(state),
        [stop_status(work, stop) for work, stop in waiting_stops(state) if work.session in shown],
        sorted(
            (turn for id in roots for turn in unseen_turns(log, state, id)), key=lambda turn: turn.position
        ),
        sum(state.turns[id].dropped for id in roots if id in state.turns),
        [job for id in roots for job in lost_jobs(log, state, id)],
        tool_sets=tool_set_meanings(state.policy(next(iter(state.nodes), ""))),
        allowed=lessons(log, state, session),
        team_rules=team_rules(log, state),
        watch_only=any(node.policy.gate.watch_only for node in state.nodes.values()),
        watched=watched_calls(log, state, shown if session else None),
        watched_count=state.teaching.watched_count,
        channels=[channel_status(log, state, each) for each in state.outbox.channels.values()],
    )


def session_status(log: Log, state: State, session: Session) -> SessionStatus:
    authority = authority_of(state, session)
    return SessionStatus(
        session.id,
        session.node,
        session.parent,
        log.text(session.opened).get("cwd"),
        authority.kind,
        authority.taint,
        session.turn is not None and not is_cut_off(state, session),
        is_paused(state, session),
        session.gone,
        host_present(state, session),
        session.failures,
        to_datetime(session.active_at),
        session_title(log, session.id, state.position),
        host_name(session.host_kind),
    )


def session_title(log: Log, session: str, until: int) -> str | None:
    first = next(log.read(until=until, session=session, types=[MessageSeen.type], limit=1), None)
    return excerpt(log.text(first.position).get("text")) if first else None


def proposal_status(log: Log, state: State, proposal: Proposal) -> GrantStatus:
    shown = _terms_status(state, proposal, proposal.terms)
    shown.estimate = estimate(state, proposal.session, proposal.terms, proposal.time)
    text = log.text(proposal.position)
    shown.purpose = text.get("reason") or text.get("note")
    if proposal.arms:
        spec, words = proposal.arms.spec, log.text(proposal.arms.words)
        schedule = spec_phrase(spec, words, _zone(state, proposal.session))
        shown.exact = exact_text(spec, words)
        if isinstance(spec, BasicWatch):
            policy = state.policy(state.sessions[proposal.session].node)
            shown.caveat = push_warning(proposal.terms, words.get("note"), policy)
        shown.purpose = f"{schedule}: {shown.purpose}" if shown.purpose else schedule
    return shown


def grant_status(state: State, grant: Grant, now: int, ending: bool) -> GrantStatus:
    shown = _terms_status(state, grant, grant.terms)
    if grant.successor:
        shown.state = "replaced"
    elif not grant.live(now):
        shown.state = grant.ended or "expired"
    else:
        shown.state = "exhausted" if grant.wakes_left == 0 else "live"
    shown.basis, shown.message_id = grant.basis, grant.message_id
    shown.wakes_spent = grant.spent
    # A replaced grant keeps its last count, as the first release printed it.
    shown.wakes_left = grant.wakes_left and (grant.wakes_left if grant.live(now) or grant.successor else 0)
    shown.usd_spent = round(grant.usd, 10)
    if not grant.successor:
        shown.renewal = RenewalOffer(to_datetime(renewed_expiry(state, grant, now)), grant.full_wakes)
    shown.warning = running_out_text(state, grant) if ending else None
    shown.wakes_today = sum(time > now - DAY for time in grant.wake_times)
    return shown


def trigger_status(log: Log, state: State, trigger: Trigger, now: int) -> TriggerStatus:
    armed, zone = trigger.armed, _zone(state, trigger.session)
    text = log.text(armed.words)
    refused = refusal(state, trigger, now) if trigger.suspended or wants_to_wake(trigger) else None
    return TriggerStatus(
        trigger.id,
        trigger.session,
        trigger.position,
        trigger.grant,
        str(armed.spec.__struct_config__.tag),
        spec_phrase(armed.spec, text, zone),
        armed.mode,
        text.get("title"),
        text.get("note"),
        "suspended" if trigger.suspended else "spent" if trigger.spent else "armed",
        to_datetime(trigger.due) if trigger.active and trigger.due is not None else None,
        trigger.waiting.count if trigger.waiting else 0,
        refused.reasons if refused else (),
        for_host(state.sessions[trigger.session].host_kind, refusal_phrase(refused, zone))
        if refused
        else _waiting_for(state, trigger, now),
        trigger_name(log, armed.words),
        block_on(state, trigger, now),
    )


def notice_status(log: Log, state: State, notice: Notice) -> NoticeStatus:
    zone = _zone(state, notice.session)
    triggers = [(part.armed.spec, log.text(part.armed.words)) for part in notice.parts]
    about = [
        text.get("title") or text.get("note") or spec_phrase(spec, text, zone) for spec, text in triggers
    ]
    return NoticeStatus(
        notice.id,
        notice.session,
        notice.position,
        to_datetime(notice.time),
        "rider" if notice.kind == "attached" else notice.kind,
        notice.stage,
        notice.outcome,
        [part.activity.trigger for part in notice.parts],
        notice.grants,
        notice.taint,
        "; ".join(map(excerpt, about)),
    )


def approval_status(log: Log, approval: Approval) -> ApprovalStatus:
    call, text = approval.call, log.text(approval.position)
    led = was_led(log, approval.position)
    return ApprovalStatus(
        approval.id,
        approval.session,
        approval.position,
        to_datetime(approval.time),
        "approved" if approval.approved else "pending",
        call.tool,
        call_summary(call.tool, text.get("arguments")),
        text.get("arguments"),
        text.get("cwd"),
        call.verdict,
        call.layer,
        call.rule,
        reasons_for(call, text.get("reason")),
        to_datetime(approval.expires),
        led,
        strangers_words(log, approval.position) if led else None,
        attended=approval.attended,
        patterns=pattern_lines(text) if approval.patterns else [],
        project=(text.get("project") or None) if approval.patterns else None,
    )


def _terms_status(state: State, of: Grant | Proposal, terms: Terms) -> GrantStatus:
    return GrantStatus(
        id=of.id,
        session=of.session,
        position=of.position,
        state="proposed",
        terms=terms_phrase(terms, _zone(state, of.session)),
        tools=terms.tools,
        led_tools=terms.led_tools,
        wakes=terms.wakes,
        wakes_left=terms.wakes,
        wakes_per_day=terms.wakes_per_day,
        gap_seconds=terms.min_interval / SECOND,
        standing=terms.standing,
        usd=terms.usd,
        steps=terms.steps,
        minutes=terms.minutes,
        subagents=terms.subagents,
        branches=terms.branches,
        expires=to_datetime(terms.expires),
    )


def _waiting_for(state: State, trigger: Trigger, now: int) -> str | None:
    session = state.sessions[trigger.session]
    if trigger.waiting is None:
        return None
    if trigger.armed.mode != "wake":
        return _("it waits for the user's next turn.")
    if not host_present(state, session):
        wording = _("it waits for {host}, which is not running or has not loaded wakeledger.")
        return wording.format(host=host_name(session.host_kind))
    if session.turn or in_flight(state, session.id):
        return _("it waits for the session, which is busy.")
    if is_crowded(state, session.id, now):
        return _("it waits for other woken sessions to finish (wakes.at_once).")
    return _("it waits for the host to open the session.")


def _zone(state: State, session: str) -> str:
    return zone_of(state, state.sessions[session].node)
