"""The report of `replay --html`: a story as one HTML file, which runs no script and loads nothing."""

import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import groupby, islice
from tempfile import TemporaryFile

from markupsafe import Markup, escape

from eventstore.events.gate import GateDecided
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _
from projections.views.gate.strangers import stranger_warning, strangers_words, was_led
from projections.views.grants.ledger import ledger_of
from projections.views.grants.ledger_tables import Table, ledger_legend, ledger_tables
from projections.views.phrases import when
from projections.views.replay.story import Scene, Story
from projections.views.replay.story_lines import IMPORTED, STATE_TONES, StoryLine
from projections.views.replay.story_phrases import (
    closing,
    day_phrase,
    figures,
    imported_remark,
    loose_ends,
    outcome_lines,
    states_phrase,
)
from projections.views.replay.why import causes_of

MAX_HIGHLIGHTS = 20

_OWN_COMMAND = re.compile(r"`((?:wakeledger|/wake) [\w -]+)`")
_HEAD = Markup("""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style></head><body>
<header><p class="brand">wakeledger</p><h1>{title}</h1><p class="quiet">{span}</p>{remarks}</header>
<ul class="figures">{figures}</ul>
""")
_SCENE = Markup("""<article id="s{scene.position}" class="{lead}"><time>{scene.start:%H:%M}</time>
<div><h4>{scene.label}</h4>{opening}<ul>{outcome}{lines}</ul><p class="quiet">{closing}</p></div></article>
""")
_OPENING = Markup('<p><span class="position">#{0.position}</span>{0.opening}</p>')
_LINE = Markup("""<li id="e{0.position}" class="{0.tone}"><span class="position">#{0.position}</span>
{1}<p class="quiet">{0.detail}</p></li>""")
_OUTCOME = Markup('<li class="{tone}">{link}<b>{verdict}</b>{words}</li>')
_SCENE_LINK = Markup('<a class="position" href="#s{0.position}">{0.start:%m-%d %H:%M}</a>{0.label} · ')
_HIGHLIGHT = Markup("""<li class="{line.tone}">
<a class="position" href="#e{line.position}">{line.time:%m-%d %H:%M}</a>
<b>{label}</b> {line.text}<p class="quiet">{line.detail}</p>{stranger}
<p class="question">{question}</p><ol class="quiet">{causes}</ol></li>""")


class Wordless(Log):
    """A log that reads as if all its text had been erased, so that no view of it can show any (--no-text)."""

    def texts(self, positions: Iterable[int]) -> dict[int, dict[str, str | None]]:
        return {position: dict.fromkeys(text) for position, text in super().texts(positions).items()}


def report(story: Story, records: Iterable[Record]) -> Iterator[str]:
    """Yield the report's HTML in pieces.

    The summary comes first on the page but is known last, so the story is kept in a temporary file meanwhile.
    """
    first = story.log.get(story.state.position + 1)
    highlights: list[Markup] = []
    notable: list[Scene] = []
    with TemporaryFile("w+", encoding="utf-8") as told:
        for day, scenes in groupby(story.scenes(records), lambda scene: day_phrase(scene.start)):
            told.write(Markup("<h3>{}</h3>\n").format(day))
            for scene in scenes:
                told.write(_scene(scene))
                if scene.summary and scene.summary.unattended and not scene.summary.subagent:
                    notable = sorted([*notable, scene], key=_urgency)[:MAX_HIGHLIGHTS]
                stops = filter(_stopped, scene.lines)
                highlights += (
                    _highlight(story, scene, line) for line in islice(stops, MAX_HIGHLIGHTS - len(highlights))
                )
        yield from _summary(story, first, notable, highlights)
        yield Markup("<h2>{}</h2>\n").format(_("The story"))
        told.seek(0)
        yield from told
    yield from _appendix(story)


