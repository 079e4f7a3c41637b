"""What humans have taught the gate, the team rules that it has met, and what watch-only mode let pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from eventstore.events.gate import GateDecided
from eventstore.events.teaching import AlwaysAllowed, LessonEnded, TeamRulesSeen, TeamRulesTrusted
from eventstore.records import Record
from projections.folds.bounds import MAX_TEAM_FILES, MAX_WATCHED_CALLS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Lesson(Struct):
    """Patterns that are always allowed or, if it `trusts`, the relaxations in a project's team rules."""

    id: str
    position: int
    time: int
    session: str | None = None  # The root session, if the lesson serves only that one.
    digests: tuple[str, ...] = ()
    trusts: tuple[str, str] | None = None  # Digests of the project and of the relaxations.
    uses: int = 0


class TeamFile(Struct):
    position: int
    seen: TeamRulesSeen


class Teaching(Struct):
    lessons: dict[str, Lesson] = {}
    team_files: dict[str, TeamFile] = {}  # By the project's digest.
    watched: list[int] = []  # The positions of the latest calls that only watch-only mode let run.
    watched_count: int = 0


@on(AlwaysAllowed)
def _allowed(state: State, record: Record, event: AlwaysAllowed) -> None:
    state.take_id(event.id)
    lesson = Lesson(event.id, record.position, record.time, record.session, event.digests)
    state.teaching.lessons[event.id] = lesson


@on(TeamRulesTrusted)
def _trusted(state: State, record: Record, event: TeamRulesTrusted) -> None:
    state.take_id(event.id)
    lesson = Lesson(event.id, record.position, record.time, trusts=(event.project, event.relaxations))
    state.teaching.lessons[event.id] = lesson


@on(LessonEnded)
def _ended(state: State, record: Record, event: LessonEnded) -> None:
    del state.teaching.lessons[event.id]


@on(TeamRulesSeen)
def _seen(state: State, record: Record, event: TeamRulesSeen) -> None:
    files = state.teaching.team_files
    files.pop(event.project, None)
    if event.content:
        files[event.project] = TeamFile(record.position, event)
    if len(files) > MAX_TEAM_FILES:
        del files[next(iter(files))]


@on(GateDecided)
def _waived(state: State, record: Record, event: GateDecided) -> None:
    if event.waived is None or event.outcome != "allow":
        return
    teaching = state.teaching
    for id in event.waived.lessons:
        teaching.lessons[id].uses += 1
    if event.waived.watched:
        teaching.watched = [*teaching.watched, record.position][-MAX_WATCHED_CALLS:]
        teaching.watched_count += 1
