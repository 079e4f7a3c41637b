"""The terminal output of `replay`: the story of a night, and with --step one event at a time."""

import sys
from collections import deque
from collections.abc import Iterable
from itertools import groupby

import click
from rich.console import Console
from rich.text import Text

from commands.cli.log_options import log_zone
from commands.cli.output import echo_json
from commands.cli.replay.diff import echo_change
from eventstore.log import Log
from eventstore.records import Record
from projections.folding import fold
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.language import _
from projections.moments import in_family
from projections.views.events import event_line, event_views
from projections.views.replay.diff import changes
from projections.views.replay.story import Scene, Story
from projections.views.replay.story_lines import IMPORTED, STATE_TONES
from projections.views.replay.story_phrases import (
    closing,
    day_phrase,
    figures,
    imported_remark,
    loose_ends,
    outcome_lines,
    states_phrase,
)
from projections.views.service.status import status

_MARKS = {"plain": "·", "granted": "+", "held": "!", "stopped": "×"}
_COLOURS = {"granted": "green", "held": "yellow", "stopped": "red"}
_AUTHORITY_COLOURS = {"human": "blue", "wake": "magenta", "ungranted": "yellow"}
_MARGIN = " " * len("23:59  ")
_WIDEST = 110
MAX_STEPS_BACK = 1000


def echo_story(story: Story, records: Iterable[Record], as_json: bool) -> None:
    if as_json:
        for scene in story.scenes(records):
            echo_json(scene)
        return
    page, day = _Page(), None
    for day, scenes in groupby(story.scenes(records), lambda scene: day_phrase(scene.start)):
        click.secho(f"{day} ({story.zone})\n", bold=True)
        for scene in scenes:
            click.echo(page.scene(scene))
    if day is None:
        click.echo(_("Nothing happened in this stretch of the log."))
        return
    click.secho(_("In all"), bold=True)
    if story.states:
        click.echo(page.paragraph("  ", " · ".join([_("Unattended turns"), states_phrase(story)])))
    click.echo(page.paragraph("  ", " · ".join(map(" ".join, figures(story.tallies)))))
    if IMPORTED in story.state.nodes:
        click.echo(page.paragraph("  ", imported_remark()))
    if waiting := loose_ends(story):
        click.secho(f"\n{_('Waiting for a human at the end')}", bold=True)
        click.echo("\n".join(page.paragraph("  ! ", line) for line in waiting))


def echo_steps(log: Log, state: State, until: int, session: str | None, as_json: bool) -> None:
    """Print each event with what it changed in the status. At a terminal, wait for a key after each."""
    zone, paced = log_zone(log), _at_a_terminal() and not as_json
    if paced:
        click.secho(_("Any key: next event. b: back. c: continue to the end. q: quit."), dim=True)
    shown: deque[int] = deque(maxlen=MAX_STEPS_BACK)
    while state.position < until and (record := log.get(state.position + 1)):
        if not (session is None or record.session is None or in_family(state, record, session)):
            evolve(state, record)
            continue
        before = status(log, state, record.time, session)
        evolve(state, record)
        (event,) = event_views(log, [record], zone)
        changed = list(changes(before, status(log, state, record.time, session)))
        if as_json:
            echo_json({"event": event, "changes": changed})
            continue
        click.echo(event_line(event, zone))
        for change in changed:
            echo_change(change, zone, indent=8)
        key = click.getchar() if paced else ""
        if key == "q":
            return
        if key == "b":
            state = fold(log, (shown.pop() if shown else record.position) - 1)
        else:
            shown.append(record.position)
        paced = paced and key != "c"


def _at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


class _Page:
    """Lays out the story's text. Lines are wrapped for a terminal, and left whole for a pipe."""

    def __init__(self) -> None:
        self._console = Console() if sys.stdout.isatty() else None

    def scene(self, scene: Scene) -> str:
        label = click.style(scene.label, fg=_AUTHORITY_COLOURS.get(scene.lead or ""), bold=True)
        lines = [f"{scene.start:%H:%M}  {label}"]
        if scene.opening:
            lines.append(self.paragraph(_MARGIN, f"{scene.opening}  #{scene.position}"))
        if scene.summary:
            verdict, *words = outcome_lines(scene)
            lines.append(
                self.paragraph(f"{_MARGIN}= ", verdict, fg=_COLOURS.get(STATE_TONES[scene.summary.state]))
            )
            lines += (self.paragraph(f"{_MARGIN}  ", each) for each in words)
        for line in scene.lines:
            mark, colour = f"{_MARGIN}{_MARKS[line.tone]} ", _COLOURS.get(line.tone)
            lines.append(self.paragraph(mark, f"{line.text}  #{line.position}", fg=colour))
            if line.detail:
                lines.append(self.paragraph(f"{_MARGIN}  ", line.detail))
        if routine := closing(scene):
            lines.append(self.paragraph(_MARGIN, routine, dim=True))
        return "\n".join([*lines, ""])

    def paragraph(self, prefix: str, text: str, fg: str | None = None, dim: bool | None = None) -> str:
        lines = [text]
        if console := self._console:
            width = max(20, min(console.width, _WIDEST) - len(prefix))
            lines = [line.plain.rstrip() for line in Text(text).wrap(console, width)]
        return click.style(prefix + f"\n{' ' * len(prefix)}".join(lines), fg=fg, dim=dim)
