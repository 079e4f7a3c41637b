"""What `install` chose for one host. It is kept beside the plugin, in wakeledger's home."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from commands.home import Home
from commands.hosts.hooks.dialect import Dialect

WOKEN_VARIABLE = "WAKELEDGER_WOKEN"  # Set for a host that we start.
# What a host tells its children about their session. A host that we start is not such a child.
_INHERITED = (
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_SESSION_",
    "CODEX_THREAD_ID",
    WOKEN_VARIABLE,
)


class Installation(Struct):
    program: str
    host_home: str
    autostart: bool = True
    wake_closed: bool = False

    def environment(self, dialect: Dialect) -> dict[str, str]:
        """The environment in which to run the host's program."""
        own = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)}
        # Claude Code keeps some files elsewhere when the variable is set, even if it names the default.
        if Path(self.host_home) == Path.home() / f".{dialect.kind}":
            return own if dialect.default_home() == Path(self.host_home) else _without(own, dialect)
        return own | {dialect.home_variable: self.host_home}


def _without(environment: dict[str, str], dialect: Dialect) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name != dialect.home_variable}


def plugin_folder(home: Home, kind: str) -> Path:
    return home.path / "plugins" / kind


def installation_file(home: Home, kind: str) -> Path:
    return plugin_folder(home, kind) / "installation.json"


def installation_of(home: Home, kind: str) -> Installation | None:
    try:
        return msgspec.json.decode(installation_file(home, kind).read_bytes(), type=Installation)
    except (FileNotFoundError, msgspec.DecodeError):
        return None  # A damaged file counts as a missing one, since installing again repairs both.


def host_home(home: Home, dialect: Dialect) -> Path:
    installed = installation_of(home, dialect.kind)
    return Path(installed.host_home) if installed else dialect.default_home()
