"""What each piece of unattended work has used of its allowance, and which work has been stopped."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from eventstore.events.base import DAY, HOUR, SECOND, Event
from eventstore.events.gate import GateDecided
from eventstore.events.limits import (
    LastStepGiven,
    LimitReached,
    ReportHeld,
    WorkContinued,
    WorkResumed,
)
from eventstore.events.outcomes import CallEnded, TurnsSeen
from eventstore.events.sessions import (
    Authority,
    MessageSeen,
    ModelReplied,
    SessionGone,
    SessionOpened,
    SessionParked,
    TurnEnded,
    TurnStarted,
)
from eventstore.events.wakes import NoticeDelivered
from eventstore.records import Record
from projections.folds.attendance import unattended_from
from projections.folds.bounds import MAX_HELD_REPORTS, MAX_RECENT_CALLS, MAX_WORK_PER_SESSION
from projections.folds.notices import Notice
from projections.folds.registry import on
from projections.folds.sessions import Session, exposed
from projections.folds.turns import latest_turn

if TYPE_CHECKING:
    from projections.folds.state import State

LIMIT_RULE = "limit_reached"  # The gate's rule for every call of stopped work.
_WAITING = 5 * SECOND  # A call that succeeds after this long was waiting for something, as `sleep` does.


class Streak(Struct):
    """One agent's latest calls. A streak is named by the position at which it began."""

    recent: list[str] = []  # Each distinct call with its result.
    repeats: int = 0  # Counted from the last call that was new.
    repeats_from: int = 0
    denials: int = 0
    denials_from: int = 0


class Stop(Struct):
    position: int
    time: int
    reached: LimitReached
    last_step_used: bool = False
    seen: bool = False


class Work(Struct):
    """All that runs on one authority. Only what it does while unattended is counted."""

    session: str  # The root.
    authority: Authority
    steps: int = 0
    usd: float = 0.0
    micros: int = 0  # How long any of its agents was in a turn, up to `timed_until`.
    timed_until: int = 0
    subagents_asked: int = 0  # Calls that start one. They are counted before the subagent exists.
    subagents_opened: int = 0  # This includes those that a script started, with no call of their own.
    streaks: dict[str, Streak] = {}  # By session.
    stop: Stop | None = None
    continued: int | None = None  # The position of a `work.continued` that the agent has not heard of.
    held: list[int] = []  # The positions of its `report.held` events.
    notice: str | None = None  # The latest notice that resumes it.
    resumed: int = 0  # The position of that notice.


class OpenTurn(Struct):
    started: int
    # After a limit: the agent was told of it, then replied, and then called a tool all the same.
    ending: Literal["told", "replied", "defied"] | None = None


class Limits(Struct):
    work: dict[str, dict[int, Work]] = {}  # By root session, then by origin.
    turns: dict[str, OpenTurn] = {}  # By session.
    usd_by_hour: dict[int, float] = {}  # Of the last day, by the start of the hour.

    def of(self, root: str | None, origin: int) -> Work | None:
        return self.work[root].get(origin) if root in self.work else None

    def of_session(self, root: str | None) -> list[Work]:
        return list(self.work.get(root or "", {}).values())


def working_since(state: State, root: str, origin: int) -> int | None:
    """From when the open turns of a piece of work are unattended. That may be in the future."""
    sessions = ((state.sessions[id], turn) for id, turn in state.limits.turns.items())
    starts = (
        max(turn.started, unattended_from(state, session))
        for session, turn in sessions
        if session.root == root and session.authority.origin == origin
    )
    return min(starts, default=None)


def _work(state: State, root: str, authority: Authority) -> Work:
    pieces = state.limits.work.setdefault(root, {})
    if (work := pieces.get(authority.origin)) is None:
        if len(pieces) >= MAX_WORK_PER_SESSION:
            # A prompt's work goes last. An old wake's has no follow-on turns left by now.
            # Work that a subagent still does must stay, or its allowance would start afresh.
            running = (state.sessions[id] for id in state.limits.turns)
            busy = {each.authority.origin for each in running if each.parent}
            del pieces[min(pieces, key=lambda at: (at in busy, pieces[at].authority.kind == "human", at))]
        work = pieces[authority.origin] = Work(root, authority)
    elif authority.taint != "clean":
        work.authority = exposed(work.authority)
    return work


