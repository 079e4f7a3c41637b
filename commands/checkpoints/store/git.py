"""Reading a project's git refs, commits and tracked files. Without git, there are none.

An agent can edit a repository's config, so only commands that run no hook, filter or helper are used, and
git gets none of the user's own settings or variables.
"""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from commands.checkpoints.store.entries import shown
from eventstore.masking import mask
from projections.views.checkpoints.shapes import Commit, RefMove

MAX_REPOSITORIES = 20
MAX_COMMITS = 200
TIMEOUT_SECONDS = 10

Refs = dict[str, str]  # The commit of each ref. `HEAD` holds the branch, or the commit if there is none.

_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_ALLOW_PROTOCOL": "",  # A partial clone would fetch what it lacks.
}


def is_in_repository(project: str) -> bool:
    return any(os.path.lexists(folder / ".git") for folder in (Path(project), *Path(project).parents))


def read_refs(project: str, repositories: Iterable[str]) -> dict[str, Refs]:
    """The refs of each repository that git can read, by its folder."""
    found: dict[str, Refs] = {}
    for repository in sorted(repositories)[:MAX_REPOSITORIES]:
        folder = f"{project}/{repository}"
        if (listed := _git(folder, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)")) is None:
            continue
        refs = found[repository] = {}
        for line in filter(None, listed.split("\n")):
            commit, name = line[1:].split(" ", 1)
            refs[name] = commit
            if line[0] == "*":
                refs["HEAD"] = name
        if "HEAD" not in refs:
            head = _git(folder, "symbolic-ref", "-q", "HEAD") or _git(folder, "rev-parse", "HEAD") or ""
            refs["HEAD"] = head.strip()
    return found


def ref_moves(before: dict[str, Refs], after: dict[str, Refs]) -> Iterator[RefMove]:
    for repository in sorted(before.keys() & after.keys()):
        old, new = before[repository], after[repository]
        for name in sorted(old.keys() | new.keys()):
            if (was := old.get(name)) != (now := new.get(name)):
                yield RefMove(shown(repository), shown(name), was and shown(was), now and shown(now))


def new_commits(project: str, before: dict[str, Refs], after: dict[str, Refs]) -> Iterator[Commit]:
    """The commits that a local branch or `HEAD` has now, and that no ref had before. Newest first."""
    for repository in sorted(before.keys() & after.keys()):
        old = {commit for commit in before[repository].values() if commit.isalnum()}
        local = (each for name, each in after[repository].items() if name.startswith(("refs/heads/", "HEAD")))
        if tips := {commit for commit in local if commit.isalnum()} - old:
            options = ("--ignore-missing", f"--max-count={MAX_COMMITS}", "--pretty=oneline", "--stdin")
            revisions = "".join(f"{each}\n" for each in (*tips, *(f"^{commit}" for commit in old)))
            listed = _git(f"{project}/{repository}", "rev-list", *options, given=revisions) or ""
            for line in filter(None, listed.split("\n")):
                id, _space, subject = line.partition(" ")
                yield Commit(shown(repository), id, mask(shown(subject))[:200])


def tracked_files(project: str, folders: list[str]) -> list[str]:
    listed = _git(project, "ls-files", "-z", "--", *folders) or ""
    return sorted(set(listed.split("\0")) - {""})


def _git(folder: str, *arguments: str, given: str = "") -> str | None:
    """What git prints. None if git is missing or fails: the files are worth copying all the same."""
    if (program := shutil.which("git")) is None:
        return None
    inherited = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    try:
        done = subprocess.run(
            [program, "-C", folder, "-c", "core.fsmonitor=false", *arguments],
            input=given.encode(),
            capture_output=True,
            env=inherited | _ENVIRONMENT,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
