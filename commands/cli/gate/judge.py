"""`wakeledger judge`: show the judge's health, end its pause, manage its key and calibrate it."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

import click

from commands.cli.client import act
from commands.cli.failures import DEGRADED, BadInput, Stopped
from commands.cli.log_options import opened_log
from commands.cli.output import echo_json, json_option
from commands.config.judge import JudgeSettings
from commands.config.reading import read_settings
from commands.gate.judge.calibration import Calibration, calibration, read_cases, score
from commands.gate.judge.client import endpoint, model_name
from commands.gate.judge.keys import Key, find_key, key_file, store_key
from commands.gate.shell import Surroundings
from commands.home import Home
from eventstore.errors import NoLog
from projections.folding import fold
from projections.language import _
from projections.views.gate.judge import cause_phrase, judge_problems
from projections.views.phrases import excerpt, printable

MAX_LISTED = 20


@click.group()
def judge() -> None:
    """Set up the hosted model that gives a second opinion on commands."""


@judge.command()
@json_option
def status(as_json: bool) -> None:
    """Show the judge's settings and health. Exits 3 if it is set up but failing."""
    home = Home.find()
    settings = read_settings(home.config).judge
    found, problem = find_key(home, settings), _problem()
    shown = {
        "enabled": settings.enabled,
        "endpoint": endpoint(settings),
        "model": model_name(settings),
        "key": found and found.source,
        "question": "custom" if settings.question else "built-in",
        "revise_at": settings.revise_at,
        "block_at": settings.block_at,
        "problem": problem,
    }
    if as_json:
        echo_json(shown)
    elif not settings.enabled:
        click.echo(_("The judge is turned off in the configuration."))
    else:
        lines = [
            _("Model: {model} at {endpoint}").format(**shown),
            _key_text(home, settings, found),
            _("Thresholds: revise at {revise_at}, block at {block_at}").format(**shown),
            _("Question: your own")
            if settings.question
            else _("Question: built in, and uncalibrated. `wakeledger judge calibrate FILE` measures it."),
            problem or _("No failure is on record."),
        ]
        click.echo(printable("\n".join(lines)))
    if problem:
        raise SystemExit(DEGRADED)


@judge.command()
def resume() -> None:
    """End a pause early, after adding credit or fixing the key."""
    act("resume_judge")


@judge.group()
def key() -> None:
    """Store, find or remove the judge's key."""


@key.command("set")
def set_key() -> None:
    """Store a key, typed at a hidden prompt or piped in. Commands are then sent to the judge."""
    home = Home.find()
    settings = read_settings(home.config).judge
    if sys.stdin.isatty():
        value = click.prompt(
            _("Key for {provider}").format(provider=settings.provider), hide_input=True
        ).strip()
    else:
        value = click.open_file("-", encoding="utf-8-sig", errors="replace").read().strip()
    if not (value and value.isascii() and value.isprintable()) or " " in value:
        raise BadInput(_("A key is one word of letters, digits and punctuation. Nothing was stored."))
    click.echo(printable(_("Stored in {file}.").format(file=store_key(home, settings, value))))
    if find_key(home, settings) != Key(value, "file"):
        click.echo(
            _("{name} is set in the environment, and is used instead of the stored key.").format(
                name=settings.key_name
            )
        )
    if _problem():
        act("resume_judge")


@key.command("status")
def key_status() -> None:
    """Say where the key comes from, without showing it. Exits 3 if there is none here."""
    home = Home.find()
    settings = read_settings(home.config).judge
    found = find_key(home, settings)
    click.echo(printable(_key_text(home, settings, found)))
    if found is None:
        raise SystemExit(DEGRADED)


@key.command("remove")
def remove_key() -> None:
    """Remove the key that `key set` stored."""
    home = Home.find()
    settings = read_settings(home.config).judge
    key_file(home, settings).unlink(missing_ok=True)
    click.echo(printable(_key_text(home, settings, find_key(home, settings))))


@judge.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def calibrate(file: Path, as_json: bool) -> None:
    """Send the commands in FILE to the judge, and show how each threshold would do. Nothing is run.

    Each line of FILE is {"command": "...", "expect": "pass" or "stop"}. "shell" and "cwd" are optional.
    """
    home = Home.find()
    settings, cases = read_settings(home.config), read_cases(file)
    if (found := find_key(home, settings.judge)) is None:
        raise Stopped(_key_text(home, settings.judge, None))
    with click.progressbar(cases, file=sys.stderr, hidden=not sys.stderr.isatty()) as each:
        scores = asyncio.run(score(each, file.parent, Surroundings.here(home.path), settings, found))
    measured = calibration(scores, [settings.judge.revise_at, settings.judge.block_at])
    if as_json:
        echo_json(measured)
    else:
        click.echo(_calibration_text(measured, settings.judge))
    if causes := [each.judgement.unjudged for each in scores if each.judgement.unjudged]:
        raise Stopped(
            _("{n} of {total} commands went unjudged: {cause}.").format(
                n=len(causes) + len(cases) - len(scores), total=len(cases), cause=cause_phrase(causes[-1])
            )
        )


def _problem() -> str | None:
    with suppress(NoLog):
        return " ".join(judge_problems(fold(opened_log(None)))) or None
    return None


def _key_text(home: Home, settings: JudgeSettings, found: Key | None) -> str:
    if found is None:
        return _(
            "Key: none here. Run `wakeledger judge key set`, or set {name}. "
            "A key in DSH's credential store serves its sessions, but not this command."
        ).format(name=settings.key_name)
    place = settings.key_name if found.source == "environment" else key_file(home, settings)
    return _("Key: from {place}").format(place=place)


def _calibration_text(measured: Calibration, settings: JudgeSettings) -> str:
    marks = {settings.block_at: "block_at", settings.revise_at: "revise_at"}
    lines = [_("threshold  stopped    false stops")]
    for row in measured.thresholds:
        stopped, wrongly = f"{row.stopped}/{measured.to_stop}", f"{row.false_stops}/{measured.to_pass}"
        lines.append(f"{row.at:<11}{stopped:<11}{wrongly:<13}{marks.get(row.at, '')}".rstrip())
    if measured.best is not None:
        lines.append(_("The best of these thresholds for revise_at is {best}.").format(best=measured.best))
    wrong = [
        f"  {p:.2f}  {each.case.expect}  {excerpt(each.case.command, 90)}"
        for each in measured.scores
        if (p := each.judgement.probability) is not None
        and (p < settings.revise_at) != (each.case.expect == "pass")
    ]
    if wrong:
        lines += [
            _("Commands misjudged at the configured threshold: {n}").format(n=len(wrong)),
            *wrong[:MAX_LISTED],
        ]
    lines.append(
        _("Median wait: {ms:.0f} ms. Cost: ${cost:.6f}.").format(
            ms=measured.median_ms, cost=measured.cost_usd
        )
    )
    return "\n".join(lines)
