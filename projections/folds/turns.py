"""The facts of each session's latest turns. Words are not among them, only the positions that hold words."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from eventstore.events.base import Event
from eventstore.events.gate import HOST_RULES, ApprovalAnswered, GateDecided
from eventstore.events.grants import GrantBound, GrantProposed, GrantRevoked
from eventstore.events.outcomes import CallEnded, Claim, JobEnded, TurnReported, TurnsSeen
from eventstore.events.sessions import (
    MessageSeen,
    ModelReplied,
    Rejection,
    Sender,
    SessionGone,
    SessionParked,
    Taint,
    TurnEnded,
    TurnExposed,
    TurnRejected,
    TurnStarted,
)
from eventstore.events.wakes import NoticeAcknowledged, NoticeDelivered
from eventstore.records import Record
from projections.folds.bounds import MAX_RECENT_TURNS, MAX_UNSEEN_PER_SESSION, MAX_WAITS_PER_TURN
from projections.folds.outcomes import let_through, shows_all_seen
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

REPORT_TOOL = "report"


class Failure(Struct, frozen=True):
    """A call or a job that did not succeed."""

    what: Literal["command", "job", "call", "denied"]
    position: int  # Of the event that says so.
    call: int | None  # The position of the ruling on the call.
    exit_code: int | None = None


class TurnFacts(Struct, omit_defaults=True):
    position: int  # Of its `turn.started`.
    number: int
    started_at: int
    subagent: bool = False
    ended: int | None = None  # The position at which it was over.
    ended_at: int | None = None
    outcome: str | None = None
    rejection: Rejection | None = None
    halted: Rejection | None = None  # Why we had it cancelled.
    limit: str | None = None  # The name of the limit that stopped it.
    unattended: bool = False  # Some of it was, at least.
    seen: bool = False
    # How it began.
    opener: Sender | Literal["notice"] | None = None
    opened: int | None = None  # The position of the message or the notice.
    origin: int = 0  # Of its authority.
    notice: str | None = None
    purposes: tuple[int, ...] = ()  # The positions of the words of the triggers that woke it.
    taint: Taint = "clean"
    # What it did.
    calls: int = 0
    open_calls: int = 0  # Allowed calls whose end was not reported.
    failures: int = 0
    denials: int = 0
    stopped: tuple[int, ...] = ()  # The positions of the first calls denied to it or to its subagents.
    changed: bool = False  # It is known to have changed a file, or sent something out.
    failed_command: Failure | None = None  # Set while the latest command or job to end is one that failed.
    failed_call: Failure | None = None  # The same for any other call that does more than look.
    waits_for: tuple[str, ...] = ()  # The approvals and proposals that it left to a human.
    answered: int = 0  # How many of those a human has settled since it ended.
    unanswered_question: bool = False
    subagents: int = 0  # Turns of subagents that it set to work.
    failed_subagents: int = 0
    failing_subagents: int = 0  # Those that ran to their end, but whose last command failed.
    checkpoints: tuple[int, ...] = ()  # The positions of the events about its checkpoints.
    # What it said.
    reply: int | None = None
    claim: Claim | None = None
    claimed: int | None = None
    noted: bool = False  # A note for the human came with the claim.
    # What it cost, with its subagents.
    requests: int = 0
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0

    @property
    def news(self) -> bool:
        """Whether the turn is over, and a human has yet to see how it went."""
        return self.ended is not None and self.unattended and not (self.seen or self.subagent)

    @property
    def smooth(self) -> bool:
        """Whether the turn ran to its end with nothing to remark on."""
        trouble = (
            self.failures
            or self.denials
            or self.stopped
            or self.failed_command
            or self.waits_for
            or self.rejection
            or self.limit
        )
        eventful = trouble or self.changed or self.subagents or self.claim in ("failed", "needs_you")
        return self.outcome == "completed" and not eventful


class Turns(Struct, omit_defaults=True):
    """One session's unseen turns and its latest few, oldest first."""

    kept: list[TurnFacts] = []
    dropped: int = 0  # Unseen turns for which there was no room.
    failed_job: Failure | None = None  # A job whose report may open the next turn.


def latest_turn(state: State, session: str | None) -> TurnFacts | None:
    """The session's running turn, or else its last."""
    turns = state.turns.get(session or "")
    return turns.kept[-1] if turns and turns.kept else None


