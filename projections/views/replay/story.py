"""A stretch of the log told as a story: a scene for each turn, and for what happened between turns."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from itertools import groupby

from msgspec import Struct, field
from msgspec.structs import replace

from eventstore.events.base import MINUTE
from eventstore.events.gate import GateDecided
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import ModelReplied, SessionGone, SessionParked, Taint, TurnEnded, TurnStarted
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.folds.turns import latest_turn
from projections.language import _
from projections.moments import in_family
from projections.queries.outcomes import TurnState
from projections.queries.schedules import to_datetime
from projections.views.outcomes.summary import TurnSummary, merged, summarise
from projections.views.replay.story_lines import StoryLine, line_for, opening_of, session_label

# Scenes come out in the order that they began, so a long turn holds back the scenes that began after it.
# A turn that would hold back more scenes than this is split into several scenes.
MAX_WAITING_SCENES = 200
MAX_LINES = 100


class Scene(Struct):
    """One turn, or the events between turns in one minute. A line of `replay --json` has this shape."""

    position: int  # The position of the event that opened the scene.
    start: datetime
    end: datetime
    session: str | None
    label: str
    opening: str = ""  # How the turn began.
    lead: str | None = None  # The turn's authority: human, wake or ungranted. None between turns.
    taint: Taint = "clean"
    lines: list[StoryLine] = field(default_factory=list, name="beats")
    routine_calls: Counter[str] = field(default_factory=Counter)  # By tool.
    tokens: int = 0
    outcome: str | None = None  # How the turn ended, if it did within the scene.
    turns: int = 1  # More than 1 if uneventful wakes were merged into this scene.
    # What came of the turn, if it ended within the scene. Of merged wakes: the last, with the cost of all.
    summary: TurnSummary | None = None


class Story:
    """Turns records into scenes, folding each record into `state`. `tallies` count the records so far."""

    def __init__(
        self, log: Log, state: State, zone: str, session: str | None = None, *, unfolded: bool = False
    ) -> None:
        self.log, self.state, self.zone, self.session = log, state, zone, session
        self.tallies = state.tallies.afresh(session)
        self.states: Counter[TurnState] = Counter()  # Of root sessions' unattended turns.
        self._unfolded = unfolded
        self._label = lru_cache(maxsize=1024)(partial(session_label, log))
        self._waiting: deque[Scene] = deque()
        self._running: dict[str | None, Scene] = {}
        self._between: tuple[int, str | None] | None = None  # The minute and session of the last scene.

    def scenes(self, records: Iterable[Record]) -> Iterator[Scene]:
        scenes = _without_blanks(self._scenes(records))
        return scenes if self._unfolded else _without_repeats(map(_with_failures_counted, scenes))

    def _scenes(self, records: Iterable[Record]) -> Iterator[Scene]:
        waiting = self._waiting
        for record in records:
            evolve(self.state, record)
            if self.session is None or record.session is None or in_family(self.state, record, self.session):
                self.tallies.enter(self.state, record)
                self._tell(record)
            # The last scene is kept back, since what comes next may belong to it.
            while len(waiting) > 1:
                if self._running.get(waiting[0].session) is waiting[0]:
                    if len(waiting) <= MAX_WAITING_SCENES:
                        break
                    del self._running[waiting[0].session]
                yield waiting.popleft()
        yield from waiting

    def _tell(self, record: Record) -> None:
        event, session = record.event, self.state.sessions.get(record.session or "")
        in_turn = session is not None and (session.turn is not None or isinstance(event, TurnEnded))
        if isinstance(event, TurnStarted | SessionGone | SessionParked):
            self._running.pop(record.session, None)
        if session is None or not in_turn:
            self._tell_between_turns(record)
            return
        scene = self._running.get(session.id)
        if scene is None or len(scene.lines) >= MAX_LINES:
            scene = self._running[session.id] = self._begin(record)
            scene.opening = "" if isinstance(event, TurnStarted) else _("The turn continued.")
        scene.end = to_datetime(record.time, self.zone)
        scene.lead, scene.taint = session.authority.kind, session.authority.taint
        if not scene.opening and (opening := opening_of(self.log, self.state, record, self.zone)):
            scene.position, scene.opening = record.position, opening
        elif line := line_for(self.log, self.state, record, self.zone, self._unfolded):
            scene.lines.append(line)
        elif isinstance(event, GateDecided):
            scene.routine_calls[event.tool] += 1
        elif isinstance(event, ModelReplied):
            scene.tokens += event.tokens
        if isinstance(event, TurnEnded):
            scene.outcome = event.outcome
            del self._running[session.id]
            self._sum_up(scene, record)

    def _sum_up(self, scene: Scene, ended: Record) -> None:
        session = self.state.session_of(ended)
        if (turn := latest_turn(self.state, session.id)) is None or turn.ended != ended.position:
            return
        scene.summary = summary = summarise(self.log, session.id, turn)
        if summary.failure:  # The summary shows it.
            scene.lines = [line for line in scene.lines if line.position != summary.failure.position]
        if summary.unattended and not session.parent:
            self.states[summary.state] += 1

    def _tell_between_turns(self, record: Record) -> None:
        # A routine call outside any turn gets its own line, since there is no turn to count it in.
        if line := line_for(self.log, self.state, record, self.zone, unfolded=True):
            place = (record.time // MINUTE, record.session)
            if self._between != place or len(self._waiting[-1].lines) >= MAX_LINES:
                self._begin(record)
                self._between = place
            self._waiting[-1].lines.append(line)

    def _begin(self, record: Record) -> Scene:
        time, session = to_datetime(record.time, self.zone), self.state.sessions.get(record.session or "")
        label = self._label(session.root if session else record.session) if record.session else "wakeledger"
        if session and session.parent:
            label = f"{label} › {self._label(session.id, child=True)}"
        self._waiting.append(Scene(record.position, time, time, record.session, label))
        self._between = None
        return self._waiting[-1]


def _without_blanks(scenes: Iterable[Scene]) -> Iterator[Scene]:
    for scene in scenes:
        if scene.opening or scene.lines or scene.routine_calls or scene.tokens:
            if scene.lead and not scene.opening:
                scene.opening = _("The host opened a turn.")
            yield scene


def _with_failures_counted(scene: Scene) -> Scene:
    """Give a run of calls that failed alike one line, as when an agent went in circles."""
    runs = groupby(scene.lines, lambda line: line.text if line.type == CallEnded.type else line.position)
    scene.lines = []
    for _alike, (first, *others) in runs:
        scene.lines.append(replace(first, text=f"{first.text} ×{len(others) + 1}") if others else first)
    return scene


def _without_repeats(scenes: Iterable[Scene]) -> Iterator[Scene]:
    """Merge a run of uneventful wakes into one scene, if they share a purpose and used the same tools."""

    def calm_day(scene: Scene) -> object:
        calm = scene.lead == "wake" and scene.outcome == "completed" and not scene.lines
        return calm and scene.summary and scene.summary.quiet and scene.start.date()

    for calm, run in groupby(scenes, calm_day):
        if not calm:
            yield from run
            continue
        firsts: dict[object, Scene] = {}
        for scene in run:
            claim = scene.summary and scene.summary.claim
            first = firsts.setdefault(
                (scene.session, scene.opening, scene.taint, claim, *sorted(scene.routine_calls)), scene
            )
            if first is not scene and first.summary and scene.summary:
                first.summary = merged([first.summary, scene.summary])
                first.end, first.turns = scene.end, first.turns + 1
                first.tokens += scene.tokens
                first.routine_calls += scene.routine_calls
        yield from firsts.values()
