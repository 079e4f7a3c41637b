"""How long a grant lasts when it is renewed."""

from eventstore.events.base import HOUR
from projections.folds.grants import Grant
from projections.folds.state import State
from projections.queries.schedules import next_due_time, schedule_of


def renewed_expiry(state: State, old: Grant, now: int) -> int:
    """A renewed grant lasts as long as the old one, and at least until each of its alarms is next due."""
    expires = now + old.full_span
    late = state.policy(state.sessions[old.session].node).reminders.late_hours * HOUR
    schedules = [schedule_of(t.armed.spec) for t in state.triggers.values() if t.grant == old.id]
    dues = [next_due_time(schedule, now) or 0 for schedule in schedules if schedule]
    return max([expires, *(due + late for due in dues if due >= expires)])
