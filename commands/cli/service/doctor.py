"""The `doctor` verb: it checks the configuration, the service and the bridge, and says how to fix each."""

from collections.abc import Iterator
from pathlib import Path

import click

from commands.checkpoints.store.retention import usage
from commands.cli.client import NotAnswering, running_service
from commands.cli.failures import DEGRADED
from commands.cli.hosts.plugin_checks import Check, plugin_checks, ungated_hosts
from commands.cli.hosts.switching import offer_to_switch
from commands.cli.log_options import live_log
from commands.config.reading import BadConfig, read_settings
from commands.home import Home
from commands.hosts.dsh import installer, profiles
from commands.hosts.dsh.profiles import Profile
from commands.hosts.protocol import Pinged
from eventstore.errors import LogError, NoLog
from eventstore.events.base import DAY
from projections.language import _
from projections.views.phrases import printable, span
from projections.views.service.health import Health

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@click.command()
@click.option("--profile", "name", help="Require DSH's bridge in this profile. [default: in any]")
def doctor(name: str | None) -> None:
    """Check the configuration, the service, and that each host has really loaded its bridge or plugin.

    Exits 3 if any check fails.
    """
    home = Home.find()
    found = [profile for profile in profiles.existing_profiles() if name in (None, profile.name)]
    bridged = [profile for profile in found if installer.installed_config(profile)]
    checks = [_config(home), *_checkpoints(home), *(_installation(profile, home) for profile in found)]
    plugins = [] if name else list(plugin_checks(home))  # First, since a hook starts the service.
    checks += [*plugins, *(() if name else ungated_hosts(home))]
    if not (bridged or plugins or found or name):
        text = _("No host is connected. Run `wakeledger claude install`, or the same for `codex` or `dsh`.")
        checks.append(Check("FAIL", text))
    elif not (bridged or plugins):
        text = _("The bridge is not installed under {home}. Run `wakeledger dsh install`, or set DSH_HOME.")
        checks.append(Check("FAIL", text.format(home=profiles.dsh_home())))
    checks += _running(home, bridged, bool(plugins))
    for mark, text in dict.fromkeys(checks):
        click.echo(f"{click.style(mark.ljust(4), fg=_COLOURS[mark])}  {printable(text)}")
    offer_to_switch(bridged)
    if any(check.mark == "FAIL" for check in checks):
        raise SystemExit(DEGRADED)


def _config(home: Home) -> Check:
    try:
        read_settings(home.config)
    except BadConfig as error:
        return Check("FAIL", str(error))
    return Check("ok", _("The configuration is valid."))


def _checkpoints(home: Home) -> Iterator[Check]:
    try:
        settings = read_settings(home.config).checkpoints
    except BadConfig:  # The check of the configuration reports it.
        return
    if settings.turns == "none":
        yield Check("note", _('No turn can be undone, because checkpoints.turns is "none".'))
    projects, size = usage(home.checkpoints)
    text = _(
        "Checkpoints take {used:.0f} of {most} MB in {folder}, and are kept for {days}. Projects copied: {n}."
    ).format(
        used=size / 1e6,
        most=settings.max_megabytes,
        folder=home.checkpoints,
        days=span(settings.keep_days * DAY),
        n=projects,
    )
    yield Check("note" if size / 1e6 > settings.max_megabytes else "ok", text)


def _installation(profile: Profile, home: Home) -> Check:
    config = installer.installed_config(profile)
    if config is None:
        return Check("note", _("Profile {name} has no bridge, so it runs ungated.").format(name=profile.name))
    if Path(config["home"]) != home.path:
        fault = _("reports to another home, {path}").format(path=config["home"])
    elif not Path(config["command"][0]).exists():
        fault = _("needs a Python that is gone, {path}").format(path=config["command"][0])
    elif not installer.is_current(profile):
        fault = _("is damaged, or from another release")
    else:
        return Check("ok", _("The bridge is installed in profile {name}.").format(name=profile.name))
    text = _("The bridge in profile {name} {fault}. Run `wakeledger dsh install`, and restart DSH.")
    return Check("FAIL", text.format(name=profile.name, fault=fault))


def _log(home: Home) -> Iterator[Check]:
    """Whether the log is what keeps the service from starting. A running service reports its own."""
    try:
        with live_log(home) as log:
            log.head()
    except LogError as error:
        if type(error) is not NoLog:  # The first start makes a log.
            yield Check("FAIL", str(error))


def _running(home: Home, bridged: list[Profile], has_plugins: bool) -> Iterator[Check]:
    try:
        client = running_service(home)
    except NotAnswering as silence:
        yield Check("FAIL", silence.message)
        return
    if client is None:
        text = _("The service is not running. Start it with `wakeledger serve`.")
        if not home.stopped_marker.exists():
            more = _("A host should have started it, so look at what the host prints, and in {path}.")
            text += " " + more.format(path=home.path / "service.log")
        yield Check("FAIL", text)
        yield from _log(home)
        return
    yield Check("ok", _("The service answers at {url}").format(url=client.url))
    answers = {each.host: each for each in client.post("/control/ping", None, list[Pinged]) if each.answered}
    answering = {profile: answers.get(installer.host_id(profile)) for profile in bridged}
    for profile, answer in answering.items():
        if answer:
            yield Check("ok", _("The bridge in profile {name} answered just now.").format(name=profile.name))
            tested = profiles.is_tested(answer.version)
            yield Check("ok" if tested else "note", profiles.version_message(answer.version))
        else:
            text = _(
                "No answer from profile {name}. If DSH is running with it, the bridge did not load and "
                "tools run ungated: restart DSH, and read its warnings."
            )
            yield Check(
                "note" if has_plugins or any(answering.values()) else "FAIL", text.format(name=profile.name)
            )
    health = client.get("/v1/health", Health)
    yield from (Check("FAIL", problem) for problem in health.problems)
    yield from (Check("note", warning) for warning in health.warnings)
