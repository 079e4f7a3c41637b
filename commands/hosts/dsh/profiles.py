"""Finds DSH on this machine: its home, its profiles and its version."""

import json
import os
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands.decide.base import Rejected
from commands.hosts.dsh.protected import dsh_home as dsh_home
from projections.language import _

TESTED_VERSION = "0.2.1"
_DSH_TIMEOUT_SECONDS = 60


class SetupError(Rejected):
    """DSH's files are missing or malformed. The message tells the user what to do."""


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(_("Cannot read {path}: {error}").format(path=path, error=error)) from error
    if not isinstance(content, dict):
        raise SetupError(_("{path} should hold a JSON object.").format(path=path))
    return content


def write_json(path: Path, content: object) -> None:
    """Replace a JSON file atomically, since a running DSH watches these files."""
    draft = path.with_name(path.name + ".new")
    draft.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


@dataclass(frozen=True)
class Profile:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def manifest(self) -> Path:
        return self.folder / "package.json"

    def package(self, name: str) -> Path:
        return self.folder / "node_modules" / name

    def has_presets(self) -> bool:
        return self.name == "desktop" or "@deepseek-ai/dsh-web-app" in self.bundles()

    def bundles(self) -> list[str]:
        """The plugin packages that this profile loads, in order."""
        match read_json(self.manifest):
            case {"dsh": {"profile": {"bundles": list(bundles)}}}:
                return bundles
        raise SetupError(_("{path} has no dsh.profile.bundles list.").format(path=self.manifest))

    def set_bundles(self, bundles: list[str]) -> None:
        manifest = read_json(self.manifest)
        manifest["dsh"]["profile"]["bundles"] = bundles
        write_json(self.manifest, manifest)

    def set_dependency(self, package: str, source: str | None) -> None:
        manifest = read_json(self.manifest)
        dependencies = manifest.setdefault("dependencies", {})
        if source is None:
            dependencies.pop(package, None)
        else:
            dependencies[package] = source
        write_json(self.manifest, manifest)


def existing_profiles() -> list[Profile]:
    return [Profile(manifest.parent) for manifest in sorted(dsh_home().glob("profiles/*/package.json"))]


def named_profile(name: str) -> Profile:
    """The profile with this name. If it does not exist yet, DSH is run once so that it can create it."""
    if Path(name).name != name or name in ("", ".."):
        raise SetupError(_("{name!r} is not a profile name. Try web, sdk or headless.").format(name=name))
    profile = Profile(dsh_home() / "profiles" / name)
    if not profile.manifest.exists():
        _run_dsh("--profile", name, "--dump-config")
    if not profile.manifest.exists():
        message = _("There is no profile at {folder}. Start DSH once with that profile, or set DSH_HOME.")
        raise SetupError(message.format(folder=profile.folder))
    return profile


def host_version() -> str | None:
    """The version of the `dsh` command, or None if there is no such command or it fails.

    The desktop app has no command. It reports its version only when its bridge connects.
    """
    return _run_dsh("--version")


def is_tested(version: str) -> bool:
    return version.partition("-")[0] == TESTED_VERSION


def refuse_too_old(version: str | None) -> None:
    """DSH 0.1 lacks what the bridge needs, and does not start at all when a plugin fails."""
    if version and version.startswith(("0.0.", "0.1.")):
        message = _(
            "DSH {version} is too old for the bridge. Nothing was installed. Upgrade DSH to {tested}."
        )
        raise SetupError(message.format(version=version, tested=TESTED_VERSION))


def version_message(version: str) -> str:
    if is_tested(version):
        return _("DSH is version {version}.").format(version=version)
    return _("DSH is version {version}, which is untested: wakeledger is made for {tested}.").format(
        version=version, tested=TESTED_VERSION
    )


def _run_dsh(*arguments: str) -> str | None:
    program = shutil.which("dsh") or shutil.which("dsh", path=sysconfig.get_path("scripts"))
    if program is None:
        return None
    try:
        run = subprocess.run(
            [program, *arguments],
            env={**os.environ, "DSH_HOME": str(dsh_home())},
            capture_output=True,
            encoding="utf-8",
            timeout=_DSH_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(_("Cannot run {program}: {error}").format(program=program, error=error)) from error
    return run.stdout.strip() if run.returncode == 0 else None
