"""How each kind of trigger is put into words. `projections.queries.kinds` explains the table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from eventstore.events.triggers import BasicWatch, Spec
from eventstore.log import Log
from projections.folds.notices import Notice
from projections.folds.state import State
from projections.language import _
from projections.queries.kinds import PerKind
from projections.queries.limits import resumed_by
from projections.views.grants.limits import resuming_text
from projections.views.phrases import Text
from projections.views.triggers import checks
from projections.views.triggers.alarms import alarm_phrase, alarms_paragraph, retry_phrase
from projections.views.triggers.notices import Draft, Fired, whole_notice
from projections.views.triggers.rooms import room_phrase, rooms_paragraph
from projections.views.triggers.watches import files_phrase, watches_paragraph, webhook_phrase

Paragraph = Callable[[Draft, list[Fired]], str]


class Wording(NamedTuple):
    phrase: Callable[[Any, Text, str], str]  # Takes a spec of the kind, its slots and a time zone.
    notice: Paragraph  # Kinds that name the same function share one paragraph.
    exact: Callable[[Any, Text], str] | None = None  # What a human must read whole before confirming.


WORDING = PerKind(
    alarm=Wording(alarm_phrase, alarms_paragraph),
    retry=Wording(retry_phrase, alarms_paragraph),
    room=Wording(room_phrase, rooms_paragraph),
    files=Wording(files_phrase, watches_paragraph),
    webhook=Wording(webhook_phrase, watches_paragraph),
    lines=Wording(checks.lines_phrase, watches_paragraph),
    command=Wording(checks.command_phrase, watches_paragraph, checks.exact_command),
    url=Wording(checks.url_phrase, watches_paragraph, checks.exact_url),
    process=Wording(checks.process_phrase, watches_paragraph),
    port=Wording(checks.port_phrase, watches_paragraph),
)


def spec_phrase(spec: Spec, text: Text, zone: str) -> str:
    """When a trigger fires, in words. `text` holds the trigger's slots."""
    phrase = WORDING.of(spec).phrase(spec, text, zone)
    return _("once, {when}").format(when=phrase) if isinstance(spec, BasicWatch) and spec.once else phrase


def exact_text(spec: Spec, text: Text) -> str | None:
    """What a trigger would itself run or fetch, and why a human is asked. None if it only looks."""
    exact = WORDING.of(spec).exact
    return exact(spec, text) if exact else None


def notice_text(log: Log, state: State, notice: Notice, zone: str) -> str:
    """The message that a notice puts in its session. Its paragraphs stand in the order of the kinds."""
    if work := resumed_by(state, notice.session, notice.id):
        return resuming_text(log, work)
    paragraphs: dict[Paragraph, list[Fired]] = {wording.notice: [] for wording in WORDING}
    for part in notice.parts:
        spec, text = part.armed.spec, log.text(part.armed.words)
        paragraphs[WORDING.of(spec).notice].append(Fired(part, text, spec_phrase(spec, text, zone)))
    draft = Draft(log, state, notice, zone)
    return whole_notice(draft, (write(draft, fires) for write, fires in paragraphs.items() if fires))
