"""The patterns that "always allow" would keep of a command: digests for the log, and words for the human."""

from collections.abc import Sequence
from typing import NamedTuple

from commands.gate.digests import Digest, versions_of
from commands.gate.examination import Examination
from commands.gate.shell.offences import Offence
from commands.gate.teaching.team_rules import UNREADABLE_RULE, real
from eventstore.events.gate import Part, Patterns
from projections.language import _
from projections.views.phrases import visible

# These rules say that the command could not be inspected, so it may hide what a hard rule would stop.
_UNINSPECTED = {"too-large", "unknown-shell-state", UNREADABLE_RULE}
_MAX_SHOWN = 200


class Offer(NamedTuple):
    patterns: Patterns
    text: dict[str, str]  # The slots `patterns` and `project`.


def offer_for(
    examination: Examination, project: str, digest: Digest, shell_state: Sequence[object] = ()
) -> Offer | None:
    """None if the command can only be approved one call at a time."""
    subject, inspection = examination.subject, examination.inspection
    rules = {each.rule for each in inspection.findings}
    firm = inspection.hard or any(rule.startswith("self-") or rule in _UNINSPECTED for rule in rules)
    if firm or not subject.is_command:
        return None
    place = real(project)
    versions = [*versions_of(inspection.files), *filter(None, shell_state)]
    command = digest(place, real(subject.directory), subject.text.strip(), versions)
    exactly = _exactly(subject.text.strip(), subject.directory)

    offences = [each for each in inspection.offences if each.rule in rules]
    offences += [Offence(rule) for rule in sorted(rules - {each.rule for each in offences})]
    parts, lines = [], []
    for each in offences:
        keys = [digest(place, each.rule, key) for key in each.keys] or [digest(each.rule, command)]
        parts.append(Part(each.rule, tuple(keys)))
        lines.append(f"{each.rule}: {each.shown or exactly}")
    shown = "\n".join(visible(line).replace("\n", "⏎") for line in dict.fromkeys(lines or [exactly]))
    patterns = Patterns(command, tuple(dict.fromkeys(parts)), bool(project))
    return Offer(patterns, {"patterns": shown, "project": project})


def _exactly(command: str, folder: str) -> str:
    start = command if len(command) <= _MAX_SHOWN else f"{command[:_MAX_SHOWN]}…"
    return _("exactly the command “{command}” in {folder}").format(command=start, folder=folder)