def _running(state: State, record: Record) -> TurnFacts | None:
    turns = state.turns.get(record.session or "")  # Most events of a replay come here, so it calls nothing.
    return turns.kept[-1] if turns and turns.kept and turns.kept[-1].ended is None else None


def _with_root(state: State, record: Record) -> list[TurnFacts]:
    """The running turn. For a subagent's, also the root session's turn that set it to work."""
    if (turn := _running(state, record)) is None:
        return []
    if not turn.subagent or (session := state.session_of(record)).root not in state.turns:
        return [turn]
    earlier = [each for each in state.turns[session.root].kept if each.position < turn.position]
    return [turn, *([each for each in earlier if each.origin == turn.origin] or earlier)[-1:]]


def _close(turn: TurnFacts, record: Record, outcome: str) -> None:
    turn.ended, turn.ended_at, turn.outcome = record.position, record.time, outcome


def _least_telling(turns: list[TurnFacts]) -> int:
    """The index of the turn to drop: a seen one before news, a smooth one before others, and the oldest."""
    among = [index for index, turn in enumerate(turns) if not turn.news] or range(len(turns))
    return next((index for index in among if turns[index].smooth), among[0])


@on(TurnStarted)
def _started(state: State, record: Record, event: TurnStarted) -> None:
    if unfinished := _running(state, record):
        _close(unfinished, record, "interrupted")
    turns = state.turns.setdefault(record.session or "", Turns())
    if subagent := bool(state.session_of(record).parent):
        turns.kept = []
    recent = len(turns.kept) - MAX_RECENT_TURNS
    turns.kept = [turn for index, turn in enumerate(turns.kept) if turn.news or index >= recent]
    if len(turns.kept) >= MAX_UNSEEN_PER_SESSION:
        turns.dropped += turns.kept.pop(_least_telling(turns.kept[:-1])).news
    turns.kept.append(TurnFacts(record.position, event.turn, record.time, subagent))


@on(MessageSeen, NoticeDelivered)
def _opened(state: State, record: Record, event: MessageSeen | NoticeDelivered) -> None:
    if event.authority is None or (turn := _running(state, record)) is None:
        return
    if turn.opener and isinstance(event, MessageSeen) and not event.becomes_default:
        return
    first = turn.opener is None
    turn.opened, turn.origin, turn.taint = record.position, event.authority.origin, event.authority.taint
    if state.session_of(record).born_led:
        turn.taint = "led"
    turn.opener = event.sender if isinstance(event, MessageSeen) else "notice"
    turn.unattended = turn.opener not in ("human", "guest", "parent")
    if isinstance(event, NoticeDelivered) and (notice := state.notices.get(event.notice)):
        turn.notice, turn.purposes = notice.id, tuple(part.armed.words for part in notice.parts)
    turns = state.turns[record.session or ""]
    if turn.opener == "job":
        turn.failed_command = turns.failed_job
    turns.failed_job = None
    for root in _with_root(state, record)[1:] if first else ():
        root.subagents += 1


@on(TurnExposed)
def _exposed(state: State, record: Record, event: TurnExposed) -> None:
    if (turn := _running(state, record)) and turn.taint == "clean":
        turn.taint = "exposed"


@on(ModelReplied)
def _replied(state: State, record: Record, event: ModelReplied) -> None:
    turns = _with_root(state, record)
    for turn in turns:
        turn.requests += 1
        turn.tokens += event.tokens
        turn.usd += event.usd or 0
        turn.unpriced += event.usd is None
    if turns:
        turns[0].unattended |= bool(event.unattended)
        if event.spoke:
            turns[0].reply = record.position


@on(GateDecided)
def _called(state: State, record: Record, event: GateDecided) -> None:
    if event.tool == REPORT_TOOL or not (turns := _with_root(state, record)):
        return
    runs = let_through(record, event)
    if not runs and (event.layer, event.rule) == ("authority", "paused"):
        turns[0].rejection = "paused"  # On a host that reports no steps, this is all that a pause leaves.
    if event.rule not in HOST_RULES:  # A question of the host's is about a call that is counted already.
        turns[0].calls += 1
        turns[0].open_calls += runs and event.called_at is None
    elif not runs:
        turns[0].open_calls = max(0, turns[0].open_calls - 1)
    for turn in turns:
        if runs:
            turn.changed |= event.screening.outward or event.screening.kind == "write"
            continue
        if event.outcome == "deny":
            turn.stopped = (*turn.stopped, record.position)[:MAX_WAITS_PER_TURN]
        if event.approval:
            _wait(turn, event.approval)


