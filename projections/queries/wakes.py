"""Whether a session may be woken, and if not, why."""

from datetime import timedelta

from eventstore.events.base import DAY, HOUR, MINUTE
from eventstore.events.grants import QuietHours
from eventstore.events.wakes import FINAL_REASONS, Reason, WakeRefused
from projections.folds.backoffs import Streak
from projections.folds.grants import Grant
from projections.folds.notices import Notice
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.queries.allowances import day_spent_until, spent_grants
from projections.queries.schedules import to_datetime, to_instant

FAILURES_BEFORE_BACKOFF = 3
FIRST_BACKOFF = HOUR
LONGEST_BACKOFF = 12 * HOUR
FIRST_RETRY = MINUTE
LONGEST_RETRY = HOUR
LATE = 5 * MINUTE  # A notice that comes later than this says so.


def grant_ended(grant: Grant | None, now: int) -> Reason | None:
    if grant is None:
        return "no_grant"
    if grant.ended == "revoked":
        return "grant_revoked"
    return None if grant.live(now) else "grant_expired"


def is_paused(state: State, session: Session) -> bool:
    return state.paused or state.sessions[session.root].paused


def in_flight(state: State, session: str) -> Notice | None:
    """The session's waking notice whose turn has not ended yet. There is at most one."""
    for notice in state.notices.values():
        if notice.session == session and notice.kind != "attached" and notice.stage != "finished":
            return notice
    return None


def host_present(state: State, session: Session) -> bool:
    return any(bridge.host == session.host and not bridge.silent for bridge in state.bridges.values())


def backoff_until(failures: int, failed_at: int) -> int:
    """When the backoff after failed wakes ends. 0 if too few have failed to cause one."""
    extra = failures - FAILURES_BEFORE_BACKOFF
    return 0 if extra < 0 else failed_at + min(FIRST_BACKOFF << min(extra, 8), LONGEST_BACKOFF)


def retry_time(refunded: Streak) -> int:
    """When a wake that failed before it did anything is tried again."""
    return refunded.time + min(FIRST_RETRY << min(refunded.count - 1, 8), LONGEST_RETRY)


def failing_until(state: State, session: Session) -> int:
    refunded, subagents = state.backoffs.refunded.get(session.id), state.backoffs.subagents.get(session.id)
    return max(
        backoff_until(session.failures, session.failed_at),
        retry_time(refunded) if refunded else 0,
        backoff_until(subagents.count, subagents.time) if subagents else 0,
    )


def delays_of(state: State, trigger: Trigger, now: int) -> dict[Reason, int]:
    """When each of the reasons that pass with time stops holding a trigger back."""
    session, grant = state.sessions[trigger.session], state.grants.get(trigger.grant)
    return {
        "quiet_hours": quiet_until(grant.terms.quiet, now) if grant else 0,
        "rate_limited": _rate_limited_until(state, session, grant),
        "failing": failing_until(state, session),
        "day_spent": day_spent_until(state, session),
    }


def refusal(state: State, trigger: Trigger, now: int) -> WakeRefused | None:
    """Every reason why `trigger` may not wake its session at `now`. None if it may."""
    session = state.sessions[trigger.session]
    grant = state.grants.get(trigger.grant)
    grace, waiting = trigger.armed.grace, trigger.waiting
    stops: dict[Reason, bool] = {
        "budget_exhausted": grant is not None and grant.wakes_left == 0,
        "usd_spent": bool(spent_grants(state, (trigger.grant,))),
        "target_gone": session.gone is not None,
        "too_late": grace is not None and waiting is not None and now > waiting.due + grace,
        "paused": is_paused(state, session),
    }
    delays = delays_of(state, trigger, now)
    ended = grant_ended(grant, now)
    reasons = (
        *([ended] if ended else []),
        *(reason for reason, holds in stops.items() if holds),
        *(reason for reason, until in delays.items() if now < until),
    )
    if not reasons:
        return None
    if stops["target_gone"]:
        return WakeRefused(trigger.id, trigger.grant, reasons, "move")
    if FINAL_REASONS.intersection(reasons) or stops["usd_spent"]:
        return WakeRefused(trigger.id, trigger.grant, reasons, "renew")
    if stops["too_late"] or stops["paused"]:
        return WakeRefused(trigger.id, trigger.grant, reasons, "resume" if stops["paused"] else "reschedule")
    return WakeRefused(trigger.id, trigger.grant, reasons, "wait", retry_at=max(delays.values()))


def wants_to_wake(trigger: Trigger) -> bool:
    stopped = trigger.suspended or trigger.paused
    return trigger.waiting is not None and trigger.armed.mode == "wake" and not stopped


def admissible(state: State, now: int, session: str | None = None) -> list[Trigger]:
    """The triggers whose waiting activity may wake their session, longest waiting first."""
    ready = [
        trigger
        for trigger in state.triggers.values()
        if wants_to_wake(trigger) and session in (None, trigger.session) and not refusal(state, trigger, now)
    ]
    return sorted(ready, key=lambda trigger: trigger.waiting.first if trigger.waiting else 0)


def quiet_until(quiet: QuietHours | None, now: int) -> int:
    """When the quiet hours end. 0 if `now` is outside them."""
    if quiet is None:
        return 0
    local = to_datetime(now, quiet.zone)
    minute, day = local.hour * 60 + local.minute, DAY // MINUTE
    if (minute - quiet.start_minute) % day >= (quiet.end_minute - quiet.start_minute) % day:
        return 0
    end = local.replace(second=0, microsecond=0) + timedelta(minutes=(quiet.end_minute - minute) % day)
    return to_instant(end.replace(fold=local.fold))


def _rate_limited_until(state: State, session: Session, grant: Grant | None) -> int:
    node = state.nodes[session.node]
    until = _day_full_until(node.wake_times, node.policy.wakes.per_day)
    if grant is None or not grant.wake_times:
        return until
    times, per_day, min_interval = grant.wake_times, grant.terms.wakes_per_day, grant.terms.min_interval
    if per_day:
        until = max(until, _day_full_until(times, per_day))
        if grant.terms.interval_stretches and per_day > len(times) >= per_day / 2:
            min_interval = max(min_interval, (times[0] + DAY - times[-1]) // (per_day - len(times) + 1))
    return max(until, times[-1] + min_interval) if min_interval else until


def _day_full_until(times: list[int], per_day: int) -> int:
    return sorted(times)[-per_day] + DAY if len(times) >= per_day else 0
