"""A stretch of hours summed up for each session: what was asked, what came of it, and what it cost."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from eventstore.events.sessions import MessageSeen, TurnStarted
from eventstore.log import Log
from projections.folding import fold
from projections.folds.registry import evolve
from projections.folds.turns import TurnFacts, latest_turn
from projections.queries.outcomes import TurnState, as_it_stands, state_of
from projections.queries.schedules import to_datetime
from projections.views.checkpoints.listing import changes_of_turn
from projections.views.outcomes.money import total_phrase
from projections.views.outcomes.summary import TurnSummary, summarise
from projections.views.phrases import excerpt

# These bounds set the cost of a summary, however long the log is.
MAX_EVENTS = 10_000
MAX_SESSIONS = 40
MAX_RUNS = 30
MAX_FILES = 20
MAX_MESSAGES_SEARCHED = 200
ASKED_CHARS = 400


class TurnStart(Struct):
    position: int
    start: datetime


class Run(Struct):
    """One turn, or several quiet ones that are alike."""

    last: TurnSummary
    turns: list[TurnStart]  # Oldest first.
    cost: str  # Of them all.
    unseen: bool


class SessionNight(Struct, kw_only=True):
    session: str
    asked: str | None  # The user's latest prompt.
    asked_at: int | None  # Its position.
    states: dict[TurnState, int]  # How many of its turns are in each state.
    runs: list[Run]  # Its unattended turns or, if it had none, its latest turn. Oldest first.
    runs_left_out: int  # Quiet ones are left out first, and then the oldest.
    last_words: TurnSummary | None  # The latest of those turns that has a reply.
    files: list[str]  # The first of the files that they changed.
    files_changed: int
    cost: str


class Night(Struct):
    position: int
    start: datetime  # Later than was asked, if the span held too many events.
    end: datetime
    sessions: list[SessionNight]  # In the order in which they opened.
    sessions_left_out: int
    cost: str  # Of unattended turns.


def night(log: Log, until: int, start: int, end: int) -> Night:
    """The turns that ran between two times, and any earlier ones that no human has seen."""
    after = min(log.position_at(start - 1), until)
    if until - after > MAX_EVENTS and (first := log.get(until - MAX_EVENTS + 1)):
        after, start = first.position - 1, first.time
    turns = _turns(log, after, until)
    latest = sorted(turns, key=lambda id: turns[id][-1].position)[-MAX_SESSIONS:]
    latest.sort(key=lambda id: next(log.read(session=id, limit=1)).position)
    return Night(
        until,
        to_datetime(start),
        to_datetime(end),
        [_session_night(log, id, turns[id], until) for id in latest],
        len(turns) - len(latest),
        total_phrase(turn for each in turns.values() for turn in each if turn.unattended),
    )


def _turns(log: Log, after: int, until: int) -> dict[str, list[TurnFacts]]:
    """By root session, oldest first. The fold goes on filling in each turn after it is collected."""
    state = fold(log, after)
    earlier = [(id, turn, turn.ended is None) for id, each in state.turns.items() for turn in each.kept]
    begun = []
    for record in log.read(after, until):
        evolve(state, record)
        if isinstance(record.event, TurnStarted) and (turn := latest_turn(state, record.session)):
            begun.append((record.session or "", turn))
    found: dict[str, list[TurnFacts]] = {}
    for id, turn in [*((id, turn) for id, turn, running in earlier if running or turn.news), *begun]:
        if not turn.subagent:
            found.setdefault(id, []).append(as_it_stands(state, id, turn))
    return found


def _session_night(log: Log, session: str, every: list[TurnFacts], until: int) -> SessionNight:
    turns = [turn for turn in every if turn.unattended or turn.ended is None] or every[-1:]
    changes = {turn.position: changes_of_turn(log, turn.checkpoints, until) for turn in turns}
    quiet: dict[object, list[TurnFacts]] = {}
    eventful = []
    for turn in turns:
        if turn.smooth and not changes[turn.position]:
            quiet.setdefault((turn.purposes, turn.opener, state_of(turn), turn.claim), []).append(turn)
        else:
            eventful.append([turn])
    groups = [*quiet.values(), *eventful]
    shown = sorted(groups[-MAX_RUNS:], key=lambda group: group[-1].position)
    runs = [_run(log, session, group, until) for group in shown]
    changed = [each for listed in changes.values() for each in listed]
    files = list(dict.fromkeys(file.path for each in changed for file in each.files))
    asked = _latest_prompt(log, session, until)
    return SessionNight(
        session=session,
        asked=excerpt(log.text(asked).get("text"), ASKED_CHARS) if asked else None,
        asked_at=asked,
        states=dict(Counter(map(state_of, turns))),
        runs=runs,
        runs_left_out=len(groups) - len(shown),
        last_words=next((run.last for run in reversed(runs) if run.last.reply), None),
        files=files[:MAX_FILES],
        files_changed=len(files) + sum(each.counts.files - len(each.files) for each in changed),
        cost=total_phrase(turns),
    )


def _run(log: Log, session: str, turns: Sequence[TurnFacts], until: int) -> Run:
    return Run(
        summarise(log, session, turns[-1], until),
        [TurnStart(turn.position, to_datetime(turn.started_at)) for turn in turns],
        total_phrase(turns),
        any(turn.news for turn in turns),
    )


def _latest_prompt(log: Log, session: str, until: int) -> int | None:
    messages = log.read(
        until=until, session=session, types=[MessageSeen.type], newest_first=True, limit=MAX_MESSAGES_SEARCHED
    )
    for record in messages:
        match record.event:
            case MessageSeen(sender="human" | "unverified", channel="prompt"):
                return record.position
    return None