def _unattended_work(state: State, session: Session, time: int) -> Work | None:
    return _work(state, session.root, session.authority) if time >= unattended_from(state, session) else None


def _renew(work: Work, time: int) -> None:
    work.steps = work.micros = work.subagents_asked = work.subagents_opened = 0
    work.usd, work.timed_until, work.streaks, work.stop = 0.0, time, {}, None


@on(TurnStarted)
def _turn_started(state: State, record: Record, event: TurnStarted) -> None:
    state.limits.turns[record.session or ""] = OpenTurn(record.time)


@on(TurnEnded)
def _turn_ended(state: State, record: Record, event: TurnEnded) -> None:
    session = state.session_of(record)
    since = working_since(state, session.root, session.authority.origin)
    turn = state.limits.turns.pop(session.id, None)
    # The end of a turn that a crash cut short is reported only when the host is back, so it is not timed.
    if event.unattended and since is not None and event.outcome != "interrupted":
        work = _work(state, session.root, session.authority)
        work.micros += max(0, record.time - max(since, work.timed_until))
        work.timed_until = record.time
        if work.stop and turn and turn.ending and session.parent is None:
            work.stop.last_step_used = True


@on(SessionGone)
def _gone(state: State, record: Record, event: Event) -> None:
    state.limits.turns.pop(record.session or "", None)


@on(SessionParked)
def _parked(state: State, record: Record, event: Event) -> None:
    state.limits.turns.pop(record.session or "", None)
    state.limits.work.pop(record.session or "", None)


@on(ModelReplied)
def _replied(state: State, record: Record, event: ModelReplied) -> None:
    if not event.unattended:
        return
    session = state.session_of(record)
    work = _work(state, session.root, session.authority)
    work.steps += 1
    if event.usd:
        _spend(state, work, event.usd, record.time)
    if (turn := state.limits.turns.get(session.id)) and turn.ending == "told":
        turn.ending = "replied"


def _spend(state: State, work: Work, usd: float, time: int) -> None:
    work.usd += usd
    hours, hour = state.limits.usd_by_hour, time - time % HOUR
    if hour not in hours:
        for old in [old for old in hours if old < hour - DAY]:
            del hours[old]
    hours[hour] = hours.get(hour, 0) + usd
    for id in paying_grants(state, work.authority.grants):
        state.grants[id].usd += usd


def paying_grants(state: State, ids: tuple[str, ...]) -> list[str]:
    """The grants whose terms bound work under `ids`: each as last renewed, and those it borrows from."""
    found: list[str] = []
    for grant in (state.grants[id] for id in ids if id in state.grants):
        if grant.successor in state.grants:
            found += paying_grants(state, (grant.successor or "",))
        else:
            found += [grant.id, *paying_grants(state, grant.tools_from)]
    return list(dict.fromkeys(found))


@on(SessionOpened)
def _subagent_opened(state: State, record: Record, event: SessionOpened) -> None:
    parent = state.sessions.get(event.parent or "")
    if parent and record.time >= unattended_from(state, parent):
        _work(state, parent.root, parent.call_authority or parent.authority).subagents_opened += 1


@on(GateDecided)
def _call_decided(state: State, record: Record, event: GateDecided) -> None:
    session = state.session_of(record)
    if event.called_at or (work := _unattended_work(state, session, record.time)) is None:
        return
    if (streak := work.streaks.get(session.id)) is None:
        streak = work.streaks[session.id] = Streak()
    if event.outcome == "allow":
        streak.denials = 0
        work.subagents_asked += event.screening.starts_agent
    elif event.rule != LIMIT_RULE:
        streak.denials_from = streak.denials_from if streak.denials else record.position
        streak.denials += 1
    elif turn := state.limits.turns.get(session.id):
        turn.ending = "told" if turn.ending in (None, "told") else "defied"


