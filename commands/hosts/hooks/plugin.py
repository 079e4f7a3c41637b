"""Writing our plugin into wakeledger's home, and having the host's own program install or remove it."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from commands.decide.base import Rejected
from commands.home import Home
from commands.hosts.hooks.dialect import Dialect
from commands.hosts.hooks.installation import Installation, installation_file, plugin_folder
from commands.hosts.hooks.link import list_tools
from projections.language import _

NAME = "wakeledger"
PLUGIN_ID = f"{NAME}@{NAME}"
PROGRAM_SECONDS = 120
START_SECONDS = 30
_IN_PLUGIN = ("-E", "-P", "-m", "commands.cli.hosts.in_plugin")
# For each event: how long the hook waits for the service, and how long the host waits for the hook.
_SECONDS = {
    "PreToolUse": (25, 120),  # A first write waits for its checkpoint.
    "PermissionRequest": (86_000, 86_400),
    "SessionEnd": (2, 3),
}
_USUAL_SECONDS = (8, 60)
# The shell says this when our own code cannot. It is part of a handler, so it is in one language only.
_BROKEN = (
    "Not run: the hook of wakeledger failed, so this call could not be checked. The user should run "
    "`wakeledger doctor`, or, if they have removed wakeledger, `{removal}`."
)


def files(home: Home, dialect: Dialect) -> dict[str, Any]:
    """The JSON files of the plugin, by their paths in it."""
    server = {"command": sys.executable, "args": [*_IN_PLUGIN, "tools", dialect.kind, str(home.path)]}
    monitor = shlex.join([sys.executable, *_IN_PLUGIN, "monitor", dialect.kind, str(home.path)])
    hooks = {event: [{"hooks": [_handler(home, dialect, event)]}] for event in dialect.events}
    contents = {"hooks/hooks.json": {"hooks": hooks}, **dialect.plugin_files(server, monitor)}
    # A host copies a plugin again only when its version changes.
    digest = sha256(json.dumps(contents).encode()).hexdigest()[:8]
    description = "Decides when an unattended agent may wake and what it may run, and keeps the record."
    manifest = {"name": NAME, "version": f"{version(NAME)}-{digest}", "description": description}
    return {".claude-plugin/plugin.json": manifest, **contents}


def _handler(home: Home, dialect: Dialect, event: str) -> dict[str, Any]:
    """Codex stops trusting a handler that changes, so this names no version, and runs our code in place."""
    own, hosts = _SECONDS.get(event, _USUAL_SECONDS)
    client = Path(__file__).with_name("client.py")
    command = shlex.join([sys.executable, "-I", "-S", str(client), dialect.kind, str(home.path), str(own)])
    if event == "PreToolUse":
        advice = shlex.quote(_BROKEN.format(removal=shlex.join([dialect.kind, *dialect.uninstall()[0]])))
        command += f" || {{ echo {advice} >&2; exit 2; }}"
        return {"type": "command", "command": command, "timeout": hosts, "onFailure": "block"}
    # Python exits with 2 when its script is missing, and that code would block the user's prompt.
    return {"type": "command", "command": f"{command} || exit 1", "timeout": hosts}


def is_current(home: Home, dialect: Dialect, installed: Installation) -> bool:
    """Whether the host has the plugin as this release, in this place, would write it."""
    wanted = files(home, dialect)
    copies = _cache(installed) / NAME
    folders = (
        plugin_folder(home, dialect.kind) / NAME,
        copies / wanted[".claude-plugin/plugin.json"]["version"],
    )
    return all(
        (folder / path).is_file() and (folder / path).read_text(encoding="utf-8") == _text(content)
        for folder in folders
        for path, content in wanted.items()
    )


def install(home: Home, dialect: Dialect, installed: Installation) -> None:
    folder = plugin_folder(home, dialect.kind)
    marketplace = {"name": NAME, "owner": {"name": NAME}, "plugins": [{"name": NAME, "source": f"./{NAME}"}]}
    home.create()
    written = {f"{NAME}/{path}": content for path, content in files(home, dialect).items()}
    for path, content in {".claude-plugin/marketplace.json": marketplace, **written}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        home.write(folder / path, _text(content))
    Path(installed.host_home).mkdir(parents=True, exist_ok=True)
    _remove_from_host(dialect, installed)  # It may be damaged, switched off, or another home's.
    for arguments in dialect.install(folder):
        run(dialect, installed, arguments)
    home.write(installation_file(home, dialect.kind), msgspec.json.encode(installed).decode())
    list_tools(home, dialect.kind, START_SECONDS if installed.autostart else 0)  # For the first session.


def uninstall(home: Home, dialect: Dialect, installed: Installation) -> None:
    errors = _remove_from_host(dialect, installed)
    if is_in_settings(installed):
        # If its settings were broken at one removal, Claude Code forgets the plugin but leaves it in them.
        install(home, dialect, installed)
        errors = _remove_from_host(dialect, installed)
    if is_in_settings(installed):
        problem = _("The settings in {folder} still name the plugin. {output}")
        raise Rejected(problem.format(folder=installed.host_home, output=" ".join(errors)).strip())
    with suppress(FileNotFoundError):
        shutil.rmtree(_cache(installed))  # Claude Code only marks its copies as orphaned.
    remove_files(home, dialect)


def remove_files(home: Home, dialect: Dialect) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(plugin_folder(home, dialect.kind))


def host_version(dialect: Dialect, installed: Installation) -> str:
    printed = run(dialect, installed, ["--version"])
    found = re.search(r"\d+\.\d+\.\d+", printed)
    return found[0] if found else printed.strip()


def is_older(one: str, other: str) -> bool:
    return [*map(int, re.findall(r"\d+", one))] < [*map(int, re.findall(r"\d+", other))]


def run(dialect: Dialect, installed: Installation, arguments: list[str], check: bool = True) -> str:
    """Run the host's program, away from any project's settings, and give what it prints."""
    command = [installed.program, *arguments]
    try:
        done = subprocess.run(
            command,
            cwd="/",
            env=installed.environment(dialect),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PROGRAM_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Rejected(
            _("`{command}` failed: {error}").format(command=shlex.join(command), error=error)
        ) from None
    if check and done.returncode:
        error_text = (done.stderr + done.stdout).strip()
        raise Rejected(_("`{command}` failed: {error}").format(command=shlex.join(command), error=error_text))
    return done.stdout


def is_in_settings(installed: Installation) -> bool:
    """This needs no help from the host, which cannot list a plugin whose source is gone."""
    settings = (Path(installed.host_home, name) for name in ("settings.json", "config.toml"))
    return any(file.is_file() and json.dumps(PLUGIN_ID).encode() in file.read_bytes() for file in settings)


def _remove_from_host(dialect: Dialect, installed: Installation) -> list[str]:
    """Gives the errors, which matter only if the plugin stays: a step fails if it finds nothing to remove."""
    errors = []
    for arguments in dialect.uninstall():
        try:
            run(dialect, installed, arguments)
        except Rejected as error:
            errors.append(str(error))
    return errors


def _cache(installed: Installation) -> Path:
    """Where the host keeps its copies of our marketplace's plugins."""
    return Path(installed.host_home, "plugins", "cache", NAME)


def _text(content: object) -> str:
    return json.dumps(content, indent=2) + "\n"
