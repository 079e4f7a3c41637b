"""All that agents may not change outside wakeledger's home: our installed code, and each host's bridge."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from commands.gate.shell import Protected

_PACKAGES = ("commands", "projections", "eventstore")


def protected_with(hosts: Iterable[Protected]) -> Protected:
    parts = [_our_installation(), *hosts]
    return Protected(
        _in_both_spellings(path for part in parts for path in part.code),
        _in_both_spellings(path for part in parts for path in part.loaders),
        {name: value for part in parts for name, value in part.variables.items()},
    )


def _our_installation() -> Protected:
    root, scripts = Path(__file__).parents[2], Path(sysconfig.get_path("scripts"))
    # Python runs the `.pth` files among its libraries whenever it starts, and imports ours from there.
    loaders = [sysconfig.get_path("purelib"), str(scripts / "wakeledger"), str(scripts / "wakeledger.exe")]
    if sys.prefix != sys.base_prefix:
        loaders.append(str(Path(sys.prefix, "pyvenv.cfg")))
    return Protected(tuple(str(root / package) for package in _PACKAGES), tuple(loaders))


def _in_both_spellings(paths: Iterable[str]) -> tuple[str, ...]:
    """Each path as it is given, and with its symbolic links followed."""
    return tuple(dict.fromkeys(each for path in paths for each in (path, os.path.realpath(path))))