def _summary(
    story: Story, first: Record | None, notable: list[Scene], highlights: list[Markup]
) -> Iterator[str]:
    log, state, zone = story.log, story.state, story.zone
    start, whole = (first.time, first.position == 1) if first else (state.time, not state.position)
    only_session = _("This report is filtered: it covers only the session {session} and its subagents.")
    remarks = {
        only_session.format(session=story.session): story.session is not None,
        _("This report is filtered: the log has events before or after this stretch."): not whole
        or state.position < log.head().position,
        imported_remark(): IMPORTED in state.nodes,
        _("Messages, commands and paths were left out of this report, and show as erased."): isinstance(
            log, Wordless
        ),
    }
    yield _HEAD.format(
        title=_("What the agent did"),
        style=Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8")),
        span=_("From {a} to {b}").format(a=when(start, zone), b=when(state.time, zone)),
        remarks=_each('<p class="quiet">{}</p>', (remark for remark, holds in remarks.items() if holds)),
        figures=_each("<li><b>{0.value}</b>{0.label}</li>", figures(story.tallies)),
    )
    if notable:
        yield Markup('<h2>{}</h2><p class="quiet">{}</p><ul class="cards">{}</ul>\n').format(
            _("What came of it"),
            states_phrase(story),
            Markup().join(_outcome(scene, _SCENE_LINK.format(scene)) for scene in notable),
        )
    if waiting := loose_ends(story):
        yield _section(
            _("Waiting for a human at the end"), _each('<li class="held">{}</li>', map(_with_code, waiting))
        )
    if highlights:
        more = len(highlights) == MAX_HIGHLIGHTS
        title = _("The first {n} calls that the gate stopped") if more else _("What the gate stopped")
        yield _section(title.format(n=MAX_HIGHLIGHTS), Markup().join(highlights))


def _appendix(story: Story) -> Iterator[str]:
    log, state = story.log, story.state
    if tables := ledger_tables(ledger_of(log, state, story.tallies, state.time, complete=True)):
        yield Markup('<h2>{}</h2><p class="quiet">{}</p>').format(_("The ledger"), ledger_legend())
        yield from map(_table, tables)
    proof = _("This report covers a log up to event {position}. To check that a copy is that log, unaltered:")
    yield Markup("<footer>{} <code>wakeledger verify --head {}</code></footer></body></html>\n").format(
        proof.format(position=state.position), log.head(state.position).link.hex()
    )


def _scene(scene: Scene) -> Markup:
    lines = Markup().join(_LINE.format(line, _with_code(line.text)) for line in scene.lines)
    return _SCENE.format(
        scene=scene,
        lead=scene.lead or "between",
        opening=_OPENING.format(scene) if scene.opening else "",
        outcome=_outcome(scene, Markup()),
        lines=lines,
        closing=closing(scene),
    )


def _outcome(scene: Scene, link: Markup) -> Markup:
    if scene.summary is None:
        return Markup()
    verdict, *words = outcome_lines(scene)
    tone = STATE_TONES[scene.summary.state]
    return _OUTCOME.format(tone=tone, link=link, verdict=verdict, words=_each("<p>{}</p>", words))


def _urgency(scene: Scene) -> tuple[bool, bool]:
    """Turns that went wrong come first, and quiet ones last."""
    turn = scene.summary
    return (STATE_TONES[turn.state] == "plain", turn.quiet) if turn else (True, True)


def _stopped(line: StoryLine) -> bool:
    return line.type == GateDecided.type and line.tone in ("held", "stopped")


def _highlight(story: Story, scene: Scene, line: StoryLine) -> Markup:
    causes = causes_of(story.log, line.position, story.zone)
    return _HIGHLIGHT.format(
        line=line,
        label=scene.label,
        stranger=_stranger(story.log, line.position),
        question=_("How did it come to this?"),
        causes=_each('<li value="{0.position}">{0.summary}</li>', causes),
    )


def _stranger(log: Log, call: int) -> Markup:
    if not was_led(log, call):
        return Markup()
    quote = _each("<blockquote>{}</blockquote>", filter(None, [strangers_words(log, call)]))
    return Markup('<p class="caution">{}</p>{}').format(stranger_warning(), quote)


def _table(table: Table) -> Markup:
    kinds = ["number" if numeric else "" for numeric in table.numeric()]
    head = _each('<th class="{0[0]}">{0[1]}</th>', zip(kinds, table.headings, strict=True))
    cell = '<td class="{0[0]}" data-label="{0[1]}">{0[2]}</td>'
    rows = (_each(cell, zip(kinds, table.headings, row, strict=True)) for row in table.cells())
    return Markup('<h3>{}</h3><div class="wide"><table><tr>{}</tr>{}</table></div>\n').format(
        table.title, head, _each("<tr>{}</tr>\n", rows)
    )


def _section(title: str, items: Markup) -> Markup:
    return Markup('<h2>{}</h2><ul class="cards">{}</ul>\n').format(title, items)


def _with_code(text: str) -> Markup:
    """Escape `text`, and mark up as code the wakeledger commands that stand between backticks."""
    return Markup(_OWN_COMMAND.sub(r"<code>\1</code>", str(escape(text))))


def _each(template: str, values: Iterable[object]) -> Markup:
    """Fill a trusted `template` once for each value. Values are escaped, unless they are markup already."""
    return Markup().join(map(Markup(template).format, values))
