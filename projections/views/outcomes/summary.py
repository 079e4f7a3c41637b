"""One turn summed up: its state, its reply, the agent's claim and its cost.

`replay`, `status`, `why`, the report and `/v1` all show this shape. Fields are added, never removed.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.gate import GateDecided
from eventstore.events.outcomes import Claim
from eventstore.events.sessions import Taint, TurnEnded, TurnStarted
from eventstore.log import Log
from eventstore.records import Record
from projections.folding import fold
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.folds.turns import Failure, TurnFacts, latest_turn
from projections.language import _
from projections.queries.outcomes import TurnState, as_it_stands, state_of
from projections.queries.schedules import to_datetime
from projections.views.checkpoints.listing import Changes, changes_of_turn
from projections.views.gate.denials import reasons_for
from projections.views.names import call_at, trigger_name
from projections.views.outcomes.headline import headline
from projections.views.outcomes.money import cost_phrase, exact
from projections.views.phrases import call_summary, excerpt, quoted

# A call that is denied by one of these rules only shows that its turn was being stopped.
_HALTS = ("paused", "limit_reached", "grant_revoked")


class StoppedCall(Struct):
    position: int
    call: str  # A one-line summary of the call.
    reason: str
    approval: str | None  # None if no approval can lift the denial.


class FailedCall(Struct):
    position: int
    call: str  # A one-line summary of the call.
    denied: bool
    exit_code: int | None
    output: str | None  # The end of its output, if that was recorded.


class TurnSummary(Struct, kw_only=True):
    position: int  # Of its `turn.started`.
    opened: int  # The position to ask `why` about: the message or notice that opened it, if any did.
    session: str
    turn: int
    start: datetime
    end: datetime | None
    unattended: bool
    subagent: bool
    about: str  # What opened the turn.
    notice: str | None
    state: TurnState
    headline: str  # The state in words, with the facts behind it and the claim.
    reply: str | None  # None if there was none, or replies are not recorded.
    taint: Taint  # Unless `clean`, the reply, the note and the output may repeat untrusted text.
    claim: Claim | None
    note: str | None  # What the agent wrote with its claim.
    failure: FailedCall | None  # The call or job that makes it `failed`.
    error: str | None  # The host's description of a failure of the model's provider.
    calls: int
    tokens: int  # Tokens and money include those of its subagents.
    usd: float | None  # None if the price of any request is unknown.
    usd_known: float
    cost: str
    quiet: bool  # It ran to its end, and nothing failed, waits or is known to have changed.
    changes: list[Changes] = []  # To files and git refs, with its subagents'. One for each project.
    stopped: list[StoppedCall] = []  # The first calls that the gate denied to it or to its subagents.
    answered: bool = False  # It left approvals or proposals to a human, who has settled them all since.
    ended: int | None = None  # The position at which it was over.


class LostJob(Struct):
    position: int
    session: str
    job: str
    call: str
    started: datetime


def summarise(log: Log, session: str, turn: TurnFacts, until: int | None = None) -> TurnSummary:
    """Sum up a turn. Its changes and their undos come later, and are read up to `until` or the log's end."""
    changes = changes_of_turn(log, turn.checkpoints, until)
    failure = turn.failed_command or turn.failed_call
    wanted = [turn.opened, turn.reply, turn.claimed, turn.ended, failure and failure.position]
    texts = log.texts({position for position in wanted if position})

    def words(position: int | None, slot: str) -> str | None:
        text = texts[position] if position else {}
        return (text[slot] or excerpt(None)) if slot in text else None

    purposes = [trigger_name(log, each) for each in turn.purposes]
    return TurnSummary(
        position=turn.position,
        opened=turn.opened or turn.position,
        session=session,
        turn=turn.number,
        start=to_datetime(turn.started_at),
        end=None if turn.ended_at is None else to_datetime(turn.ended_at),
        unattended=turn.unattended,
        subagent=turn.subagent,
        about=", ".join(quoted(each, 60) for each in purposes if each)
        or _opener(turn, words(turn.opened, "text")),
        notice=turn.notice,
        state=state_of(turn),
        headline=headline(turn),
        reply=words(turn.ended, "reply") or words(turn.reply, "reply"),
        taint=turn.taint,
        claim=turn.claim,
        note=words(turn.claimed, "note"),
        failure=_failed_call(log, failure, words(failure.position, "output")) if failure else None,
        error=words(turn.ended, "error"),
        calls=turn.calls,
        tokens=turn.tokens,
        usd=exact(turn),
        usd_known=round(turn.usd, 10),
        cost=cost_phrase(turn.usd, turn.unpriced),
        quiet=turn.smooth and not changes,
        changes=changes,
        stopped=list(_stopped_calls(log, turn.stopped)),
        answered=0 < len(turn.waits_for) <= turn.answered,
        ended=turn.ended,
    )


