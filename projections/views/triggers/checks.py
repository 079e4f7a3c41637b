"""The wording of checks: when each fires, what a human confirms, and why one cannot run."""

import json
from collections.abc import Iterator

from eventstore.events.checks import Breakage, CheckFired, Edge
from eventstore.events.triggers import CommandCheck, LineCheck, PortCheck, ProcessCheck, UrlCheck
from projections.folds.state import State
from projections.folds.watches import CheckProgress
from projections.language import _
from projections.views.gate.calls import call_text
from projections.views.phrases import Text, excerpt, quoted, span, visible


def lines_phrase(spec: LineCheck, text: Text, zone: str) -> str:
    conditions = (
        [_("gets a line that matches {match}").format(match=quoted(text["match"]))] if "match" in text else []
    )
    if spec.quiet:
        conditions.append(_("has not grown for {span}").format(span=span(spec.quiet)))
    return _("when {path} {conditions}").format(
        path=excerpt(text.get("path"), 300), conditions=_(" or ").join(conditions)
    )


def command_phrase(spec: CommandCheck, text: Text, zone: str) -> str:
    return _output_phrase(spec, quoted(text.get("command"), 200), text)


def url_phrase(spec: UrlCheck, text: Text, zone: str) -> str:
    return _output_phrase(spec, excerpt(text.get("url"), 200), text)


def _output_phrase(spec: CommandCheck | UrlCheck, subject: str, text: Text) -> str:
    if "field" in text:
        subject = _("the field {field} of {subject}").format(field=excerpt(text["field"]), subject=subject)
    if "match" in text:
        wordings = {
            "changes": _("when the lines from {subject} that match {match} change"),
            "succeeds": _("when the output of {subject} starts to match {match}"),
            "fails": _("when the output of {subject} stops matching {match}"),
        }
    else:
        wordings = {
            "changes": _("when the output of {subject} changes"),
            "succeeds": _("when {subject} starts to succeed"),
            "fails": _("when {subject} starts to fail"),
        }
    condition = wordings[spec.when].format(subject=subject, match=quoted(text.get("match")))
    return _("{condition} (checked every {span})").format(condition=condition, span=span(spec.period))


def process_phrase(spec: ProcessCheck, text: Text, zone: str) -> str:
    return _("when process {pid} ({name}) ends").format(pid=spec.pid, name=excerpt(text.get("name"), 40))


def port_phrase(spec: PortCheck, text: Text, zone: str) -> str:
    return {
        "opens": _("when port {port} opens"),
        "closes": _("when port {port} closes"),
        "changes": _("when port {port} opens or closes"),
    }[spec.when].format(port=spec.port)


def exact_command(spec: CommandCheck, text: Text) -> str:
    why = _(
        "wakeledger itself will run this command every {span}, as you, OUTSIDE the host's sandbox. That is "
        "why you must confirm its exact text, whatever you have granted before."
    )
    lines = [why.format(span=span(spec.period)), call_text(_arguments(text, "command"), text.get("cwd"))]
    if scripts := text.get("scripts"):
        held = _("It stops if one of these scripts changes: {scripts}.")
        lines.append(held.format(scripts=visible(scripts.replace("\n", ", "))))
    lines.append(_("Any other code that it loads, such as a module or a test, runs as it is at the time."))
    return "\n".join(lines)


def exact_url(spec: UrlCheck, text: Text) -> str:
    why = _(
        "wakeledger itself will fetch this address every {span}, from this machine and outside the host's "
        "sandbox. That is why you must confirm it, whatever you have granted before."
    )
    return f"{why.format(span=span(spec.period))}\n{call_text(_arguments(text, 'url'))}"


def _arguments(text: Text, slot: str) -> str | None:
    return None if text.get(slot) is None else json.dumps({slot: text[slot]})


def edge_phrase(event: CheckFired) -> str:
    phrases: dict[Edge, str] = {
        "changed": _("its output changed"),
        "succeeded": _("it succeeds"),
        "failed": _("it fails"),
        "matched": _("new lines match"),
        "unmatched": _("no line matches"),
        "quiet": _("the file has stopped growing"),
        "ended": _("the process has ended"),
        "opened": _("the port is open"),
        "closed": _("the port is closed"),
        "broken": _("it cannot run, because {why}").format(
            why=_breakage_phrase(event.breakage or "no_result")
        ),
    }
    return phrases[event.edge]


def broken_checks(state: State) -> Iterator[str]:
    """These name no detail, since a model reads them too and a detail may be a stranger's text."""
    for trigger in state.triggers.values():
        progress = trigger.progress
        if isinstance(progress, CheckProgress) and progress.breakage and trigger.active:
            yield _(
                "Check {id} cannot run, because {why}. `wakeledger why {position}` has the details."
            ).format(id=trigger.id, why=_breakage_phrase(progress.breakage), position=progress.broken_at)


def _breakage_phrase(breakage: Breakage) -> str:
    return {
        "erased": _("its words were erased; cancel it"),
        "unreadable": _("its file cannot be read"),
        "unreachable": _("its address gives no answer that can be used"),
        "no_result": _("it gives only an error"),
        "too_slow": _("it takes too long"),
        "too_long": _("its output is too long"),
        "scripts_changed": _("its scripts are not those that were confirmed; cancel it and set it again"),
        "rules": _("the shell rules now stop it"),
    }[breakage]
