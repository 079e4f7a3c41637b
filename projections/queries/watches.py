"""Questions about watches: which are active, what limits them, and how soon each may fire again."""

from hashlib import sha256
from types import UnionType
from typing import NamedTuple

from eventstore.events.base import MINUTE, SECOND
from eventstore.events.triggers import BasicWatch, RoomWatch, Spec
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.folds.watches import RoomProgress
from projections.queries.wakes import is_paused

# A fire that cannot wake anyone yet only updates a count, so such fires are kept this far apart.
RECOUNT_INTERVAL = MINUTE


class Limit(NamedTuple):
    used: int
    most: int
    setting: str  # The key in config.toml that raises it.


def room_spec(room: str) -> RoomWatch:
    return RoomWatch(sha256(room.encode()).hexdigest())


def watches_of(state: State, session: str | None, kind: type | UnionType) -> list[Trigger]:
    """One session's triggers of a kind, or every session's."""
    return [
        trigger
        for trigger in state.triggers.values()
        if session in (None, trigger.session) and isinstance(trigger.armed.spec, kind)
    ]


def subscription(state: State, session: str, spec: RoomWatch) -> Trigger | None:
    return next((each for each in watches_of(state, session, RoomWatch) if each.armed.spec == spec), None)


def basic_watch_limits(state: State, session: str, spec: Spec) -> list[Limit]:
    most = state.policy(state.sessions[session].node).watch.max_per_session
    return [Limit(len(watches_of(state, session, BasicWatch)), most, "watch.max_per_session")]


def room_limits(state: State, session: str, spec: Spec) -> list[Limit]:
    node = state.sessions[session].node
    policy = state.policy(node).technocore
    on_node = [t for t in watches_of(state, None, RoomWatch) if state.sessions[t.session].node == node]
    in_session = sum(trigger.session == session for trigger in on_node)
    other_rooms = {trigger.armed.spec for trigger in on_node} - {spec}
    return [
        Limit(in_session, policy.max_rooms_per_session, "technocore.max_rooms_per_session"),
        Limit(len(other_rooms), policy.max_rooms, "technocore.max_rooms"),
    ]


def is_watching(state: State, trigger: Trigger, now: int) -> bool:
    """Whether a watch's source should still look for changes.

    A watch in `wake` mode fires once more after its grant ends. Refusing that wake tells the human that
    something was missed.
    """
    if trigger.paused or trigger.erased == trigger.armed.words or not trigger.active:
        return False
    granted = state.grants[trigger.grant].live(now) and not state.sessions[trigger.session].gone
    return granted or trigger.armed.mode == "wake"


def may_act(state: State, trigger: Trigger, now: int) -> bool:
    """Whether a check may run its command or fetch its URL. Unlike looking, that needs a live grant."""
    session = state.sessions[trigger.session]
    return state.grants[trigger.grant].live(now) and not (session.gone or is_paused(state, session))


def room_interval(state: State, trigger: Trigger) -> int:
    """The least time from a room's last fire to its next. It doubles with each notice left unread."""
    policy = state.policy(state.sessions[trigger.session].node).technocore
    least = round(policy.min_wake_seconds * SECOND)
    wakes_soon = trigger.armed.mode == "wake" and not trigger.refused
    if not wakes_soon and (trigger.waiting or trigger.armed.mode == "status-only"):
        return max(least, RECOUNT_INTERVAL)
    if trigger.waiting:
        return least
    longest = max(least, round(policy.max_unread_backoff_seconds * SECOND))
    unread = trigger.progress_as(RoomProgress).unread_notices
    return min(least << min(max(unread - 1, 0), 32), longest)
