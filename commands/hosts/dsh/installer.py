"""Installs the bridge in a DSH profile, and removes it, in the same way as DSH's package manager."""

import hashlib
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from commands.hosts.dsh.presets import preset_patches
from commands.hosts.dsh.profiles import Profile, write_json
from commands.hosts.dsh.protected import PACKAGE as PACKAGE
from projections.language import _

_BRIDGE = Path(__file__).with_name("bridge")
_PATCH = "cordis.patch.yml"


def host_id(profile: Profile) -> str:
    digest = hashlib.sha256(bytes(profile.folder.resolve())).hexdigest()
    return f"{profile.name}-{digest[:8]}"


def windowless_python(python: Path) -> str | None:
    """Windows' `pythonw`. Under `python` the service would get a console window, and end when that closes."""
    windowless = python.with_name("pythonw.exe")
    return str(windowless) if windowless.exists() else None


def install(profile: Profile, home: Path, *, autostart: bool = True, companion: bool = False) -> None:
    bundles = profile.bundles()
    config = {
        "home": str(home.absolute()),
        "command": [sys.executable, "-P", "-m", "commands.cli"],
        "windowless": windowless_python(Path(sys.executable)),
        "host": host_id(profile),
        "autostart": autostart,
        "companion": companion,
        # These messages are installed with the bridge, which shows them when the service can't be reached.
        "wording": {
            "warning": _(
                "wakeledger is not answering. Your own turns go on, with shell commands checked offline; "
                "alarms, subagents and background work are stopped. Run `wakeledger doctor`."
            ),
            "denial": _(
                "Not run: wakeledger is not answering, so this call could not be checked. "
                "The user did not refuse it."
            ),
            "refused": _(
                "Not run: wakeledger could not check this call. The user did not refuse it. "
                "If it is too large, split it up; otherwise the user should run `wakeledger doctor`."
            ),
            "backlog": _(
                "Not run: wakeledger has been away for so long that no more calls can be kept for its "
                "record. The user should run `wakeledger serve`."
            ),
            "broken": _(
                "wakeledger could not start inside DSH. Your own turns go on, unchecked and unrecorded; "
                "subagents and background work can run no tools. Run `wakeledger doctor`."
            ),
        },
    }
    row = {"id": "wakeledger", "name": PACKAGE, "config": config}
    for copy in _copies(profile):
        _remove(copy)
        shutil.copytree(_BRIDGE, copy)
        write_json(copy / _PATCH, [{"insert": [row]}, *(preset_patches() if companion else ())])
    # A local source, so that a later `dsh plugin add` neither prunes the bridge nor seeks it in a registry.
    profile.set_dependency(PACKAGE, f"file:./{PACKAGE}")
    if PACKAGE not in bundles:
        profile.set_bundles([*bundles, PACKAGE])


def uninstall(profile: Profile) -> None:
    profile.set_bundles([bundle for bundle in profile.bundles() if bundle != PACKAGE])
    profile.set_dependency(PACKAGE, None)
    for copy in _copies(profile):
        _remove(copy)


def is_present(profile: Profile) -> bool:
    """Whether any part of the bridge is in the profile, even if it is incomplete or switched off."""
    return PACKAGE in profile.bundles() or any(copy.exists() for copy in _copies(profile))


def installed_config(profile: Profile) -> dict[str, Any] | None:
    """The bridge's settings, if this profile loads it."""
    patch = profile.package(PACKAGE) / _PATCH
    if PACKAGE not in profile.bundles() or not patch.exists():
        return None
    try:
        config: dict[str, Any] = json.loads(patch.read_bytes())[0]["insert"][0]["config"]
    except (ValueError, LookupError, TypeError):
        return None  # Damaged settings count as missing ones, since installing again repairs both.
    return config


def is_current(profile: Profile) -> bool:
    """Whether the installed bridge is the one that came with this version of wakeledger."""
    copy = profile.package(PACKAGE)
    return all(
        (copy / module.name).exists() and (copy / module.name).read_bytes() == module.read_bytes()
        for module in _BRIDGE.glob("*.js")
    )


def _copies(profile: Profile) -> list[Path]:
    return [profile.folder / PACKAGE, profile.package(PACKAGE)]


def _remove(copy: Path) -> None:
    if copy.is_symlink():  # pnpm replaces the copy in node_modules with a link.
        copy.unlink()
    elif copy.exists():
        shutil.rmtree(copy)
