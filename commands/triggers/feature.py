"""Plugs triggers into the service: each kind's own feature, then what basic watches share."""

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.checks import Checks
from commands.triggers.kinds import SOURCES
from commands.triggers.remarks import trigger_remarks
from commands.triggers.watches import WatchTools


def _watches(runtime: Runtime) -> Feature:
    tools = WatchTools(runtime)
    return Feature(tools=tools.tools(), actions=tools.actions(), background=Checks(runtime).run)


def _remarks(runtime: Runtime) -> Feature:
    return Feature(
        remarks=lambda step: trigger_remarks(runtime.state, step, runtime.now(), runtime.settings.time_zone)
    )


FEATURES = (*(source.feature for source in SOURCES if source.feature), _watches, _remarks)
