"""Sentences about what a human has taught the gate."""

from eventstore.events import teaching
from projections.language import _
from projections.views.gate.teaching import pattern_lines
from projections.views.gate.team_file import TEAM_FILE
from projections.views.phrases import Text, excerpt, quoted
from projections.views.sentences import sentence


@sentence.register
def _allowed(event: teaching.AlwaysAllowed, text: Text, zone: str) -> str:
    patterns = quoted("; ".join(pattern_lines(text)), 300)
    return _("From now on the user allows {patterns}, as {id}.").format(patterns=patterns, id=event.id)


@sentence.register
def _seen(event: teaching.TeamRulesSeen, text: Text, zone: str) -> str:
    wording = _("The gate read {file} in {folder}.") if event.content else _("{file} is gone from {folder}.")
    return wording.format(file=TEAM_FILE, folder=excerpt(text.get("project")))


@sentence.register
def _trusted(event: teaching.TeamRulesTrusted, text: Text, zone: str) -> str:
    wording = _("The user trusted what {file} in {folder} relaxes, as {id}.")
    return wording.format(file=TEAM_FILE, folder=excerpt(text.get("project")), id=event.id)


@sentence.register
def _ended(event: teaching.LessonEnded, text: Text, zone: str) -> str:
    return (_("The user revoked {id}.") if event.revoked else _("{id} no longer holds.")).format(id=event.id)
