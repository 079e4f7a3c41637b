"""The files by which Claude Code loads our hooks. `wakeledger check` imports this, so it stays light."""

import os
from pathlib import Path

from commands.gate.shell import Protected

HOME_VARIABLE = "CLAUDE_CONFIG_DIR"


def claude_home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE, "").strip() or "~/.claude").expanduser().absolute()


def protected() -> Protected:
    return files_under(claude_home())


def files_under(home: Path) -> Protected:
    """Any settings file can switch hooks off. Transcripts and `sessions` tell us who spoke, and where."""
    loaders = ("settings.json", "settings.local.json", "plugins", "sessions", ".claude.json")
    return Protected(
        code=(str(home / "plugins" / "cache" / "wakeledger"),),
        loaders=(*(str(home / name) for name in loaders), str(Path.home() / ".claude.json")),
        variables={HOME_VARIABLE: str(home)},
    )


def files_in_project(folder: Path) -> Protected:
    return Protected(
        loaders=tuple(str(folder / ".claude" / name) for name in ("settings.json", "settings.local.json"))
    )
