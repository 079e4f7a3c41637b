"""Looking at a tool call itself, before the gate asks who is making it."""

import asyncio
import re
import time
from contextlib import suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from commands.config.settings import Settings
from commands.config.tools import ToolProfile
from commands.decide.gate import Call
from commands.gate.digests import digest_with, versions_of
from commands.gate.evidence import call_slots, machine_slots
from commands.gate.examination import (
    Examination,
    Subject,
    examine,
    findings_of,
    read_arguments,
    subject_of,
    verdict_for,
    with_inspection,
)
from commands.gate.judge.judge import Judge, micros_since
from commands.gate.judge.keys import find_key
from commands.gate.scratch import OwnFiles
from commands.gate.shell import BUDGET, Protected, Surroundings
from commands.gate.shell.survey import DiskSurvey, TooSlow
from commands.gate.shells import Shells, keeps_state, recall_shells
from commands.gate.teaching.patterns import Offer, offer_for
from commands.gate.teaching.projects import Team, team_of
from commands.gate.teaching.team_rules import TeamRules, project_of
from commands.gate.tool_call import ToolCall
from commands.runtime import Runtime
from eventstore.events.gate import Screening
from projections.folds.judge import judge_health
from projections.folds.sessions import Session
from projections.queries.branches import covering, granted_branches
from projections.queries.teaching import lesson_with, lessons_for_rules
from projections.views.gate.denials import rule_reason
from projections.views.gate.judge import judge_reason
from projections.views.phrases import excerpt

MAX_REASONS = 3
QUICK_BUDGET = 20_000  # A few milliseconds of inspecting.


