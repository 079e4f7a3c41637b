"""`wakeledger check`: explain the gate's verdict on a command. It needs no service and records nothing."""

import shlex
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import get_args

import click
import msgspec

from commands.cli.failures import DEGRADED, BadInput
from commands.cli.gate.taught import Taught
from commands.cli.output import echo_json, json_option
from commands.config.reading import read_settings
from commands.config.settings import Settings
from commands.gate.examination import Subject, examine, verdict_for
from commands.gate.shell import Inspection, Surroundings, Violation
from commands.gate.shell.calls import Shell
from commands.gate.shell.survey import DiskSurvey
from commands.home import Home
from commands.hosts.claude import protected as claude
from commands.hosts.codex import protected as codex
from commands.hosts.dsh import protected as dsh
from commands.hosts.dsh.offline import OfflineCall, examine_offline
from commands.hosts.protected import protected_with
from eventstore.events.gate import Judgement, Verdict
from projections.language import _
from projections.views.gate.judge import judge_reason, judgement_text
from projections.views.phrases import printable

# What each adapter protects. The adapters themselves take too long to import, and a test compares the two.
PROTECTED_BY_HOSTS = (dsh.protected, claude.protected, codex.protected)


class Request(msgspec.Struct):
    """One input line of `--jsonl`. Missing fields take their values from the command-line options."""

    command: str
    shell: Shell | None = None
    cwd: str | None = None


class Answer(msgspec.Struct):
    verdict: Verdict
    inspection: Inspection
    judgement: Judgement | None
    allowed_by: tuple[str, ...] = ()  # The lessons that lift the objections.


@click.command()
@json_option
@click.option("--jsonl", is_flag=True, help='Answer each {"command", "shell", "cwd"} line of standard input.')
@click.option("--shell", type=click.Choice(get_args(Shell)), default="bash", show_default=True)
@click.option(
    "--cwd", default=".", metavar="FOLDER", help="The folder to run the command in. [default: here]"
)
@click.option("--no-judge", is_flag=True, help="Use the offline rules alone.")
@click.option("--on-disk", is_flag=True, help="Allow what has nothing to lose on disk, as for a live call.")
@click.option("--dsh-call", is_flag=True, hidden=True)  # For the bridge in an outage.
@click.argument("words", nargs=-1, metavar="-- COMMAND")
def check(
    as_json: bool,
    jsonl: bool,
    shell: Shell,
    cwd: str,
    no_judge: bool,
    on_disk: bool,
    dsh_call: bool,
    words: tuple[str, ...],
) -> None:
    """Explain the gate's verdict on COMMAND, without running it. Exits 0 if it is allowed, else 3."""
    if not dsh_call and jsonl == bool(words):
        raise click.UsageError(_("Give either a command after --, or --jsonl."))
    home = Home.find()
    settings, surroundings = (
        read_settings(home.config),
        Surroundings.here(home.path, protected_with(each() for each in PROTECTED_BY_HOSTS)),
    )

    taught = Taught(home, surroundings)
    team_rules = cache(taught.team_rules)

    def answer(request: Request) -> Answer:
        folder = str(Path(request.cwd or cwd).absolute())
        subject = Subject(request.shell or shell, request.command, folder)
        surveyed = msgspec.structs.replace(surroundings, survey=DiskSurvey(lenient=on_disk))
        examination = examine(subject, surveyed, settings, team=team_rules(subject.directory))
        judgement = None
        if not no_judge:
            # Imported late because it loads asyncio and ssl. During an outage the bridge starts `check` for
            # every command, so start-up time matters.
            from commands.gate.judge.judge import judge_once

            judgement = judge_once(examination, home, settings.judge)
        inspection = examination.inspection
        verdict = verdict_for(judgement.probability, settings.judge) if judgement else inspection.verdict
        allowed_by = () if verdict == "allow" else taught.allowing(examination)
        return Answer("allow" if allowed_by else verdict, inspection, judgement, allowed_by)

    if jsonl:
        _answer_lines(answer)
        return
    if dsh_call:
        _answer_bridge(surroundings, settings)
        return
    given = answer(Request(words[0] if len(words) == 1 else shlex.join(words)))
    if as_json:
        echo_json(_summary(given) | _details(given))
    else:
        click.echo(printable(_explanation(given)))
        if settings.gate.watch_only and given.verdict != "allow":
            click.echo(
                "\n" + _("Watch-only mode is on: only hard rules and the gate's own stop a live call.")
            )
    if given.verdict != "allow":
        raise click.exceptions.Exit(DEGRADED)


