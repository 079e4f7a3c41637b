"""Recording what a check found."""

from collections.abc import Mapping
from typing import NamedTuple

from commands.decide.base import Decision, Fact
from commands.decide.watches import fire
from eventstore.events.checks import CheckFired, CheckNoted
from projections.folds.state import State
from projections.queries.watches import is_watching


class Found(NamedTuple):
    event: CheckFired | CheckNoted
    text: Mapping[str, str]


def record_check(state: State, command: Found, now: int) -> Decision[None]:
    event = command.event
    trigger = state.triggers.get(event.trigger)
    if trigger is None or not is_watching(state, trigger, now):
        return
    if isinstance(event, CheckFired):
        yield from fire(trigger, event, command.text, now)
    else:
        yield Fact(event, trigger.session, trigger.position, command.text)
