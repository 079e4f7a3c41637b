"""Plugs alarms into the service. They need no background work, since `upkeep.tick` fires them."""

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.alarms.actions import AlarmActions
from commands.triggers.alarms.planning import advice
from commands.triggers.alarms.tools import AlarmTools
from commands.triggers.source import Source


def _feature(runtime: Runtime) -> Feature:
    return Feature(tools=AlarmTools(runtime).tools(), actions=AlarmActions(runtime).actions())


SOURCE = Source(feature=_feature, advice=advice)
