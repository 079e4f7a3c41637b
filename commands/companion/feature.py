"""Gives the companion its persona, and tells it the time, its session's state and why subagents failed."""

from collections.abc import Iterator
from pathlib import Path

from commands.companion.notes import is_companion, note_tools
from commands.companion.personas import persona
from commands.companion.updates import Updates
from commands.feature import Feature, Remark, SessionExtras, UpcomingStep
from commands.runtime import Runtime
from eventstore.events.companion import PRESETS
from eventstore.events.sessions import TurnEnded
from eventstore.log import Log
from projections.folds.companion import VERSION_TOPIC
from projections.folds.sessions import Session
from projections.language import _
from projections.views.companion.presence import presence
from projections.views.companion.vitals import (
    WARNING_PERCENTS,
    Vitals,
    context_warning,
    thinking_hint,
    vitals_line,
)
from projections.views.phrases import quoted

FAILURES_TOPIC = "children's failures"
VITALS_TOPIC = "vitals"
MAX_FAILURES_SHOWN = 10


def feature(runtime: Runtime) -> Feature:
    updates, shipped = Updates(runtime), persona("character")

    def character() -> tuple[str, list[str]]:
        """The persona text (the user's own, or else the shipped one), and any problem reading the user's."""
        if not (name := runtime.settings.companion.persona_file):
            return shipped, []
        try:
            return (runtime.home.path / Path(name).expanduser()).read_text(encoding="utf-8-sig").strip(), []
        except (OSError, ValueError) as error:
            wording = _(
                "companion.persona_file can't be read as UTF-8, so the shipped persona is used: {error}"
            )
            return shipped, [wording.format(error=error)]

    def extras(session: Session) -> SessionExtras:
        return SessionExtras(character()[0] if is_companion(session) else "")

    def remarks(upcoming: UpcomingStep) -> list[Remark]:
        session = upcoming.session
        found = list(_failures(runtime, session)) if session.preset in PRESETS else []
        if is_companion(session) and upcoming.step == 1:
            found += _greeting(runtime, upcoming)
            if upcoming.human and (version := updates.news()):
                news = _("wakeledger {version} is out. Mention it to the user in passing.")
                found.append(Remark(news.format(version=version), VERSION_TOPIC, version))
        return found

    return Feature(
        tools=note_tools(runtime),
        background=updates.watch,
        extras=extras,
        remarks=remarks,
        problems=lambda: character()[1],
    )


def _greeting(runtime: Runtime, upcoming: UpcomingStep) -> Iterator[Remark]:
    """What the companion is told at the first step of a turn."""
    session, vitals = upcoming.session, upcoming.vitals or Vitals()
    lines = presence(runtime.log, runtime.state, session, upcoming.human, runtime.now())
    position, error = _last_error(runtime.log, session)
    gist = f"{vitals.gist()} {position}"
    if (vitals.model or error) and session.told.get(VITALS_TOPIC) != gist:
        lines.append(vitals_line(vitals, error))
        yield Remark("", VITALS_TOPIC, gist)
    yield Remark("\n".join(lines))
    passed = [level for level in WARNING_PERCENTS if (vitals.percent or 0) >= level]
    for level in passed:
        yield Remark(context_warning(level) if level == passed[-1] else "", f"context over {level}%", "told")
    if vitals.thinking and upcoming.human:
        yield Remark(thinking_hint(), "deep thinking", "told")


def _last_error(log: Log, session: Session) -> tuple[int, str | None]:
    """The log position and error of the session's last turn if that turn failed, or else (0, None)."""
    for record in log.read(session=session.id, types=[TurnEnded.type], newest_first=True, limit=1):
        if error := log.text(record.position).get("error"):
            return record.position, error
    return 0, None


def _failures(runtime: Runtime, parent: Session) -> Iterator[Remark]:
    """Tell a parent why its subagents failed.

    The host says only that a subagent failed, so the parent would otherwise try the same thing again.
    """
    told = int(parent.told.get(FAILURES_TOPIC, 0))
    children = (session for session in runtime.state.sessions.values() if session.parent == parent.id)
    failures = sorted((*_last_error(runtime.log, child), child.id) for child in children)
    if news := [failure for failure in failures if failure[0] > told][:MAX_FAILURES_SHOWN]:
        wording = _("Subagent {id} failed. The host's error: {error}")
        lines = [wording.format(id=id, error=quoted(error, 300)) for _position, error, id in news]
        yield Remark("\n".join(lines), FAILURES_TOPIC, str(news[-1][0]))
