"""The recheck: every recorded gate call and wake is decided again, in the state that came just before it.

The state is folded from the recorded outcomes and not the new ones, so one difference never causes the next.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from importlib.metadata import version
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from commands.config.recording import Recorded, recorded_settings
from commands.config.settings import Settings
from commands.decide.gate import Call, rule_on
from commands.decide.wakes import admission
from commands.gate.evidence import MissingInput, screen_again, with_kind
from commands.gate.shell import rules_digest
from commands.tool_profiles import ToolProfiles, ToolTable
from eventstore.events.gate import HOST_RULES, GateDecided
from eventstore.events.wakes import WakeAdmitted, WakeRefused
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.language import _
from projections.moments import in_family
from projections.queries.schedules import to_datetime
from projections.queries.wakes import refusal
from projections.views.phrases import call_summary

# Why a decision cannot be checked, so that a difference in it is no fault.
Doubt = Literal[MissingInput, "settings_erased", "settings_masked", "rules_changed"]
Decided = GateDecided | WakeAdmitted | WakeRefused | None


class Difference(Struct):
    position: int
    time: datetime
    session: str | None
    subject: str
    was: str
    would_be: str
    doubt: Doubt | None


class _Rechecked(NamedTuple):
    decided: Decided
    differs: bool
    doubt: Doubt | None = None


class Recheck:
    """Decides recorded calls and wakes again, and counts the differences.

    With a `policy`, they are decided under that configuration, and only a changed outcome is a difference.
    Without one, every recorded detail must match.
    """

    def __init__(
        self,
        log: Log,
        tools_by_host: Mapping[str, ToolTable],
        policy: Settings | None = None,
        session: str | None = None,
    ) -> None:
        self._log, self._policy, self._session = log, policy, session
        self._tools_by_host = tools_by_host
        self._recorded: dict[int, Recorded] = {}  # By the position of the `policy.loaded`.
        self._release = (version("wakeledger"), rules_digest())
        self.calls = self.wakes = self.differing = 0
        self.apart: Counter[Doubt] = Counter()

    def differences(self, state: State, records: Iterable[Record]) -> Iterator[Difference]:
        """Yield the differences. `records` must follow on from `state`, and are folded into it."""
        for _first, each in groupby(records, lambda record: record.batch):
            batch = list(each)
            # A call was decided before any event of its batch, and a wake after the batch's earlier events.
            for record in batch:
                if isinstance(record.event, GateDecided) and self._wanted(state, record):
                    if record.event.rule in HOST_RULES:
                        continue  # The host asked, and the gate decided nothing.
                    self.calls += 1
                    yield from self._counted(record, self._call_again(state, record, record.event))
            for record in batch:
                if isinstance(record.event, WakeAdmitted | WakeRefused) and self._wanted(state, record):
                    self.wakes += 1
                    yield from self._counted(record, self._wake_again(state, record, record.event))
                evolve(state, record)

    def _wanted(self, state: State, record: Record) -> bool:
        return self._session is None or in_family(state, record, self._session)

    def _call_again(self, state: State, record: Record, was: GateDecided) -> _Rechecked:
        if was.called_at is not None:  # The bridge decided during an outage, and kept no inputs.
            return _Rechecked(was, False, "unread")
        text = self._log.text(record.position)
        if team := was.screening.team_rules:
            text = {**text, "team_rules": self._log.text(team.seen).get("rules")}

        node = state.nodes[record.node]
        if node.loaded not in self._recorded:
            self._recorded[node.loaded] = recorded_settings(self._log, node.loaded)
        then, loss = self._recorded[node.loaded]

        tools = self._tools_by_host[state.session_of(record).host_kind]
        if was.screening.kind is None:
            was = with_kind(was, ToolProfiles(tools, then.tools).of(was.tool))

        def ruling(state: State, settings: Settings) -> tuple[GateDecided, MissingInput | None]:
            screening, missing = screen_again(
                was, text, settings, ToolProfiles(tools, settings.tools).of(was.tool)
            )
            call = Call(
                record.session or "", was.call_id, was.tool, screening, {}, was.can_ask, was.policy_asks
            )
            return rule_on(state, call, record.time), missing

        now, missing = ruling(self._under_policy(state), self._policy or then)
        differs = self._differs(was, now)
        if differs and now.screening == was.screening and missing != "unjudged":
            # The screening matches, so missing inputs and new shell rules are no excuse.
            return _Rechecked(now, True, self._other_release(state, record, ruling(state, then)[0] != was))
        if loss and self._policy is None and (now.screening != was.screening or missing == "unjudged"):
            return _Rechecked(now, differs, "settings_erased" if loss == "erased" else "settings_masked")
        # The digest covers the rules' tables. The code that reads commands changes with the version.
        rules_changed = (node.product_version, node.rules_digest) != self._release
        if (
            rules_changed
            and not loss
            and (differs or missing == "unjudged")
            and ruling(state, then)[0].screening != was.screening
        ):
            return _Rechecked(now, differs, "rules_changed")
        return _Rechecked(now, differs, missing)

    def _wake_again(self, state: State, record: Record, was: WakeAdmitted | WakeRefused) -> _Rechecked:
        def decided(state: State) -> Decided:
            if isinstance(was, WakeRefused):
                return refusal(state, state.triggers[was.trigger], record.time)
            first = state.triggers[was.activity[0].trigger]
            return admission(state, record.session or "", record.time) or refusal(state, first, record.time)

        now = decided(self._under_policy(state))
        differs = self._differs(was, now)
        return _Rechecked(now, differs, self._other_release(state, record, differs and decided(state) != was))

    def _other_release(self, state: State, record: Record, differs_as_recorded: bool) -> Doubt | None:
        """A decision that differs under its own settings is no fault if another release made it."""
        other = state.nodes[record.node].product_version != self._release[0]
        return "rules_changed" if other and differs_as_recorded else None

    def _under_policy(self, state: State) -> State:
        if self._policy is None:
            return state
        return replace(
            state, nodes={id: replace(node, policy=self._policy) for id, node in state.nodes.items()}
        )

    def _differs(self, was: Decided, now: Decided) -> bool:
        return was != now if self._policy is None else _outcome(was) != _outcome(now)

    def _counted(self, record: Record, again: _Rechecked) -> Iterator[Difference]:
        if again.doubt:
            self.apart[again.doubt] += 1
        elif again.differs:
            self.differing += 1
        if again.differs and isinstance(was := record.event, GateDecided | WakeAdmitted | WakeRefused):
            before, after = _phrase(was), _phrase(again.decided)
            yield Difference(
                record.position,
                to_datetime(record.time),
                record.session,
                self._subject(record.position, was),
                before,
                _("{same}, with other details").format(same=after) if after == before else after,
                again.doubt,
            )

    def _subject(self, position: int, was: GateDecided | WakeAdmitted | WakeRefused) -> str:
        if isinstance(was, GateDecided):
            return call_summary(was.tool, self._log.text(position).get("arguments"))
        triggers = [was.trigger] if isinstance(was, WakeRefused) else [each.trigger for each in was.activity]
        return _("A wake for {triggers}").format(triggers=", ".join(triggers))


def _outcome(decided: Decided) -> object:
    """Reduce a decision to its outcome, leaving out which rule made it."""
    match decided:
        case GateDecided():
            return decided.outcome, decided.outcome == "deny" and decided.approval is None
        case WakeRefused():
            return decided.reasons
    return decided


def _phrase(decided: Decided) -> str:
    match decided:
        case GateDecided():
            wording = {
                "allow": _("allowed ({rule})"),
                "ask": _("put to the user ({rule})"),
                "deny": _("denied ({rule})") if decided.approval else _("denied for good ({rule})"),
            }[decided.outcome]
            return wording.format(rule=decided.approval if decided.layer == "pass" else decided.rule)
        case WakeAdmitted():
            return _("admitted on {grants}").format(grants=", ".join(decided.grants))
        case WakeRefused():
            return _("refused ({reasons})").format(reasons=", ".join(decided.reasons))
    return _("not refused")
