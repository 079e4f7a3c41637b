"""Putting DSH's past sessions before the gate, in a log of their own."""

import secrets
from collections.abc import Iterable

from msgspec.structs import replace

from commands.arguments import checked
from commands.config.recording import to_record
from commands.config.settings import Settings
from commands.decide import gate, upkeep
from commands.decide.authority import Message
from commands.decide.base import Rejected
from commands.decide.nodes import LoadPolicy, load_policy
from commands.decide.observing import Observed, observe
from commands.decide.outcomes import report
from commands.decide.sessions import Open, Resume, open_session, resume_session
from commands.gate.evidence import call_slots, machine_slots
from commands.gate.examination import examine, findings_of, read_arguments, subject_of, with_inspection
from commands.gate.shell import Surroundings, rules_digest
from commands.hosts.backfill import Backfill
from commands.hosts.dsh.past import Happening, PastCall
from commands.hosts.dsh.tools import TOOLS
from commands.outcomes.feature import Report, reported
from commands.outcomes.price_list import listed_rates
from commands.outcomes.recording import prepared, rates_needed
from commands.tool_profiles import ToolProfiles
from eventstore.events.base import HOUR
from eventstore.events.sessions import SessionOpened, SessionParked
from eventstore.writer import Writer
from projections.folds.turns import REPORT_TOOL
from projections.views.gate.denials import rule_reason
from projections.views.phrases import excerpt
from projections.views.replay.story_lines import IMPORTED


class Importer:
    """Records past sessions and rules on their calls. No grant can come of that."""

    def __init__(self, writer: Writer, settings: Settings, key: str, surroundings: Surroundings) -> None:
        self.sessions: set[str] = set()  # The sessions to which something was added.
        self.orphans: set[str] = set()  # Subagents that were left out, since their parents are unknown.
        self._backfill = Backfill(writer, IMPORTED)
        self._settings, self._surroundings, self._key = settings, surroundings, key.encode()
        self._load = LoadPolicy(IMPORTED, *to_record(settings, rules_digest(), key))
        self._tidied = 0

    def take_in(self, happenings: Iterable[Happening]) -> None:
        backfill = self._backfill
        for happening in happenings:
            header, seq, time, what = happening
            key = f"import:{header.id}:{header.created_at}:{seq}"
            if backfill.knows(key):
                continue
            if time >= self._tidied + HOUR:
                self._tidied = time
                backfill.decide(upkeep.tick, IMPORTED, time)
            if not self._open(happening):
                self.orphans.add(header.id)
            elif isinstance(what, PastCall):
                call = screened(header.id, what, self._settings, self._surroundings)
                attended = backfill.state.sessions[header.id].authority.kind == "human"
                backfill.decide(gate.gate, call._replace(can_ask=attended), time, key)
                if what.tool == REPORT_TOOL:
                    self._claim(header.id, what, time)
            else:
                if isinstance(what.what, Message) and what.what.kind == "agent":
                    self._recall(what.what.source, time)
                backfill.decide(observe, [self._prepared(what._replace(time=time))], time, key)
        backfill.commit()

    def _claim(self, session: str, call: PastCall, time: int) -> None:
        try:
            request = checked(call.arguments, Report)
        except Rejected:  # The tool refused these arguments then, too.
            return
        ruling = self._backfill.state.outcomes.calls[session][excerpt(call.id, 256)].position
        self._backfill.decide(report, reported(request, session, ruling, self._settings), time)

    def _prepared(self, observed: Observed) -> Observed:
        wanted = rates_needed(observed, self._settings)
        return prepared(observed, self._settings, listed_rates(wanted) if wanted else [], self._key)

    def _open(self, happening: Happening) -> bool:
        header, seq, time, _what = happening
        if header.parent and not self._recall(header.parent, time):
            return False
        if not self.sessions:
            self._backfill.decide(load_policy, self._load, time)
        self.sessions.add(header.id)
        self._recall(header.id, time)
        opened = SessionOpened(IMPORTED, header.created_at, seq, header.parent, header.agent_preset)
        self._backfill.decide(open_session, Open(IMPORTED, header.id, opened, header.cwd), time)
        return True

    def _recall(self, session: str | None, now: int) -> bool:
        """Whether the session is known. If it was parked, it is live again."""
        backfill = self._backfill
        if session and session not in backfill.state.sessions:
            backfill.commit()
            for record in backfill.writer.read(session=session, limit=1, newest_first=True):
                if isinstance(parked := record.event, SessionParked):
                    self._recall(parked.dormant.parent, now)
                    backfill.decide(resume_session, Resume(session, parked.dormant), now)
        return session in backfill.state.sessions


def screened(session: str, call: PastCall, settings: Settings, surroundings: Surroundings) -> gate.Call:
    """Screen a past call by the offline rules alone."""
    text = call_slots(call.arguments, call.cwd)
    profile = ToolProfiles(TOOLS, settings.tools).of(call.tool)
    screening = read_arguments(call.tool, profile, call.arguments, settings)
    # No pass will ever be issued here, so a fingerprint has only to be unlike the others.
    screening = replace(screening, fingerprint=secrets.token_hex(16))
    if subject := subject_of(profile, call.arguments, call.cwd):
        found = examine(subject, surroundings, settings).inspection
        findings = findings_of(found, None, False, settings.judge)
        screening = replace(with_inspection(screening, found), findings=findings)
        text |= machine_slots(surroundings, found)
        for each in found.findings[:1]:
            text["reason"] = rule_reason(each.rule, each.reason, each.safer, each.call, each.script)
    names = (excerpt(call.id, 256), excerpt(call.tool, 256))
    return gate.Call(session, *names, screening, text, policy_asks=call.policy_asks)
