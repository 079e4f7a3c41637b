"""The service's health: the problems and warnings that can be worked out from the log."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from projections.folds.nodes import Bridge
from projections.folds.state import State
from projections.language import _
from projections.queries.schedules import to_datetime
from projections.views.checkpoints.undo import unfinished_undos
from projections.views.gate.judge import judge_problems
from projections.views.grants.expiry import running_out, running_out_text
from projections.views.grants.limits import unpriced_warnings
from projections.views.notify.channels import channel_problems
from projections.views.phrases import when, zone_of
from projections.views.triggers.checks import broken_checks
from projections.views.triggers.failing import failing_wakes
from projections.views.triggers.watches import refused_deliveries


class BridgeStatus(Struct):
    node: str
    profile: str
    host_version: str
    silent: bool
    since: datetime


class Health(Struct):
    problems: list[str]
    bridges: list[BridgeStatus]
    warnings: list[str]  # Worth knowing, though nothing is wrong yet.
    service: Literal["running", "stopped"] | None = None  # None for a copy of a log, or a past moment.


def _lost_bridge(state: State, bridge: Bridge) -> str:
    if bridge.unloaded:
        wording = _(
            "The bridge in DSH profile {profile} was unloaded at {time}, and DSH ran on ungated. Unless you "
            "removed it yourself, check the profile's cordis.patch.yml, and run `wakeledger doctor`."
        )
    else:
        wording = _(
            "The bridge in DSH profile {profile} went silent at {time}. If DSH is still running, it is "
            "ungated: run `wakeledger doctor`."
        )
    return wording.format(profile=bridge.profile, time=when(bridge.since, zone_of(state, bridge.node)))


def health(state: State, now: int) -> Health:
    problems = [_lost_bridge(state, bridge) for bridge in state.bridges.values() if bridge.silent]
    problems += failing_wakes(state, now)
    problems += broken_checks(state)
    problems += judge_problems(state)
    problems += unfinished_undos(state)
    problems += channel_problems(state)
    bridges = [
        BridgeStatus(
            bridge.node, bridge.profile, bridge.host_version, bridge.silent, to_datetime(bridge.since)
        )
        for bridge in state.bridges.values()
    ]
    return Health(
        problems,
        bridges,
        [running_out_text(state, grant) for grant in running_out(state, now)]
        + unpriced_warnings(state, now)
        + list(refused_deliveries(state, now)),
    )