@on(CallEnded)
def _call_ended(state: State, record: Record, event: CallEnded) -> None:
    session = state.session_of(record)
    work = state.limits.of(session.root, session.authority.origin)
    streak = work.streaks.get(session.id) if work else None
    if streak is None or not event.fingerprint or event.status == "denied":
        return
    streak.denials = 0  # The call ran, perhaps because a human allowed it.
    call = f"{event.fingerprint[:16]}{event.result}"
    waits = event.reads_job or event.kind == "delegate" or (event.micros or 0) >= _WAITING
    waited = event.status == "ok" and waits
    if call in streak.recent and not waited:
        streak.repeats += 1
        return
    streak.repeats, streak.repeats_from = 1, record.position
    if not waited:
        streak.recent = [*streak.recent, call][-MAX_RECENT_CALLS:]


@on(MessageSeen)
def _human_spoke(state: State, record: Record, event: MessageSeen) -> None:
    """A person's words renew the work that people began. Other work stays stopped, but has been seen."""
    if event.sender not in ("human", "guest") or event.channel not in ("prompt", "steer", "question"):
        return
    root = state.session_of(record).root if record.session else ""
    for work in state.limits.of_session(root):
        if work.authority.kind != "human":
            if work.stop and event.sender == "human":
                work.stop.seen = True
        elif work.held or work.continued:
            _renew(work, record.time)
        else:
            del state.limits.work[root][work.authority.origin]


@on(LimitReached)
def _reached(state: State, record: Record, event: LimitReached) -> None:
    work = _work(state, record.session or "", event.authority)
    work.stop, work.continued = Stop(record.position, record.time, event), None
    facts = latest_turn(state, work.session)
    if facts and (facts.opener is None or facts.origin == event.authority.origin):
        facts.limit, facts.unattended, facts.seen = event.limit, True, False


@on(LastStepGiven)
def _last_step(state: State, record: Record, event: LastStepGiven) -> None:
    if turn := state.limits.turns.get(record.session or ""):
        turn.ending = "told"
    work, facts = state.limits.of(record.session, event.origin), latest_turn(state, record.session)
    if work and work.stop and facts:
        facts.limit = work.stop.reached.limit


@on(TurnsSeen)
def _seen(state: State, record: Record, event: TurnsSeen) -> None:
    for work in state.limits.of_session(record.session):
        if work.stop:
            work.stop.seen = True


@on(WorkContinued)
def _continued(state: State, record: Record, event: WorkContinued) -> None:
    work = state.limits.work[record.session or ""][event.origin]
    _renew(work, record.time)
    work.continued = record.position
    for id, turn in state.limits.turns.items():
        if state.sessions[id].authority.origin == event.origin:
            turn.ending = None
    for id in event.grants:
        state.grants[id].usd = 0.0
    if event.day:
        state.limits.usd_by_hour.clear()


@on(ReportHeld)
def _held(state: State, record: Record, event: ReportHeld) -> None:
    work = _work(state, record.session or "", event.authority)
    work.held = [*work.held, record.position][-MAX_HELD_REPORTS:]


@on(WorkResumed)
def _resumed(state: State, record: Record, event: WorkResumed) -> None:
    work = state.limits.work[record.session or ""][event.origin]
    work.notice, work.resumed = event.notice, record.position
    state.take_id(event.notice)
    grants, taint = work.authority.grants, work.authority.taint
    state.notices[event.notice] = Notice(
        event.notice, work.session, record.position, record.time, "follow_up", (), grants, taint
    )


@on(NoticeDelivered)
def _delivered(state: State, record: Record, event: NoticeDelivered) -> None:
    for work in state.limits.of_session(record.session):
        if work.notice == event.notice:
            work.held = [position for position in work.held if position > work.resumed]
            work.continued = None