class Screener:
    def __init__(self, runtime: Runtime, protected: Protected) -> None:
        self._runtime = runtime
        self._digest = digest_with(runtime.home)
        self._surroundings = Surroundings.here(runtime.home.path, protected)
        self._judge = Judge()

    async def screen(self, call: ToolCall, session: Session) -> Call:
        began = time.perf_counter_ns()
        profile = self._runtime.tool_profiles(session).of(call.tool)
        subject = subject_of(profile, call.arguments, call.cwd)
        screened = (
            await self._inspected(call, session, profile, subject)
            if subject
            else self._uninspected(call, profile)
        )
        return screened._replace(screening=replace(screened.screening, micros=micros_since(began)))

    def unscreened(self, call: ToolCall, session: Session) -> Call:
        """A call that is only to be recorded, since the bridge has decided it already."""
        profile = self._runtime.tool_profiles(session).of(call.tool)
        late = self._uninspected(call, profile)
        # Nothing traced the call, so whatever state it left in a shell is unknown.
        lasting = keeps_state(profile, call.keeps_state, session.preset)
        return late._replace(screening=replace(late.screening, changes_shell=lasting))

    async def foresee(self, subject: Subject, folder: str) -> tuple[Examination, Offer | None]:
        """Examine a command that a session in `folder` may run later, when any path may hold something."""
        here = replace(self._surroundings, folder=folder, survey=DiskSurvey(lenient=False))
        project = project_of(subject.directory, here)
        team = await team_of(self._runtime, project)
        examination = await asyncio.to_thread(examine, subject, here, self._runtime.settings, team=team.rules)
        return examination, offer_for(examination, project, self._digest)

    def _uninspected(self, call: ToolCall, profile: ToolProfile | None) -> Call:
        screening = read_arguments(call.tool, profile, call.arguments, self._runtime.settings)
        return _command(
            call, replace(screening, fingerprint=self._digest(call.tool, call.arguments, call.cwd)), {}
        )

    async def _inspected(
        self, call: ToolCall, session: Session, profile: ToolProfile | None, subject: Subject
    ) -> Call:
        runtime, settings = self._runtime, self._runtime.settings
        lasting = keeps_state(profile, call.keeps_state, session.preset)
        shells = recall_shells(runtime.log, session.id) if lasting else None
        own = OwnFiles(runtime.state.scratch.get(session.root), partial(self._digest, session.root))
        here = replace(
            self._surroundings, folder=call.cwd, protected=self._surroundings.protected | call.protected
        )
        project = project_of(subject.directory, here) if subject.text else ""
        team = await team_of(runtime, project) if project else Team()
        examination = await _examine(subject, here, own, settings, shells, team.rules)
        # In a shell that keeps its state, the same words may do something else later.
        context = [msgspec.to_builtins(shells.state_of(subject.shell))] if shells else []
        offer = (
            offer_for(examination, project, self._digest, context)
            if examination.inspection.findings
            else None
        )
        inspection, judgement, degraded = examination.inspection, None, False
        if settings.judge.enabled and (inspection.findings or examination.needs_judge):
            key = find_key(runtime.home, settings.judge, call.credential)
            circuit = judge_health(runtime.state, runtime.node).circuit(runtime.now())
            degraded = key is None or circuit == "paused"
            if examination.needs_judge or self._hides_more(examination, offer, session):
                judgement = await self._judge.consult(examination, settings.judge, key, circuit)

        arguments = call.arguments
        if profile and isinstance(arguments, dict):
            arguments = {name: value for name, value in arguments.items() if name not in profile.incidental}
        findings = findings_of(inspection, judgement, degraded, settings.judge)
        if findings and not inspection.findings:  # Only the judge objects.
            offer = offer_for(examination, project, self._digest, context)
        makes = own.made_by(inspection)
        screening = replace(
            with_inspection(read_arguments(call.tool, profile, call.arguments, settings), inspection),
            fingerprint=self._digest(
                call.tool, arguments, subject.directory, versions_of(inspection.files), *context
            ),
            findings=findings,
            changes_shell=examination.shells is not None,
            likeness=self._digest(call.tool, _gist(subject.text or " ".join(subject.paths)))
            if findings
            else None,
            judgement=judgement,
            degraded=degraded,
            makes=makes,
            fills=own.filled_by(inspection, makes),
            patterns=offer.patterns if offer and findings else None,
            team_rules=team.used,
        )
        if inspection.pushes and (globs := granted_branches(runtime.state, session.authority)):
            pushes = covering(inspection.pushes, globs)
            screening = replace(screening, pushes=pushes, only_pushes=inspection.only_pushes)
        text = machine_slots(here, inspection, shells)
        if examination.shells:
            text["shells"] = examination.shells.encoded()
        if offer and findings:
            text |= offer.text
        if judgement and any(each.layer == "judge" for each in findings):
            text["reason"] = judge_reason(judgement, verdict_for(judgement.probability, settings.judge))
        elif findings:
            text["reason"] = " ".join(
                rule_reason(each.rule, each.reason, each.safer, each.call, each.script)
                for each in inspection.findings[:MAX_REASONS]
            )
        return _command(call, screening, text)

    def _hides_more(self, examination: Examination, offer: Offer | None, session: Session) -> bool:
        """Whether the command's offences are always allowed, but it does more, which nobody has looked at."""
        state, inspection = self._runtime.state, examination.inspection
        if offer is None or not inspection.does_more:
            return False
        rules = [each.rule for each in inspection.findings]
        is_allowed = bool(lessons_for_rules(state, session.root, offer.patterns, rules))
        return is_allowed and not lesson_with(state, session.root, [offer.patterns.command])


async def _examine(
    subject: Subject,
    here: Surroundings,
    own: OwnFiles,
    settings: Settings,
    shells: Shells | None,
    team: TeamRules | None,
) -> Examination:
    """Only a command that is large, or needs git, goes to a thread. For others, the hop would take longer."""
    with suppress(TooSlow):
        quick = examine(
            subject, replace(here, survey=own.survey(quick=True)), settings, QUICK_BUDGET, shells, team
        )
        if all(finding.rule != "too-large" for finding in quick.inspection.findings):
            return quick
    thorough = replace(here, survey=own.survey())
    return await asyncio.to_thread(examine, subject, thorough, settings, BUDGET, shells, team)


def _command(call: ToolCall, screening: Screening, text: dict[str, str]) -> Call:
    tool, slots = excerpt(call.tool, 256), call_slots(call.arguments, call.cwd) | text
    return Call(call.session, call.call_id, tool, screening, slots, call.can_ask, call.policy_asks)


def _gist(command: str) -> str:
    words = re.sub(r"\d+", "0", command[:4000]).split()
    return " ".join(words[1:] if words[:1] in (["sudo"], ["env"], ["command"], ["nohup"]) else words)
