"""Decisions about the judge's health: when it is paused, and when it has recovered."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact, Said
from eventstore.events.base import MINUTE
from eventstore.events.gate import JudgeDegraded, Judgement, JudgeRecovered
from projections.folds.judge import judge_health
from projections.folds.sessions import Session
from projections.folds.state import State


class Resume(NamedTuple):
    said: Said
    node: str


def follow_judge(state: State, session: Session, judgement: Judgement, now: int) -> Decision[None]:
    """Record a change in the judge's health, if one call's judgement shows one."""
    health, failure = judge_health(state, session.node), judgement.unjudged
    circuit = health.circuit(now)
    if failure == "no_key":
        if health.degraded != "no_key":
            yield Fact(JudgeDegraded("no_key"), session.root)
    elif judgement.cached or circuit == "paused":
        return  # A cached answer, or one asked for before the pause began, shows nothing new.
    elif failure == "quota" or failure == "auth":
        policy = state.policy(session.node).judge
        minutes = policy.quota_pause_minutes if failure == "quota" else policy.auth_pause_minutes
        yield Fact(JudgeDegraded(failure, now + minutes * MINUTE), session.root)
    elif health.degraded == "no_key":
        yield Fact(JudgeRecovered("key"), session.root)
    elif circuit == "probe" and failure is None:
        yield Fact(JudgeRecovered("probe"), session.root)


def resume_judge(state: State, command: Resume, now: int) -> Decision[bool]:
    """End the judge's pause and clear its failures, at a human's word. Returns false if there were none."""
    health = judge_health(state, command.node)
    if health.until is None and not health.failures:
        return False
    heard = yield command.said.fact(None)
    yield Fact(JudgeRecovered("human"), cause=heard)
    return True
