"""The evidence that a gate decision keeps of a call, and screening the call again from that evidence."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from commands.config.settings import Settings
from commands.config.tools import ToolProfile
from commands.gate.examination import examine, findings_of, read_arguments, subject_of, with_inspection
from commands.gate.judge.question import question_digest
from commands.gate.shell import File, Inspection, NotRecorded, Protected, Surroundings, read_recording
from commands.gate.shell.facts import Fact, no_survey, recorded_survey
from commands.gate.shells import Shells
from commands.gate.teaching.team_rules import TeamRules
from eventstore.events.gate import GateDecided, Judgement, Screening
from eventstore.masking import MASK

# The most characters that are kept of a call's arguments, and of all its scripts together.
MAX_STORED = 300_000

_CONCLUSIONS = ("reason", "shells", "patterns", "project")  # The slots that a screening does not read.

MissingInput = Literal["erased", "masked", "unread", "unjudged"]


class Rescreened(NamedTuple):
    """A screening that was made again, and what was missing for it.

    After `erased` or `unread` the screening is the recorded one. After the others it is a best effort.

    erased    words that the screening needs are gone
    unread    the screening needs a file that was never read, or text that was too long to keep
    masked    a secret was masked in the text that was screened
    unjudged  the judge would be asked now, and was not asked this question then
    """

    screening: Screening
    missing: MissingInput | None = None


class _Machine(Struct, omit_defaults=True):
    home: str
    temp: tuple[str, ...]
    wakeledger_home: str
    platform: str
    files: list[File]
    protected: Protected = Protected()
    links: dict[str, str] = {}
    shells: Shells | None = None  # Their state before the call.
    facts: tuple[Fact, ...] | None = None  # None in format 1, which surveyed no workspace.


def call_slots(arguments: Any, cwd: str) -> dict[str, str]:
    text = json.dumps(arguments, ensure_ascii=False)
    if len(text) > MAX_STORED and isinstance(arguments, dict):
        # Shortest first, so that a file's contents cannot push its path out of the record.
        text = json.dumps(
            dict(sorted(arguments.items(), key=lambda each: len(str(each[1])))), ensure_ascii=False
        )
    return {"arguments": text[:MAX_STORED], "cwd": cwd}


def machine_slots(
    surroundings: Surroundings, inspection: Inspection, shells: Shells | None = None
) -> dict[str, str]:
    """Each script has a slot to itself, so that it is masked as the text that it is."""
    slots, listed, room = {}, [], MAX_STORED
    for index, file in enumerate(inspection.files):
        fits = len(file.text) <= room
        listed.append(File(file.path, file.state if fits else "present"))
        if fits and file.text:
            slots[f"script.{index}"] = file.text
            room -= len(file.text)
    here = surroundings
    # The list of protected paths is long, and makes no difference to a call that breaks no rule.
    protected = here.protected if inspection.findings else Protected(variables=here.protected.variables)
    machine = _Machine(
        here.home,
        here.temp,
        here.wakeledger_home,
        here.platform,
        listed,
        protected,
        inspection.links,
        shells,
        inspection.facts,
    )
    return {"machine": json.dumps(msgspec.to_builtins(machine), ensure_ascii=False), **slots}


def with_kind(decided: GateDecided, profile: ToolProfile | None) -> GateDecided:
    """The same decision, with the kind of tool that `profile` gives. Format 1 recorded no kinds."""
    return replace(decided, screening=replace(decided.screening, kind=profile.kind if profile else None))


def screen_again(
    decided: GateDecided, text: Mapping[str, str | None], settings: Settings, profile: ToolProfile | None
) -> Rescreened:
    """Screen a call from its event's slots alone. Under the same settings, the recorded screening results.

    If team rules applied, `text` must have theirs as `team_rules`.
    """
    recorded = with_kind(decided, profile).screening
    inputs = {slot: words for slot, words in text.items() if slot not in _CONCLUSIONS}
    kept = {slot: words for slot, words in inputs.items() if words is not None}
    if len(kept) < len(inputs):
        return Rescreened(recorded, "erased")
    masked = any(MASK in words for words in kept.values())
    try:
        again = _screened(decided.tool, profile, recorded, kept, settings)
    except (json.JSONDecodeError, msgspec.DecodeError, NotRecorded):
        return Rescreened(recorded, "masked" if masked else "unread")
    return again._replace(missing="masked") if masked and not again.missing else again


def _screened(
    tool: str, profile: ToolProfile | None, recorded: Screening, text: Mapping[str, str], settings: Settings
) -> Rescreened:
    arguments = json.loads(text["arguments"])
    glance = read_arguments(tool, profile, arguments, settings)
    room = glance.room and (recorded.room or glance.room)
    screening = replace(recorded, room=room, outward=glance.outward, posts=glance.posts)
    if (subject := subject_of(profile, arguments, text["cwd"])) is None:
        return Rescreened(screening)
    if "machine" not in text:  # The bridge settled the call during an outage.
        raise NotRecorded
    machine = msgspec.convert(json.loads(text["machine"]), _Machine)
    team = None
    if recorded.team_rules:
        team = msgspec.json.decode(text["team_rules"], type=TeamRules)
        team = team if recorded.team_rules.trusted else team.untrusted()
    examination = examine(subject, _surroundings(machine, text), settings, shells=machine.shells, team=team)
    judgement: Judgement | None = None
    missing: MissingInput | None = None
    # The judge also hears of a command whose offences are always allowed, if the command does more.
    judged_too = bool(recorded.judgement and recorded.patterns and recorded.patterns.parts)
    if (examination.needs_judge or judged_too) and settings.judge.enabled:
        answer = recorded.judgement
        if answer and (answer.unjudged or answer.question == question_digest(settings.judge)):
            judgement = answer
        elif not recorded.degraded:
            missing = "unjudged"
    inspection = examination.inspection
    findings = findings_of(inspection, judgement, recorded.degraded, settings.judge)
    return Rescreened(
        replace(with_inspection(screening, inspection), findings=findings, judgement=judgement), missing
    )


def _surroundings(machine: _Machine, text: Mapping[str, str]) -> Surroundings:
    files = (replace(file, text=text.get(f"script.{index}", "")) for index, file in enumerate(machine.files))
    return Surroundings(
        machine.home,
        machine.temp,
        machine.wakeledger_home,
        machine.platform,
        read_recording(files),
        machine.protected,
        lambda path: machine.links.get(path, path),
        no_survey if machine.facts is None else recorded_survey(machine.facts),
        text["cwd"],
    )
