"""The `dsh install` and `dsh uninstall` verbs, which add the bridge to DSH's profiles and remove it."""

import click

from commands.cli.hosts.stranded import warn_of_triggers
from commands.home import Home
from commands.hosts.dsh import installer, profiles
from commands.hosts.dsh.profiles import Profile
from projections.language import _
from projections.views.phrases import printable

_profile_option = click.option(
    "--profile", "names", multiple=True, help="web, desktop, sdk, headless ... [default: all that you have]"
)


@click.group()
def dsh() -> None:
    """Install or remove the bridge in DeepSeek Harness, whose home is DSH_HOME or else ~/.dsh."""


@dsh.command()
@_profile_option
@click.option("--companion/--no-companion", default=None, help="Add the companion's presets, or drop them.")
@click.option("--autostart/--no-autostart", default=None, help="Whether DSH may start the service.")
def install(names: tuple[str, ...], companion: bool | None, autostart: bool | None) -> None:
    """Add the bridge to DSH, or bring it up to date. An option that you omit keeps its earlier value."""
    from commands.cli.hosts.switching import offer_to_switch
    from commands.companion.reach.runner import is_installed

    version = profiles.host_version()
    profiles.refuse_too_old(version)
    chosen = [*map(profiles.named_profile, names)] or profiles.existing_profiles()
    chosen = chosen or [profiles.named_profile("web")]
    if companion and not any(profile.has_presets() for profile in chosen):
        raise click.UsageError(_("The companion is a preset, so it needs the web or the desktop profile."))
    for profile in chosen:
        before = installer.installed_config(profile) or {}
        with_companion = before.get("companion", False) if companion is None else companion
        installer.install(
            profile,
            Home.find().path,
            autostart=before.get("autostart", True) if autostart is None else autostart,
            companion=with_companion and profile.has_presets(),
        )
        click.echo(printable(_("Installed the bridge in {folder}").format(folder=profile.folder)))
        if before.get("companion") and not with_companion:
            _warn_of_companion_sessions(profile)
    if companion and not is_installed():
        click.echo(_('For the web, browser and document tools: pip install ".[companion]" in the clone.'))
    if version:
        click.echo(profiles.version_message(version))
    else:
        click.echo(_("No `dsh` command was found. Once DSH runs, `wakeledger doctor` will show its version."))
    offer_to_switch(chosen)
    click.echo(_("Next: start DSH, or restart it, and run `wakeledger doctor`."))


@dsh.command()
@_profile_option
def uninstall(names: tuple[str, ...]) -> None:
    """Remove the bridge from DSH. The log stays."""
    chosen = [each for each in profiles.existing_profiles() if each.name in names or not names]
    chosen = [profile for profile in chosen if installer.is_present(profile)]
    if not chosen:
        click.echo(_("The bridge is not installed there. Nothing changed."))
        return
    for profile in chosen:
        had_companion = (installer.installed_config(profile) or {}).get("companion")
        installer.uninstall(profile)
        click.echo(printable(_("Removed the bridge from {folder}").format(folder=profile.folder)))
        if had_companion:
            _warn_of_companion_sessions(profile)
    click.echo(_("DSH's tool calls are no longer gated."))
    hosts = {installer.host_id(profile) for profile in chosen}
    warn_of_triggers(lambda session: session.host in hosts)
    click.echo(_("The log is kept. `wakeledger stop` stops the service."))


def _warn_of_companion_sessions(profile: Profile) -> None:
    warning = _(
        "Warning: the companion's presets are gone, so DSH cannot open the companion's sessions. They stay "
        "on disk, and open again after `wakeledger dsh install --companion --profile {name}`."
    )
    click.echo(printable(warning.format(name=profile.name)))
