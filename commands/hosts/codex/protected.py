"""The files by which Codex loads our hooks. `wakeledger check` imports this, so it stays light."""

import os
from pathlib import Path

from commands.gate.shell import Protected

HOME_VARIABLE = "CODEX_HOME"


def codex_home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE, "").strip() or "~/.codex").expanduser().absolute()


def protected() -> Protected:
    return files_under(codex_home())


def files_under(home: Path) -> Protected:
    """`config.toml` holds the trust in our hooks. The transcripts in `sessions` tell us who spoke."""
    return Protected(
        code=(str(home / "plugins" / "cache" / "wakeledger"),),
        loaders=tuple(str(home / name) for name in ("config.toml", "hooks.json", "plugins", "sessions")),
        variables={HOME_VARIABLE: str(home)},
    )


def files_in_project(folder: Path) -> Protected:
    return Protected(loaders=tuple(str(folder / ".codex" / name) for name in ("config.toml", "hooks.json")))
