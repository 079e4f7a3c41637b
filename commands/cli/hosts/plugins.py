"""The verbs `claude` and `codex`, which add our plugin to those hosts and remove it."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from commands.cli.client import at_a_terminal
from commands.cli.hosts.stranded import warn_of_triggers
from commands.decide.base import Rejected
from commands.home import Home
from commands.hosts.claude.dialect import Claude
from commands.hosts.codex import trust
from commands.hosts.codex.dialect import Codex
from commands.hosts.hooks import plugin
from commands.hosts.hooks.dialect import Dialect
from commands.hosts.hooks.installation import Installation, installation_of
from projections.language import _
from projections.views.hosts import host_name
from projections.views.phrases import printable


@click.group()
def claude() -> None:
    """Install or remove the plugin in Claude Code, whose home is CLAUDE_CONFIG_DIR or else ~/.claude."""


@click.group()
def codex() -> None:
    """Install or remove the plugin in Codex, whose home is CODEX_HOME or else ~/.codex."""


def _install_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--wake-closed/--no-wake-closed", default=None, help="Whether a wake may start the agent itself."
    )(command)
    return click.option(
        "--autostart/--no-autostart", default=None, help="Whether the plugin may start the service."
    )(command)


@claude.command("install")
@_install_options
def install_claude(wake_closed: bool | None, autostart: bool | None) -> None:
    """Add the plugin, or bring it up to date. An option that you omit keeps its earlier value."""
    _install(Claude(), wake_closed, autostart)
    _say_what_is_next(Claude())


@codex.command("install")
@_install_options
@click.option("--trust-hooks", is_flag=True, help="Have Codex trust the plugin's hooks, without asking.")
def install_codex(wake_closed: bool | None, autostart: bool | None, trust_hooks: bool) -> None:
    """Add the plugin, or bring it up to date. An option that you omit keeps its earlier value."""
    installed = _install(Codex(), wake_closed, autostart)
    if not trust.all_trusted(installed):
        question = _("Codex runs a hook only if you trust it. Trust wakeledger's hooks, and no others?")
        if trust_hooks or (at_a_terminal() and click.confirm(question)):
            trust.trust(installed)
            click.echo(_("Codex now trusts wakeledger's hooks."))
        else:
            click.echo(untrusted_text())
    _say_what_is_next(Codex())


@claude.command("uninstall")
def uninstall_claude() -> None:
    """Remove the plugin. The log stays."""
    _uninstall(Claude())


@codex.command("uninstall")
def uninstall_codex() -> None:
    """Remove the plugin, and Codex's trust in its hooks. The log stays."""
    _uninstall(Codex(), trust.forget)


def untrusted_text() -> str:
    return _(
        "Codex does not trust wakeledger's hooks, so it runs ungated. Trust them under /hooks in Codex, or "
        "run `wakeledger codex install --trust-hooks`."
    )


def too_old_text(dialect: Dialect, version: str) -> str:
    wording = _("{host} {version} is too old. wakeledger needs {tested} or later: update {host} first.")
    return wording.format(host=host_name(dialect.kind), version=version, tested=dialect.tested_version)


def _find(dialect: Dialect) -> Installation:
    """The host as this shell finds it, with the choices of an earlier `install`."""
    before = installation_of(Home.find(), dialect.kind)
    if not (program := _program(dialect, before)):
        problem = _("No `{program}` command was found. Install {host}, or add it to PATH.")
        raise click.ClickException(problem.format(program=dialect.kind, host=host_name(dialect.kind)))
    found = Installation(program, str(dialect.default_home()))
    if before:
        _refuse_a_second_folder(dialect, Path(before.host_home))
        found.autostart, found.wake_closed = before.autostart, before.wake_closed
    return found


def _program(dialect: Dialect, before: Installation | None) -> str | None:
    found = shutil.which(dialect.kind) or (before and shutil.which(before.program))
    return str(Path(found).absolute()) if found else None


def _refuse_a_second_folder(dialect: Dialect, first: Path) -> None:
    """The first would keep the plugin, but its settings would be unprotected and its sessions never woken."""
    if first.exists() and first.resolve() != dialect.default_home().resolve():
        problem = _(
            "The plugin is installed in {first}, but this shell's {host} uses {second}. To update it, set "
            "{variable} to the first. To move it, run `wakeledger {kind} uninstall` first. To gate both, "
            "give the second a WAKELEDGER_HOME of its own."
        )
        names = {"host": host_name(dialect.kind), "kind": dialect.kind, "variable": dialect.home_variable}
        raise Rejected(problem.format(first=first, second=dialect.default_home(), **names))


def _install(dialect: Dialect, wake_closed: bool | None, autostart: bool | None) -> Installation:
    name = host_name(dialect.kind)
    if sys.platform == "win32":
        raise click.ClickException(
            _("The plugin for {host} does not run on Windows. Use WSL.").format(host=name)
        )
    installed = _find(dialect)
    if plugin.is_older(version := plugin.host_version(dialect, installed), dialect.tested_version):
        raise click.ClickException(printable(too_old_text(dialect, version)))
    installed.wake_closed = installed.wake_closed if wake_closed is None else wake_closed
    installed.autostart = installed.autostart if autostart is None else autostart
    plugin.install(Home.find(), dialect, installed)
    done = _("Installed the plugin in {host} {version} ({folder}).")
    click.echo(printable(done.format(host=name, version=version, folder=installed.host_home)))
    if installed.wake_closed:
        click.echo(_("To wake a closed session, wakeledger will start {host} itself.").format(host=name))
    else:
        click.echo(_("Only open sessions are woken. With --wake-closed, closed ones are too."))
    return installed


def _say_what_is_next(dialect: Dialect) -> None:
    click.echo(
        _("Next: run `wakeledger doctor`, then start {host}, or restart it.").format(
            host=host_name(dialect.kind)
        )
    )
    if any(dialect.default_home().glob(dialect.transcript_glob("*", "*"))):
        offer = _("To see what past sessions did and cost, run `wakeledger import {kind} --db past.db`.")
        click.echo(offer.format(kind=dialect.kind))


def _uninstall(dialect: Dialect, first: Callable[[Installation], None] = lambda installed: None) -> None:
    home, name = Home.find(), host_name(dialect.kind)
    before = installation_of(home, dialect.kind)
    program = _program(dialect, before)
    installed = Installation(program or "", before.host_home if before else str(dialect.default_home()))
    # The host keeps the plugin when wakeledger's home is deleted.
    if not (before or plugin.is_in_settings(installed)):
        click.echo(_("The plugin is not installed there. Nothing changed."))
        return
    if program and Path(installed.host_home).exists():
        first(installed)
        plugin.uninstall(home, dialect, installed)
        done = _("Removed the plugin. Once you restart {host}, its tool calls are no longer gated.")
        if dialect.kind == "claude":
            done += "\n" + _("Until then, a session that is open misses the plugin and denies every call.")
    else:
        plugin.remove_files(home, dialect)
        done = _(
            "{host} is gone, so only wakeledger's side of the plugin was removed. If it comes back with its "
            "settings, run this command again."
        )
    click.echo(done.format(host=name))
    warn_of_triggers(lambda session: session.host_kind == dialect.kind)
    click.echo(_("The log is kept. `wakeledger stop` stops the service."))
