"""All that agents may not change outside wakeledger's home: our installed code, and each host's bridge."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from functools import reduce
from operator import or_
from pathlib import Path

from commands.gate.shell import Protected

_PACKAGES = ("commands", "projections", "eventstore")


def protected_with(hosts: Iterable[Protected]) -> Protected:
    given = reduce(or_, hosts, _our_installation())
    # A command may name the same files with their symbolic links followed.
    code, loaders = (tuple(map(os.path.realpath, paths)) for paths in (given.code, given.loaders))
    return given | Protected(code, loaders)


def _our_installation() -> Protected:
    root, scripts = Path(__file__).parents[2], Path(sysconfig.get_path("scripts"))
    # Python runs the `.pth` files among its libraries whenever it starts, and imports ours from there.
    loaders = [sysconfig.get_path("purelib"), str(scripts / "wakeledger"), str(scripts / "wakeledger.exe")]
    if sys.prefix != sys.base_prefix:
        loaders.append(str(Path(sys.prefix, "pyvenv.cfg")))
    return Protected(tuple(str(root / package) for package in _PACKAGES), tuple(loaders))
