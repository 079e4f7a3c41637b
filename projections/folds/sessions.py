"""Sessions: whose turn is running, on whose authority, and how tainted it is."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from eventstore.events.gate import GateDecided
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import (
    Authority,
    Dormant,
    JobStarted,
    MessageSeen,
    ModelReplied,
    Sender,
    SessionGone,
    SessionOpened,
    SessionParked,
    SessionResumed,
    SessionTold,
    TurnEnded,
    TurnExposed,
    TurnFollowedOn,
    TurnRejected,
    TurnStarted,
)
from eventstore.events.wakes import NoticeDelivered, NoticeWithdrawn, WakeRefunded, WakesPaused, WakesResumed
from eventstore.records import Record
from projections.folds.bounds import MAX_JOBS, MAX_WAKES_WITH_FOLLOW_ONS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


K = TypeVar("K")
V = TypeVar("V")


class Turn(Struct):
    number: int
    position: int
    opener: Sender | Literal["notice"] | None = None  # Whose message gave the turn its authority.
    exposed: bool = False  # Untrusted text entered this very turn.
    called: bool = False  # The turn has called a tool.
    followed_on: bool = False
    rejected: bool = False


class Session(Struct, kw_only=True):
    id: str
    node: str
    root: str
    parent: str | None
    host: str
    host_kind: str
    created: int
    preset: str | None
    opened: int  # The position of its `session.opened`.
    active_at: int
    next_seq: int
    default_authority: Authority  # What a new turn starts with: that of the latest prompt or wake.
    authority: Authority  # That of the running turn, or else of the last one.
    prompt_authority: Authority | None = None  # That of the human's last prompt, or a subagent's brief.
    call_authority: Authority | None = None  # That of the latest tool call. A new subagent inherits it.
    turn: Turn | None = None
    # A person's prompt opened the running or last turn. For a subagent, it opened the turn that briefed it.
    prompted: bool = False
    heard_at: int = 0  # When a person last typed a prompt or answered a question here.
    born_led: bool = False  # A `led` turn started this subagent, so it stays `led` for life.
    paused: bool = False
    gone: str | None = None
    failures: int = 0  # Woken turns in a row that ended in error.
    failed_at: int = 0
    jobs: dict[str, Authority] = {}  # The authority that each job began with, by the job's id.
    follow_ons: dict[int, int] = {}  # The follow-on turns that each wake has left, by its notice's position.
    told: dict[str, str] = {}  # What the session was last told about each topic.

    def dormant(self) -> Dormant:
        fields = {name: getattr(self, name) for name in Dormant.__struct_fields__}
        return deepcopy(Dormant(**fields))


def exposed(authority: Authority) -> Authority:
    return replace(authority, taint="exposed") if authority.taint == "clean" else authority


def _put_bounded(table: dict[K, V], key: K, value: V, most: int) -> None:
    table[key] = value
    if len(table) > most:
        del table[next(iter(table))]


def _touch(state: State, record: Record, seq: int | None = None) -> Session:
    session = state.sessions[record.session or ""]
    session.active_at = record.time
    if seq is not None:
        session.next_seq = seq + 1
    return session


def _root_of(state: State, record: Record, parent: str | None) -> str:
    return state.sessions[parent].root if parent else record.session or ""


@on(SessionOpened)
def _opened(state: State, record: Record, event: SessionOpened) -> None:
    id = record.session or ""
    if known := state.sessions.get(id):
        known.host, known.node, known.preset = event.host, record.node, event.preset
        return
    nobody = Authority("ungranted", record.position)
    state.sessions[id] = Session(
        id=id,
        node=record.node,
        root=_root_of(state, record, event.parent),
        opened=record.position,
        active_at=record.time,
        default_authority=nobody,
        authority=nobody,
        **asdict(event),
    )


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    del state.sessions[record.session or ""]


@on(SessionResumed)
def _resumed(state: State, record: Record, event: SessionResumed) -> None:
    id, dormant = record.session or "", event.dormant
    state.sessions[id] = Session(
        id=id,
        node=event.owner or record.node,
        root=_root_of(state, record, dormant.parent),
        active_at=record.time,
        **asdict(deepcopy(dormant)),
    )


@on(SessionGone)
def _gone(state: State, record: Record, event: SessionGone) -> None:
    session = state.session_of(record)
    session.gone = event.how
    session.turn = None


@on(SessionTold)
def _told(state: State, record: Record, event: SessionTold) -> None:
    state.session_of(record).told[event.topic] = event.value


@on(MessageSeen)
def _message_seen(state: State, record: Record, event: MessageSeen) -> None:
    if record.session is None:
        return
    session = _touch(state, record, event.seq)
    if event.sender == "human" and event.channel in ("prompt", "steer", "command"):
        session.gone = None
    if event.sender in ("human", "guest") and event.channel in ("prompt", "steer", "question"):
        session.heard_at = record.time
    if event.authority is None:
        return
    if event.sender in ("human", "guest"):
        session.prompted = True
    elif event.sender == "parent":
        session.prompted = state.sessions[session.parent or ""].prompted
    session.authority = event.authority
    if session.turn and (event.becomes_default or session.turn.opener is None):
        session.turn.opener = event.sender
    if event.becomes_default:
        session.default_authority = event.authority
    if event.sender == "human":
        session.prompt_authority = event.authority
    if event.sender == "parent" and session.prompt_authority is None:
        session.prompt_authority = event.authority
        session.born_led = event.authority.taint == "led"
    if event.sender in ("scheduler", "unverified"):
        allowed = state.policy(session.node).grants.follow_on_turns
        _put_bounded(session.follow_ons, event.authority.origin, allowed, MAX_WAKES_WITH_FOLLOW_ONS)


@on(NoticeDelivered)
def _notice_delivered(state: State, record: Record, event: NoticeDelivered) -> None:
    session = _touch(state, record, event.seq)
    if event.authority:
        session.default_authority = session.authority = event.authority
        session.prompted = False
        origin = event.authority.origin
        _put_bounded(session.follow_ons, origin, event.follow_on_turns, MAX_WAKES_WITH_FOLLOW_ONS)
        if session.turn:
            session.turn.opener = "notice"


@on(NoticeWithdrawn)
def _notice_withdrawn(state: State, record: Record, event: NoticeWithdrawn) -> None:
    if event.reason == "undeliverable":
        _count_failure(state.session_of(record), record)


@on(TurnStarted)
def _turn_started(state: State, record: Record, event: TurnStarted) -> None:
    session = _touch(state, record, event.seq)
    session.turn = Turn(event.turn, record.position)
    session.prompted = False
    session.authority = session.default_authority


@on(TurnFollowedOn)
def _followed_on(state: State, record: Record, event: TurnFollowedOn) -> None:
    session = state.session_of(record)
    state.sessions[session.root].follow_ons[event.origin] -= 1
    if session.turn:
        session.turn.followed_on = True


@on(TurnRejected)
def _rejected(state: State, record: Record, event: TurnRejected) -> None:
    if turn := state.session_of(record).turn:
        turn.rejected = True


@on(TurnExposed)
def _exposed(state: State, record: Record, event: TurnExposed) -> None:
    session = state.session_of(record)
    session.authority = exposed(session.authority)
    session.default_authority = exposed(session.default_authority)
    if session.turn:
        session.turn.exposed = True


@on(TurnEnded)
def _turn_ended(state: State, record: Record, event: TurnEnded) -> None:
    session = _touch(state, record, event.seq)
    if event.outcome == "completed":
        session.failures = 0
    elif event.outcome == "error" and session.turn and session.turn.opener == "notice":
        _count_failure(session, record)
    session.turn = None


@on(WakeRefunded)
def _refunded(state: State, record: Record, event: WakeRefunded) -> None:
    # The end of the turn has just counted as a failure, but a refunded wake has a shorter backoff of its own.
    session = state.session_of(record)
    session.failures = max(0, session.failures - 1)


def _count_failure(session: Session, record: Record) -> None:
    session.failures += 1
    session.failed_at = record.time


@on(ModelReplied, CallEnded)
def _work_reported(state: State, record: Record, event: ModelReplied | CallEnded) -> None:
    _touch(state, record, event.seq)


@on(JobStarted)
def _job_started(state: State, record: Record, event: JobStarted) -> None:
    session = _touch(state, record, event.seq)
    _put_bounded(session.jobs, event.job, session.authority, MAX_JOBS)


@on(GateDecided)
def _gate_decided(state: State, record: Record, event: GateDecided) -> None:
    session = _touch(state, record)
    if session.turn:
        session.turn.called = True
    if event.called_at is None:
        session.call_authority = session.authority


@on(WakesPaused, WakesResumed)
def _paused_or_resumed(state: State, record: Record, event: WakesPaused | WakesResumed) -> None:
    paused = isinstance(event, WakesPaused)
    if record.session is None:
        state.paused = paused
    else:
        state.session_of(record).paused = paused
    if not paused:
        for session in state.sessions.values():
            if record.session in (None, session.id):
                session.failures = 0
