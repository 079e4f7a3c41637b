"""The judge's health on each node: whether it is answering, failing or paused."""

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

# ready: the judge may be asked. paused: it may not. probe: the pause has run out, and one call may try it.
Circuit = Literal["ready", "paused", "probe"]


class JudgeHealth(Struct):
    degraded: Degradation | None = None
    until: int | None = None  # When the pause runs out. A missing key starts no pause.
    found_by: str | None = None  # The root session whose call found the problem.
    failures: int = 0  # Transient failures in a row.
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
