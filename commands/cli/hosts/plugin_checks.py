"""What `doctor` checks of the plugins in Claude Code and Codex."""

import socket
from collections.abc import Iterator
from typing import Literal, NamedTuple

from commands.cli.hosts.plugins import too_old_text, untrusted_text
from commands.decide.base import Rejected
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


def _checks(home: Home, dialect: Dialect, installed: Installation) -> Iterator[Check]:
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
