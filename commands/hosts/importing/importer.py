"""Putting a host's past sessions before the gate, in a log of their own."""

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
from commands.hosts.adapter import HostAdapter
from commands.hosts.backfill import Backfill
from commands.hosts.importing.past import Happening, PastCall
from commands.outcomes.feature import Report, reported
from commands.outcomes.price_list import listed_rates
from commands.outcomes.recording import prepared, rates_needed
from commands.tool_profiles import ToolProfiles, ToolTable
from eventstore.events.base import HOUR
from eventstore.events.sessions import SessionOpened, SessionParked
from eventstore.writer import Writer
from projections.folds.turns import REPORT_TOOL
from projections.views.gate.denials import rule_reason
from projections.views.phrases import excerpt
from projections.views.replay.story_lines import IMPORTED


class Importer:
    """Records past sessions and rules on their calls. No grant can come of that."""

    def __init__(
        self, writer: Writer, host: HostAdapter, settings: Settings, key: str, surroundings: Surroundings
    ) -> None:
        self.sessions: set[str] = set()  # The sessions to which something was added.
        self.orphans: set[str] = set()  # Subagents that were left out, since their parents are unknown.
        self._host = host
        self._backfill = Backfill(writer, IMPORTED)
        self._settings, self._surroundings, self._key = settings, surroundings, key.encode()
        self._load = LoadPolicy(IMPORTED, *to_record(settings, rules_digest(), key))
        self._tidied = 0

    def take_in(self, happenings: Iterable[Happening]) -> None:
        backfill = self._backfill
        for happening in happenings:
            session, key, time, what = happening.session.id, happening.key, happening.time, happening.what
            if backfill.knows(key):
                continue
            if time >= self._tidied + HOUR:
                self._tidied = time
                backfill.decide(upkeep.tick, IMPORTED, time)
            if not self._open(happening):
                self.orphans.add(session)
            elif isinstance(what, PastCall):
                call = screened(session, what, self._host.tools, self._settings, self._surroundings)
                attended = backfill.state.sessions[session].authority.kind == "human"
                asks = self._host.dialect is None or self._host.dialect.asks
                backfill.decide(gate.gate, call._replace(can_ask=attended and asks), time, key)
                if what.tool == REPORT_TOOL:
                    self._claim(session, what, time)
            else:
                if isinstance(what.what, Message):
                    what = what._replace(what=self._traced(what.what, session, time))
                backfill.decide(observe, [self._prepared(what._replace(time=time))], time, key)
        backfill.commit()

    def _traced(self, message: Message, session: str, time: int) -> Message:
        """Find the sender of a report. Claude Code words a subagent's and a job's alike."""
        if message.kind == "agent":
            self._recall(message.source, time)
        known_job = message.source in self._backfill.state.sessions[session].jobs
        if message.kind == "job" and self._host.dialect and not known_job:
            return message._replace(kind="agent" if self._recall(message.source, time) else "unverified")
        return message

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
        session, time = happening.session, happening.time
        if session.parent and not self._recall(session.parent, time):
            return False
        if not self.sessions:
            self._backfill.decide(load_policy, self._load, time)
        self.sessions.add(session.id)
        self._recall(session.id, time)
        opened = SessionOpened(
            IMPORTED, session.created, happening.seq, session.parent, session.preset, self._host.kind
        )
        self._backfill.decide(open_session, Open(IMPORTED, session.id, opened, session.cwd), time)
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


def screened(
    session: str, call: PastCall, tools: ToolTable, settings: Settings, surroundings: Surroundings
) -> gate.Call:
    """Screen a past call by the offline rules alone."""
    text = call_slots(call.arguments, call.cwd)
    profile = ToolProfiles(tools, settings.tools).of(call.tool)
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
