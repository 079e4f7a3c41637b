"""A status in plain lines, for a terminal, a slash command or the model."""

from projections.language import _
from projections.queries.schedules import to_instant
from projections.views.gate.calls import call_to_approve, fits_its_summary
from projections.views.gate.teaching import lesson_lines, team_rules_needs
from projections.views.outcomes.lines import digest_lines, lost_job_line
from projections.views.phrases import excerpt, printable, quoted, wakes_left_clause, when
from projections.views.service.status_shape import (
    ApprovalStatus,
    GrantStatus,
    SessionStatus,
    Status,
    TriggerStatus,
)

_MAX_LESSONS = 5


def status_text(status: Status, zone: str, *, words: bool = True) -> str:
    """Pass `words=False` for a model, since what other turns wrote may carry untrusted text."""
    problems = status.health.problems
    if status.paused:
        problems = [*problems, _("All wakes are paused. Run `wakeledger resume` to allow them again.")]
    sections = {
        _("Problems"): problems,
        _("While you were away"): _news(status, zone, words),
        _("Waiting for you"): _needs(status, zone, words),
        _("Watch-only mode"): _watching(status, words) if status.watch_only else [],
        _("Sessions"): [_session_line(each) for each in status.sessions if each.busy or not each.parent],
        _("Grants"): [_grant_line(each) for each in status.grants if _worth_showing(each, status)],
        _("Triggers"): [trigger_line(each, zone) for each in status.triggers],
        _("Always allowed"): _lessons(status) if words else [],
        _("Unused passes"): [
            f"{each.id}  {each.call}" for each in status.approvals if each.state == "approved"
        ],
    }
    blocks = [
        "\n".join([heading, *(f"  {line}" for line in lines)]) for heading, lines in sections.items() if lines
    ]
    return printable("\n\n".join(blocks)) or _(
        "No sessions yet. Run `wakeledger claude install`, `wakeledger codex install` or "
        "`wakeledger dsh install`, then start that agent."
    )


def trigger_line(trigger: TriggerStatus, zone: str) -> str:
    parts = [trigger.id, trigger.schedule]
    if about := trigger.title or trigger.note:
        parts.append(quoted(about, 200))
    parts.append(_("grant {id}").format(id=trigger.grant))
    if trigger.due and trigger.kind != "at" and not trigger.blocked:
        parts.append(_("next {time}").format(time=when(to_instant(trigger.due), zone)))
    if trigger.held:
        wording = _("suspended: {why}") if trigger.state == "suspended" else _("due and undelivered: {why}")
        parts.append(wording.format(why=trigger.held))
    elif block := trigger.blocked:
        parts.append(_("will not wake: {why}. {advice}").format(why=block.why, advice=block.advice))
    elif trigger.state == "suspended":  # The trigger's session was archived, and has been restored.
        parts.append(_("suspended until `/wake renew {id}`").format(id=trigger.grant))
    return "  ".join(parts)


def _news(status: Status, zone: str, words: bool) -> list[str]:
    lines = [lost_job_line(job, zone, words=words) for job in status.lost_jobs]
    lines += digest_lines(status.turns, zone, words=words)
    if status.turns_left_out:
        lines.append(_("Earlier turns not shown: {n}.").format(n=status.turns_left_out))
    if lines:
        lines.append(_("`wakeledger why POSITION` tells more. `wakeledger ack` marks these as seen."))
    return lines


def _lessons(status: Status) -> list[str]:
    lines = [line for each in status.allowed[-_MAX_LESSONS:] for line in lesson_lines(each)]
    if len(status.allowed) > _MAX_LESSONS:
        lines.append(_("`wakeledger allowed` lists all {n}.").format(n=len(status.allowed)))
    return lines


def _watching(status: Status, words: bool) -> list[str]:
    lines = [
        _("It is on: only hard rules stop a command. Grants and taint still hold."),
        _("Calls that would have been stopped: {n}.").format(n=status.watched_count),
    ]
    return lines + [f"{each.position}  {each.call}  {each.rule}" for each in status.watched if words]


def _needs(status: Status, zone: str, words: bool) -> list[str]:
    approvals = [
        _("{id}  {call}: {reason} `wakeledger approve {id}` or `reject {id}`").format(
            id=each.id, call=each.call, reason=each.reason
        )
        + _rest_of_call(each)
        + _always(each)
        for each in sorted(status.approvals, key=lambda each: each.attended)
        if each.state == "pending"
    ]
    proposals = [
        _("{id}  {purpose} with {terms}. `wakeledger grant --confirm {id}` or `revoke {id}`").format(
            id=each.id, purpose=quoted(each.purpose, 200), terms=each.terms
        )
        + f"  {each.estimate}"
        + (f"\n    {each.caveat}" if each.caveat else "")
        + (f"\n{each.exact}".replace("\n", "\n    │ ") if each.exact else "")
        for each in status.grants
        if each.state == "proposed"
    ]
    stops = [
        _("{session}  stopped at {time}: {why}. `wakeledger continue {position}` or `/wake continue`").format(
            session=each.session,
            time=when(to_instant(each.time), zone),
            why=each.reason,
            position=each.position,
        )
        for each in status.stops
    ]
    return [
        *stops,
        *approvals,
        *proposals,
        *team_rules_needs(status.team_rules, words),
        *status.health.warnings,
    ]


def _always(approval: ApprovalStatus) -> str:
    option = "--always session|project" if approval.project else "--always session"
    heading = _("With `{option}`, that also keeps:").format(option=option)
    return "".join(f"\n    {heading} {pattern}" for pattern in approval.patterns)


def _rest_of_call(approval: ApprovalStatus) -> str:
    """The human approves the whole call, so they are shown whatever its summary leaves out."""
    if fits_its_summary(approval.arguments):
        return ""
    whole = call_to_approve(approval.arguments, approval.cwd, approval.position, most=1000)
    return f"\n{whole}".replace("\n", "\n    │ ")


def _session_line(session: SessionStatus) -> str:
    authorities = {"human": _("opened by the user"), "wake": _("woken"), "ungranted": _("no grant")}
    taints = {"exposed": _("read untrusted text"), "led": _("opened by untrusted text")}
    marks = [
        session.host_name,
        _("busy") if session.busy else _("idle"),
        authorities[session.lead],
        taints.get(session.taint, ""),
        _("paused") if session.paused else "",
        session.gone or "",
        "" if session.host_connected else _("host not connected"),
    ]
    return f"{session.id}  {', '.join(filter(None, marks))}  {excerpt(session.cwd or '')}".rstrip()


def _worth_showing(grant: GrantStatus, status: Status) -> bool:
    in_use = any(trigger.grant == grant.id for trigger in status.triggers)
    return in_use or (grant.state == "live" and grant.basis != "approval")


def _grant_line(grant: GrantStatus) -> str:
    left = wakes_left_clause(grant.wakes_left)
    return f"{grant.id}  {grant.session}  {grant.state}{left}  ({grant.terms})"
