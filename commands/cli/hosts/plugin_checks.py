"""What `doctor` checks of the plugins in Claude Code and Codex."""

import json
import shutil
import socket
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Literal, NamedTuple

from commands.cli.hosts.plugins import too_old_text, untrusted_text
from commands.decide.base import Rejected
from commands.gate.arguments import argument
from commands.home import Home
from commands.hosts.claude.dialect import Claude
from commands.hosts.codex import trust
from commands.hosts.codex.dialect import Codex
from commands.hosts.hooks import plugin
from commands.hosts.hooks.dialect import Dialect
from commands.hosts.hooks.installation import Installation, installation_of
from commands.hosts.hooks.tokens import probe_file, probe_line
from projections.language import _
from projections.views.hosts import host_name

# The settings by which a project can switch our hooks off, and the value that does it.
_SWITCHES = {
    ("disableAllHooks",): True,
    ("enabledPlugins", plugin.PLUGIN_ID): False,
    ("features", "hooks"): False,
    ("features", "plugins"): False,
    ("plugins", plugin.PLUGIN_ID, "enabled"): False,
}


class Check(NamedTuple):
    mark: Literal["ok", "note", "FAIL"]
    text: str


def plugin_checks(home: Home) -> Iterator[Check]:
    for dialect in (Claude(), Codex()):
        if installed := installation_of(home, dialect.kind):
            try:
                yield from _checks(home, dialect, installed)
            except Rejected as error:
                yield Check("FAIL", str(error))


def ungated_hosts(home: Home) -> Iterator[Check]:
    """The hosts that would run without the plugin, if they were started from this shell."""
    for dialect in (Claude(), Codex()):
        installed, folder = installation_of(home, dialect.kind), dialect.default_home()
        names = {"host": host_name(dialect.kind), "kind": dialect.kind}
        if installed and Path(installed.host_home).resolve() == folder.resolve():
            for file in _switching_hooks_off(dialect, Path.cwd()):
                text = _("{file} switches the plugin or all hooks off, so {host} runs ungated there.")
                yield Check("FAIL", text.format(file=file, **names))
        elif installed:
            text = _("This shell's {host} uses {second}, but the plugin was installed in {first}.")
            yield Check("note", text.format(first=installed.host_home, second=folder, **names))
        elif folder.is_dir() and shutil.which(dialect.kind):
            text = _("{host} is not connected, so it runs ungated. Run `wakeledger {kind} install`.")
            yield Check("note", text.format(**names))


def _switching_hooks_off(dialect: Dialect, project: Path) -> Iterator[str]:
    """Starting the host in the project would run the project's own hooks, so its settings are read."""
    for file in dialect.protected(dialect.default_home(), project).loaders:
        if Path(file).parent == project / f".{dialect.kind}":
            with suppress(OSError, ValueError):  # The host cannot read such a file either.
                text = Path(file).read_text(encoding="utf-8-sig")
                settings = tomllib.loads(text) if file.endswith(".toml") else json.loads(text)
                if any(reduce(argument, keys, settings) is off for keys, off in _SWITCHES.items()):
                    yield file


def _checks(home: Home, dialect: Dialect, installed: Installation) -> Iterator[Check]:
    if not shutil.which(installed.program):
        text = _("{program} is gone. Run `wakeledger {kind} install` to find it again, or `uninstall`.")
        raise Rejected(text.format(program=installed.program, kind=dialect.kind))
    version = plugin.host_version(dialect, installed)
    names = {"host": host_name(dialect.kind), "kind": dialect.kind, "version": version}
    if plugin.is_older(version, dialect.tested_version):
        yield Check("FAIL", too_old_text(dialect, version))
    elif version != dialect.tested_version:
        text = _("{host} {version} is newer than {tested}, with which wakeledger was tested.")
        yield Check("note", text.format(tested=dialect.tested_version, **names))
    if not plugin.is_current(home, dialect, installed):
        text = _("The plugin in {host} is damaged, or from another release. Run `wakeledger {kind} install`.")
        yield Check("FAIL", text.format(**names))
    elif isinstance(dialect, Codex) and not trust.all_trusted(installed):
        yield Check("FAIL", untrusted_text())
    elif _hook_fires(home, dialect, installed):
        yield Check(
            "ok", _("{host} {version} ran our hook just now, and the service answered it.").format(**names)
        )
    else:
        text = _(
            "No hook of {host} reached the service. If the service is running, the plugin or all hooks are "
            "switched off, and tools run ungated: run `wakeledger {kind} install`, and check its settings."
        )
        yield Check("FAIL", text.format(**names))


def _hook_fires(home: Home, dialect: Dialect, installed: Installation) -> bool:
    """Submit a prompt that the service refuses. If no hook fires, it goes to a port that takes no calls."""
    probe_file(home).unlink(missing_ok=True)
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{nowhere.getsockname()[1]}"
        plugin.run(dialect, installed, dialect.probe(probe_line(), url), check=False)
    fired = probe_file(home).exists()
    probe_file(home).unlink(missing_ok=True)
    return fired
