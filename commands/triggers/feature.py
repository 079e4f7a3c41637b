"""Plugs triggers into the service: each kind's own feature, then the tools that basic watches share."""

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.kinds import SOURCES
from commands.triggers.watches import WatchTools


def _watches(runtime: Runtime) -> Feature:
    tools = WatchTools(runtime)
    return Feature(tools=tools.tools(), actions=tools.actions())


FEATURES = (*(source.feature for source in SOURCES if source.feature), _watches)
