"""Technocore rooms."""

from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.rooms.configured import Configured
from commands.triggers.rooms.controls import RoomControls, room_terms
from commands.triggers.rooms.slash_command import room_command
from commands.triggers.rooms.source import RoomSource
from commands.triggers.watches import WatchTerms
from projections.views.triggers.rooms import rooms_paragraph


def feature(runtime: Runtime) -> Feature:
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
        notice_text=lambda notice: rooms_paragraph(runtime.log, runtime.state, notice),
        problems=lambda: [*source.problems(), *configured.problems()],
    )