@on(GrantProposed)
def _proposed(state: State, record: Record, event: GrantProposed) -> None:
    if turn := _running(state, record):
        _wait(turn, event.grant)


def _wait(turn: TurnFacts, id: str) -> None:
    if id not in turn.waits_for:
        turn.waits_for = (*turn.waits_for, id)[-MAX_WAITS_PER_TURN:]


@on(ApprovalAnswered, GrantBound, GrantRevoked)
def _settled(state: State, record: Record, event: ApprovalAnswered | GrantBound | GrantRevoked) -> None:
    if isinstance(event, ApprovalAnswered) and event.answer == "unanswered":
        return
    id = event.approval if isinstance(event, ApprovalAnswered) else event.grant
    for turn in (turn for turns in state.turns.values() for turn in turns.kept if id in turn.waits_for):
        if turn.ended is None:
            turn.waits_for = tuple(each for each in turn.waits_for if each != id)
        else:
            turn.answered += 1
            turn.seen |= turn.answered >= len(turn.waits_for)


@on(CallEnded)
def _call_ended(state: State, record: Record, event: CallEnded) -> None:
    if event.tool == REPORT_TOOL or (turn := _running(state, record)) is None:
        return
    turn.open_calls = max(0, turn.open_calls - (event.status != "denied"))
    failed, call = event.status != "ok", record.cause if event.tool else None
    turn.denials += event.status == "denied"
    turn.failures += failed and event.status != "denied"
    if event.kind == "ask":
        turn.unanswered_question = failed
    elif event.status == "denied":
        turn.failed_call = Failure("denied", record.position, call)
    elif event.kind in ("shell", "code") or event.status == "failed":
        earlier = turn.failed_command
        # A success makes up only for a command that began before it, not for one that it ran itself.
        if failed:
            turn.failed_command = Failure("command", record.position, call, event.exit_code)
        elif not (earlier and earlier.call and call and earlier.call > call):
            turn.failed_command = None
        turn.failed_call = None
    elif event.kind not in ("read", "harmless"):  # Looking for a file that is not there is no failure.
        turn.failed_call = Failure("call", record.position, call) if failed else None


@on(JobEnded)
def _job_ended(state: State, record: Record, event: JobEnded) -> None:
    if event.status not in ("ok", "failed") or (turns := state.turns.get(record.session or "")) is None:
        return
    failed = event.status == "failed"
    failure = Failure("job", record.position, record.cause, event.exit_code) if failed else None
    if turn := _running(state, record):
        turn.failed_command = failure
    # The job's report may open the next turn, even if the job ended during this one.
    turns.failed_job = failure or turns.failed_job


@on(TurnReported)
def _reported(state: State, record: Record, event: TurnReported) -> None:
    if turn := _running(state, record):
        turn.claim, turn.claimed, turn.noted = event.claim, record.position, event.noted


@on(TurnRejected)
def _rejected(state: State, record: Record, event: TurnRejected) -> None:
    if turn := _running(state, record):
        turn.rejection, turn.unattended = event.reason, True
        turn.seen = event.reason == "notice_withdrawn"  # Nothing was lost: its fires wait again.


@on(TurnEnded, SessionGone)
def _ended(state: State, record: Record, event: TurnEnded | SessionGone) -> None:
    if not (turns := _with_root(state, record)):
        return
    _close(turns[0], record, event.outcome if isinstance(event, TurnEnded) else "interrupted")
    if isinstance(event, TurnEnded) and turns[0].opener:
        turns[0].unattended |= bool(event.unattended)
        turns[0].halted = event.halted
    for root in turns[1:]:
        root.failed_subagents += turns[0].outcome == "error"
        root.failing_subagents += turns[0].outcome == "completed" and turns[0].failed_command is not None


@on(MessageSeen, TurnsSeen)
def _seen(state: State, record: Record, event: Event) -> None:
    if shows_all_seen(event) and (turns := state.turns.get(record.session or "")):
        turns.dropped = 0
        for turn in turns.kept:
            turn.seen |= turn.ended is not None


@on(NoticeAcknowledged)
def _notice_seen(state: State, record: Record, event: NoticeAcknowledged) -> None:
    if event.by == "human" and (turns := state.turns.get(record.session or "")):
        for turn in turns.kept:
            turn.seen |= turn.notice == event.notice


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    state.turns.pop(record.session or "", None)
