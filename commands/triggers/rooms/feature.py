"""Plugs Technocore rooms into the service."""

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.requests import WatchTerms
from commands.triggers.rooms.configured import Configured
from commands.triggers.rooms.controls import RoomControls, room_terms
from commands.triggers.rooms.slash_command import room_command
from commands.triggers.rooms.source import RoomSource
from commands.triggers.source import Source


def _feature(runtime: Runtime) -> Feature:
    configured = Configured(runtime, lambda: room_terms(WatchTerms(), runtime.settings, runtime.now()))
    source = RoomSource(runtime, configured)
    controls = RoomControls(runtime, source)
    actions = controls.actions()
    return Feature(
        tools=controls.tools(),
        slash_commands=[room_command(runtime, actions)],
        actions=actions,
        background=source.run,
        attached=configured.apply,
        problems=lambda: [*source.problems(), *configured.problems()],
    )


SOURCE = Source(feature=_feature)
