"""The problems to show when a session's wakes keep failing."""

from collections.abc import Iterator

from projections.folds.state import State
from projections.language import _
from projections.queries.wakes import backoff_until, refusal, retry_time
from projections.views.phrases import when, zone_of

ATTEMPTS_BEFORE_WARNING = 3


def failing_wakes(state: State, now: int) -> Iterator[str]:
    def time(session: str, instant: int) -> str:
        return when(instant, zone_of(state, state.sessions[session].node))

    for session in state.sessions.values():
        if session.failures and (until := backoff_until(session.failures, session.failed_at)) > now:
            yield _(
                "{n} woken turns in a row failed in session {id}. It is not woken before {time}, "
                "or until `wakeledger resume`."
            ).format(n=session.failures, id=session.id, time=time(session.id, until))
    for id, streak in state.backoffs.subagents.items():
        if (until := backoff_until(streak.count, streak.time)) > now:
            yield _(
                "Every subagent failed in the last {n} wakes of session {id}. It is not woken before {time}, "
                "or until `wakeledger resume`."
            ).format(n=streak.count, id=id, time=time(id, until))
    for id, streak in state.backoffs.refunded.items():
        for trigger in (each for each in state.triggers.values() if each.session == id and each.waiting):
            refused = refusal(state, trigger, now)
            if refused and refused.remedy in ("renew", "move", "reschedule"):
                yield _(
                    "The wake for {trigger} in session {id} never got through to the model, and it is too "
                    "late to try again. Write in that session to hear of it, or cancel {trigger}."
                ).format(trigger=trigger.id, id=id)
            elif streak.count >= ATTEMPTS_BEFORE_WARNING:
                yield _(
                    "The wake for {trigger} in session {id} has failed at each attempt ({n} in all). "
                    "The next attempt is at {time}. `wakeledger log` shows the provider's error."
                ).format(
                    trigger=trigger.id, id=id, n=streak.count, time=time(id, max(now, retry_time(streak)))
                )
