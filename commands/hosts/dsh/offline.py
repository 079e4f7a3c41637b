"""Examining one of DSH's tool calls while the service is away. The bridge asks through `wakeledger check`."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from commands.config.settings import Settings
from commands.gate.examination import Examination, examine, subject_of
from commands.gate.shell import Protected, Surroundings
from commands.gate.shell.survey import DiskSurvey
from commands.gate.shells import Shells, keeps_state
from commands.gate.teaching.team_rules import strict_team_rules
from commands.hosts.dsh.tools import TOOLS


class OfflineCall(Struct):
    tool: str
    arguments: Any
    cwd: str
    keeps_state: bool = False
    protected: Protected = Protected()
    # What the calls of this outage have left in the session's shells. What came before it is unknown.
    shells: Shells = Shells(forgotten=True)


def examine_offline(call: OfflineCall, surroundings: Surroundings, settings: Settings) -> Examination | None:
    profile = TOOLS.get(call.tool)
    if (subject := subject_of(profile, call.arguments, call.cwd)) is None:
        return None
    protected = surroundings.protected | call.protected
    here = replace(surroundings, folder=call.cwd, protected=protected, survey=DiskSurvey(lenient=False))
    shells = call.shells if keeps_state(profile, call.keeps_state) else None
    return examine(subject, here, settings, shells=shells, team=strict_team_rules(subject.directory, here))
