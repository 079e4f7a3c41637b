"""Whether each machine's judge is answering."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, get_args

from msgspec import Struct

from eventstore.events.gate import (
    Degradation,
    GateDecided,
    JudgeDegraded,
    JudgeRecovered,
    TransientFailure,
    Unjudged,
)
from eventstore.records import Record
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

Circuit = Literal["ready", "paused", "probe"]


class JudgeHealth(Struct):
    degraded: Degradation | None = None
    until: int | None = None
    found_by: str | None = None  # The root session whose call ran into it.
    failures: int = 0  # In a row.
    last_failure: Unjudged | None = None

    def circuit(self, now: int) -> Circuit:
        if self.until is None:
            return "ready"
        return "paused" if now < self.until else "probe"


def judge_health(state: State, node: str) -> JudgeHealth:
    return state.judges.get(node) or JudgeHealth()


@on(JudgeDegraded)
def _degraded(state: State, record: Record, event: JudgeDegraded) -> None:
    state.judges[record.node] = JudgeHealth(event.reason, event.until, record.session)


@on(JudgeRecovered)
def _recovered(state: State, record: Record, event: JudgeRecovered) -> None:
    state.judges[record.node] = JudgeHealth()


@on(GateDecided)
def _decided(state: State, record: Record, event: GateDecided) -> None:
    judgement = event.screening.judgement
    if judgement is None or judgement.cached:
        return
    if judgement.unjudged is None or judgement.unjudged in get_args(TransientFailure):
        health = state.judges.setdefault(record.node, JudgeHealth())
        health.failures = health.failures + 1 if judgement.unjudged else 0
        health.last_failure = judgement.unjudged
