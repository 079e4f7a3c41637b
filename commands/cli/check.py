"""`check`: what the gate makes of a command. It needs no service, and appends nothing."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import click
import msgspec

from commands.cli.failures import DEGRADED, BadInput
from commands.cli.readers import echo_json, json_option
from commands.home import Home
from commands.service.config import read_policy
from commands.shell import Finding, Inspection, Surroundings, inspect
from commands.shell.calls import Shell
from projections.language import _
from projections.views.phrases import printable


class Request(msgspec.Struct):
    """A line of `--jsonl`. What it leaves out comes from the options."""

    command: str
    shell: Shell | None = None
    cwd: str | None = None


@click.command()
@json_option
@click.option("--jsonl", is_flag=True, help='Answer each {"command", "shell", "cwd"} line of standard input.')
@click.option("--shell", type=click.Choice(get_args(Shell)), default="bash", show_default=True)
@click.option("--cwd", default=".", metavar="FOLDER", help="Where it would run. [default: here]")
@click.option("--no-judge", is_flag=True, help="Use the offline rules alone.")
@click.argument("words", nargs=-1, metavar="-- COMMAND")
def check(as_json: bool, jsonl: bool, shell: Shell, cwd: str, no_judge: bool, words: tuple[str, ...]) -> None:
    """Explain what the gate makes of COMMAND, without running it. Exits 0 if it is allowed, else 3."""
    if jsonl == bool(words):
        raise click.UsageError(_("Give either a command after --, or --jsonl."))
    home = Home.find()
    policy, surroundings = read_policy(home.config), Surroundings.here(home.path)

    def answer(request: Request) -> Inspection:
        folder = str(Path(request.cwd or cwd).absolute())
        return inspect(request.command, request.shell or shell, folder, surroundings, policy.shell)

    if jsonl:
        _answer_lines(answer)
        return
    inspection = answer(Request(words[0] if len(words) == 1 else shlex.join(words)))
    if as_json:
        echo_json(_summary(inspection) | _details(inspection))
    else:
        click.echo(printable(_explanation(inspection)))
    if inspection.findings:
        raise click.exceptions.Exit(DEGRADED)


def _answer_lines(answer: Callable[[Request], Inspection]) -> None:
    """A bad line gets an answer too, so that answers stay beside their questions."""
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


def _summary(inspection: Inspection) -> dict[str, object]:
    rules = [finding.rule for finding in inspection.findings]
    return {"verdict": inspection.verdict, "hard": inspection.hard, "rules": rules}


def _details(inspection: Inspection) -> dict[str, object]:
    return {
        "findings": [_translated(finding) for finding in inspection.findings],
        "harmless": inspection.harmless,
        "outward": inspection.outward,
        "files": {file.path: file.state for file in inspection.files},
    }


def _translated(finding: Finding) -> Finding:
    return msgspec.structs.replace(
        finding, reason=_(finding.reason), safer=finding.safer and _(finding.safer)
    )


def _explanation(inspection: Inspection) -> str:
    if inspection.hard:
        lines = [_("block: a hard rule, which no approval lifts.")]
    elif inspection.findings:
        lines = [_("{verdict}: it runs only if a human approves.").format(verdict=inspection.verdict)]
    else:
        lines = [_("allow: it is harmless.") if inspection.harmless else _("allow: no rule stops it.")]
    for finding in map(_translated, inspection.findings):
        place = f"  ({finding.script})" if finding.script else ""
        lines += ["", f"{finding.rule}: {finding.call}{place}", f"  {finding.reason}"]
        if finding.safer:
            lines.append("  " + _("Safer: {way}").format(way=finding.safer))
    for file in inspection.files:
        if file.state in ("too_large", "secret", "unreadable"):
            lines.append(_("Not looked into: {path} ({state})").format(path=file.path, state=file.state))
    return "\n".join(lines)
