"""Asking git about a repository, without running any program that the repository names.

A repository's config can name hooks, content filters, a file system monitor and a way to fetch missing
objects. An agent can write that config, so each of them is switched off.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

_SWITCHED_OFF = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "core.untrackedCache=false")
_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# Files that are committed only to keep a folder in the repository.
_PLACEHOLDERS = {".gitkeep", ".keep", ".gitignore"}
_STATUS = {"??": "untracked", "!!": "ignored"}


class NoAnswer(Exception):
    """A fact could not be had: git is missing or failed, or the time for gathering facts is up."""


def root_of(path: Path) -> Path | None:
    """The top folder of the repository that holds a path. In a linked worktree, `.git` is a file."""
    for folder in (path, *path.parents):
        if os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git"):  # noqa: PTH113
            return folder
    return None


class Repository:
    """A repository as seen from one of its folders. `deadline` is a reading of `time.monotonic`."""

    def __init__(self, folder: Path, deadline: float) -> None:
        self._folder = folder
        self._deadline = deadline

    def tracks(self, glob: str) -> bool:
        pathspecs = (f":(literal){glob}", f":(glob){glob}", f":(glob){glob}/**")
        names = self._git("ls-files", "-z", "--", *pathspecs).split("\0")
        return any(name and name.rpartition("/")[2] not in _PLACEHOLDERS for name in names)

    def ignores(self, name: str) -> bool:
        """Whether git ignores all that is at a path, and tracks none of it."""
        unignored = self._git("ls-files", "-z", "--others", "--exclude-standard", "--", f":(literal){name}")
        return not (unignored or self.tracks(name))

    def status(self, pathspecs: Sequence[str]) -> set[str]:
        """Which of `changed`, `untracked` and `ignored` there are among these files."""
        return set(self.unsaved(pathspecs).values())

    def unsaved(self, pathspecs: Sequence[str]) -> dict[Path, str]:
        """The status of each file or whole folder that git could not bring back as it is."""
        keys = self._git("config", "-z", "--list", "--name-only").split("\0")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        # `-c` cannot name a filter with `=` in it. Submodules have filters of their own, so they are not
        # entered, and what a command that enters them would lose is not known.
        if "submodule.recurse" in keys or any("=" in name for name in filters):
            raise NoAnswer
        unfiltered = [f"{name}.{key}=" for name in filters for key in ("clean", "process", "required")]
        options = ("--no-renames", "--ignore-submodules=dirty", "--untracked-files=normal", "--ignored")
        entries = self._git("status", "--porcelain", "-z", *options, "--", *pathspecs, settings=unfiltered)
        listed = (entry for entry in entries.split("\0") if entry and not self._is_only_missing(entry))
        root = root_of(self._folder.resolve()) or self._folder
        found = {root / entry[3:]: _STATUS.get(entry[:2], "changed") for entry in listed}
        # Status does not look at a file that is marked as unchanged, or as outside a sparse checkout.
        for entry in self._git("ls-files", "-v", "-z", "--", *pathspecs).split("\0"):
            if entry[:1] not in "H" and (self._folder / entry[2:]).exists():
                found[self._folder / entry[2:]] = "changed"
        return found

    def _is_only_missing(self, entry: str) -> bool:
        """Whether a status entry is for a deleted file, which git can bring back without replacing any."""
        if not entry.startswith(" D"):
            return False
        path = (root_of(self._folder.resolve()) or self._folder) / entry[3:]
        nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
        return nearest != path and nearest.is_dir() and not nearest.is_symlink()

    def keeps_elsewhere(self, branches: Sequence[str]) -> bool:
        """Whether other refs hold all the commits of these branches, or else of the current one."""
        if not branches:
            return len(self._git("for-each-ref", "--contains=HEAD", "--count=2", "--format=x").split()) == 2
        going = {f"refs/heads/{branch}" for branch in branches}
        holders = (self._git("for-each-ref", f"--contains={ref}", "--format=%(refname)") for ref in going)
        return all(set(refs.split()) - going for refs in holders)

    def guards(self, branch: str) -> bool:
        """Whether a name is that of a remote's default branch, or of a tag."""
        wanted = ("refs/remotes/*/HEAD", f"refs/tags/{branch}")
        refs = self._git("for-each-ref", "--format=%(refname) %(symref)", *wanted).split()
        return any(ref == wanted[1] or ref.split("/", 3)[3:] == [branch] for ref in refs)

    def _git(self, *arguments: str, settings: Sequence[str] = ()) -> str:
        program, left = shutil.which("git"), self._deadline - time.monotonic()
        # A relative name, which Windows tries first, could be a program of the project's.
        if program is None or not Path(program).is_absolute() or left <= 0:
            raise NoAnswer
        options = [word for setting in (*_SWITCHED_OFF, *settings) for word in ("-c", setting)]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            done = subprocess.run(
                [program, "-C", self._folder, *options, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=inherited | _ENVIRONMENT,
                timeout=left,
                check=True,
            )
        except subprocess.SubprocessError as error:
            raise NoAnswer from error
        return os.fsdecode(done.stdout)
