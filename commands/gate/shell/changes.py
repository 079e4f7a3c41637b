"""What a command has moved, linked and saved so far. Those steps decide what its later steps would lose."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from commands.gate.shell.places import CLOCK, UNKNOWN


class Copy(NamedTuple):
    source: str
    destination: str


class Stash(NamedTuple):
    """Work that git has put away. `kinds` are the words of a `status` fact; no `paths` means every path."""

    folder: str
    kinds: frozenset[str]
    paths: tuple[str, ...] = ()
    keeps_commits: bool = True


def within(path: str, folder: str) -> bool:
    """Whether a path is the folder, or lies in it."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def reaches(glob: str, path: str) -> bool:
    """Whether deleting what a path or glob names would take another path, or a part of it, along."""
    glob, path = glob.partition("/**")[0], path.partition("/**")[0]
    return all(
        one == other or _may_match(one, other) or _may_match(other, one)
        for one, other in zip(glob.split("/"), path.split("/"), strict=False)
    )


def _may_match(glob: str, name: str) -> bool:
    return len(glob) < 100 and fnmatchcase(name, CLOCK.sub("*", glob).replace(UNKNOWN, "*"))


class Changes:
    def __init__(self) -> None:
        # For each place that holds the only copy of something: where that came from.
        self.moved: dict[str, str] = {}
        self.copied: dict[
            str, str
        ] = {}  # Where each file was last copied to, even if the copy may have failed.
        self.links: dict[str, str] = {}
        self.folders: set[str] = set()
        self.repositories: set[str] = set()
        # Saves that must have succeeded for the present step to run, as in `cp a b && rm a`.
        self.saves: list[Copy | Stash] = []
        # A stash all but never fails, so one that is sure to have run counts for the rest of the command.
        self.stashes: list[Stash] = []
        # False once a path may differ from the one worked out here. What is on disk then excuses nothing.
        self.paths_are_sure = True
        self.is_sure_to_run = False  # Of the present statement.
        self.exits_on_error = False  # After `set -e`.
        self.cmdlets_stop = False  # After `$ErrorActionPreference = 'Stop'`.
        self.moves = 0
        self.assignments = 0  # Changes of a variable or of the working directory.
        # Each `cd` so far, and whether the present step would run even if one of them had failed.
        self.folder_changes = 0
        self.cd_may_have_failed = False

    def move(self, source: str, destination: str) -> None:
        self.moves += 1
        self.forget_copies(source)
        inside = [path for path in self.moved if within(path, source) or _may_match(source, path)]
        if source not in inside:
            self.moved[destination] = source
        for path in inside:
            self.moved[destination + path[len(source) :] * within(path, source)] = self.moved.pop(path)
        if source in self.links:
            self.links[destination] = self.links.pop(source)

    def take_moved(self, glob: str) -> list[str]:
        """The first places of the moved things that deleting `glob` would destroy."""
        reached = [path for path in self.moved if reaches(glob, path)]
        return [self.moved.pop(path) + glob[len(path) :] * within(glob, path) for path in reached]

    def first_place_of(self, path: str) -> str | None:
        """Where the file at a path was before the command moved it there."""
        holders = (place for place in self.moved if within(path, place))
        return next((self.moved[place] + path[len(place) :] for place in holders), None)

    def copy_of(self, path: str) -> str | None:
        copies = (save for save in self.saves if isinstance(save, Copy) and within(path, save.source))
        return next((copy.destination + path[len(copy.source) :] for copy in copies), None)

    def forget_copies(self, glob: str) -> None:
        self.saves = [s for s in self.saves if not (isinstance(s, Copy) and reaches(glob, s.destination))]

    def forget_stashes(self) -> None:
        self.saves, self.stashes = [save for save in self.saves if isinstance(save, Copy)], []

    def through_links(self, path: str) -> str:
        """Where a path leads by way of the links that the command has made."""
        for link, target in reversed(self.links.items()):
            if within(path, link):
                path = target + path[len(link) :]
        return path