def merged(turns: Sequence[TurnSummary]) -> TurnSummary:
    """The last of several turns, with the calls and the cost of them all."""
    known = round(sum(turn.usd_known for turn in turns), 10)
    unpriced = sum(turn.usd is None for turn in turns)
    return replace(
        turns[-1],
        calls=sum(turn.calls for turn in turns),
        tokens=sum(turn.tokens for turn in turns),
        usd=None if unpriced else known,
        usd_known=known,
        cost=cost_phrase(known, unpriced),
    )


def unseen_turns(log: Log, state: State, session: str) -> list[TurnSummary]:
    """The session's unattended turns that have ended since a human last looked, oldest first."""
    kept = state.turns[session].kept if session in state.turns else []
    return [summarise(log, session, turn, state.position) for turn in kept if turn.news]


def lost_jobs(log: Log, state: State, session: str) -> Iterator[LostJob]:
    """The session's lost jobs that no human has seen."""
    for job in state.outcomes.lost.get(session, ()):
        if not job.seen:
            yield LostJob(job.lost, session, job.id, call_at(log, job.call), to_datetime(job.started_at))


def turn_around(log: Log, record: Record, until: int) -> TurnSummary | None:
    """The turn in which `record` happened, as it ended or as it stands at position `until`."""
    if record.session is None:
        return None
    edges = log.read(
        record.position - 1, until, session=record.session, types=[TurnStarted.type, TurnEnded.type]
    )
    edge = next((each for each in edges if each.position > record.position or _is_end(each)), None)
    state = fold(log, until if edge is None else edge.position - 1)
    turn = latest_turn(state, record.session)
    if edge:  # The next turn's start closes one whose host died.
        evolve(state, edge)
    if turn is None or not turn.position <= record.position <= (turn.ended or until):
        return None
    return summarise(log, record.session, as_it_stands(state, record.session, turn), until)


def _stopped_calls(log: Log, positions: Sequence[int]) -> Iterator[StoppedCall]:
    for record in filter(None, map(log.get, positions)):
        if isinstance(ruling := record.event, GateDecided) and ruling.rule not in _HALTS:
            text = log.text(record.position)
            call = call_summary(ruling.tool, text.get("arguments"))
            yield StoppedCall(record.position, call, reasons_for(ruling, text.get("reason")), ruling.approval)


def _is_end(record: Record) -> bool:
    return isinstance(record.event, TurnEnded)


def _failed_call(log: Log, failure: Failure, output: str | None) -> FailedCall:
    return FailedCall(
        failure.position, call_at(log, failure.call), failure.what == "denied", failure.exit_code, output
    )


def _opener(turn: TurnFacts, text: str | None) -> str:
    if turn.opener in ("human", "guest", "parent", "unverified", "scheduler"):
        return quoted(text, 60)
    wording: dict[str | None, str] = {
        "notice": _("a wake") if turn.purposes else _("work that went on"),
        "job": _("a job's report"),
        "agent": _("a subagent's report"),
        "loop": _("a round of a /loop"),
        "goal": _("a round of a goal"),
    }
    return wording.get(turn.opener, _("a turn that the host opened"))
