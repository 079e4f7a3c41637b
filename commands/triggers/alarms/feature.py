"""Plugs alarms into the service. They need no background work, since `upkeep.tick` fires them."""

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.alarms.tools import AlarmTools, advice
from commands.triggers.source import Source


def _feature(runtime: Runtime) -> Feature:
    return Feature(tools=AlarmTools(runtime).tools())


SOURCE = Source(feature=_feature, advice=advice)
