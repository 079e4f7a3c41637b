"""The files by which DSH loads the bridge. `wakeledger check` imports this module, so it stays light."""

import os
from pathlib import Path, PurePath

from commands.gate.shell import Protected

PACKAGE = "dsh-wakeledger"


def dsh_home() -> Path:
    return Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh").expanduser().absolute()


def protected() -> Protected:
    return files_under(dsh_home())


def files_under(home: PurePath) -> Protected:
    """Any plugin of a profile runs in DSH's process, and any patch can switch the bridge off.

    DSH adds `.env` to its environment, which the service inherits.
    """
    profiles = home / "profiles"
    return Protected(
        code=(str(profiles / "*" / PACKAGE), str(profiles / "*" / "node_modules" / PACKAGE)),
        loaders=(str(profiles), str(home / "cordis.patch.yml"), str(home / ".env")),
        variables={"DSH_HOME": str(home)},
    )