def _answer_bridge(surroundings: Surroundings, settings: Settings) -> None:
    """Check the call on standard input. Print why it is stopped, or the state that it leaves in a shell."""
    call = msgspec.json.decode(click.open_file("-", "rb").read(), type=OfflineCall)
    if (examination := examine_offline(call, surroundings, settings)) is None:
        return
    inspection = examination.inspection
    if inspection.verdict != "allow":
        click.echo(printable(_explanation(Answer(inspection.verdict, inspection, None))))
        raise click.exceptions.Exit(DEGRADED)
    if examination.shells:
        click.echo(examination.shells.encoded())


def _answer_lines(answer: Callable[[Request], Answer]) -> None:
    """Answer each line of standard input. A bad line gets an answer too, so that the lines stay paired."""
    first_problem = ""
    for number, line in enumerate(click.open_file("-", encoding="utf-8-sig", errors="replace"), 1):
        if not line.strip():
            continue
        try:
            request = msgspec.json.decode(line, type=Request)
        except msgspec.DecodeError as error:
            problem = _("Line {number}: {problem}").format(number=number, problem=error)
            first_problem = first_problem or problem
            echo_json({"verdict": "escalate", "hard": False, "rules": [], "error": problem})
        else:
            echo_json(_summary(answer(request)))
    if first_problem:
        raise BadInput(printable(first_problem))


def _summary(answer: Answer) -> dict[str, object]:
    rules = [finding.rule for finding in answer.inspection.findings]
    if answer.judgement and answer.verdict != "allow":
        rules.append("destroys-data")
    return {"verdict": answer.verdict, "hard": answer.inspection.hard, "rules": rules}


def _details(answer: Answer) -> dict[str, object]:
    inspection = answer.inspection
    return {
        "findings": [_translated(finding) for finding in inspection.findings],
        "harmless": inspection.harmless,
        "outward": inspection.outward,
        "files": {file.path: file.state for file in inspection.files},
        "judgement": answer.judgement,
        "allowed_by": answer.allowed_by,
    }


def _translated(finding: Violation) -> Violation:
    return msgspec.structs.replace(
        finding, reason=_(finding.reason), safer=finding.safer and _(finding.safer)
    )


def _explanation(answer: Answer) -> str:
    inspection, judgement = answer.inspection, answer.judgement
    if inspection.hard:
        lines = [_("block: the command breaks a hard rule, which no approval lifts.")]
    elif answer.allowed_by:
        return _("allow: the command is always allowed here ({ids}).").format(
            ids=", ".join(answer.allowed_by)
        )
    elif answer.verdict != "allow":
        lines = [_("{verdict}: the command runs only if a human approves.").format(verdict=answer.verdict)]
    else:
        lines = [
            _("allow: the command is harmless.")
            if inspection.harmless
            else _("allow: no rule stops the command.")
        ]
    if judgement:
        lines.append(judge_reason(judgement, answer.verdict) or judgement_text(judgement))
    for finding in map(_translated, inspection.findings):
        place = f"  ({finding.script})" if finding.script else ""
        lines += ["", f"{finding.rule}: {finding.call}{place}", f"  {finding.reason}"]
        if finding.safer:
            lines.append("  " + _("Safer: {way}").format(way=finding.safer))
    for file in inspection.files:
        if file.state in ("too_large", "secret", "unreadable"):
            lines.append(_("File not inspected: {path} ({state})").format(path=file.path, state=file.state))
    return "\n".join(lines)
