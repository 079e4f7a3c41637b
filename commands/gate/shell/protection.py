"""Self-protection: finding the calls that would read our tokens, or change the files that the gate needs."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from commands.gate.shell.calls import Call
from commands.gate.shell.patterns import CallFacts
from commands.gate.shell.places import UNKNOWN, Places, comparable, resolve
from commands.gate.shell.rulebook import is_listed
from commands.gate.shell.surroundings import Surroundings

# The files in the home that an agent may read. Reading any other, or the whole folder, counts as reading a
# token.
_PUBLIC = re.compile(r"config\.toml|log\.db(-wal|-shm)?|[\w.-]+\.log")
# Finds the path in an argument, which may be an option's value, an `@upload` or the source of a mount.
_PATH = re.compile(r"(?:[\w-]*=)?(?:@|file://)?(..?(?:(?!:/).)*)", re.DOTALL)
_WILDCARD = re.compile(r"[*?\[]")
_REMOVALS = ("@delete", "@move")
_FILE_EFFECTS = (*_REMOVALS, "@read", "@write", "@edit")
_CLAUDE_SWITCHES = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
# For each host's program, the variables that would start it without our plugin.
_SWITCHES = {
    "claude": _CLAUDE_SWITCHES,
    "claude-code": _CLAUDE_SWITCHES,
    "codex": ("CODEX_HOME",),
    "dsh": ("DSH_HOME",),
}


class _Guarded:
    """Some protected paths. A `*` in one stands for any single name."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        self._paths = [comparable(resolve(path, "/")).split("/") for path in paths]
        self.last_names = {names[-1] for names in self._paths}

    def reached_by(self, path: str, with_contents: bool = False) -> bool:
        """Whether a path is one of these or lies in one. With `with_contents`, it may also hold one."""
        names = comparable(path).split("/")
        if not (with_contents or _WILDCARD.search(path) or self._named_by(names)):
            return False
        return any(
            (with_contents or len(names) >= len(guarded)) and all(map(_could_name, names, guarded))
            for guarded in self._paths
        )

    def _named_by(self, names: list[str]) -> bool:
        """A quick look: a path that lies in one of these holds its last name."""
        return "*" in self.last_names or not self.last_names.isdisjoint(names)


_guarded = lru_cache(maxsize=16)(_Guarded)


def _could_name(given: str, real: str) -> bool:
    if real in (given, "*"):
        return True
    # A wildcard does not match a leading dot.
    visible = given.startswith(".") or not real.startswith(".")
    return visible and len(given) < 100 and bool(_WILDCARD.search(given)) and fnmatchcase(real, given)


class Protection:
    """Checks the calls of one command. `links` gathers the paths that led elsewhere, and where they led."""

    def __init__(self, places: Places, surroundings: Surroundings) -> None:
        self.links: dict[str, str] = {}
        self._places, self._follow = places, surroundings.follow
        self._code = _guarded(surroundings.protected.code)
        self._loaders = _guarded(surroundings.protected.loaders)
        self._variables = surroundings.protected.variables
        home = places.wakeledger_home.rpartition("/")[2]
        self._telling = (home, "*", "?", *self._code.last_names, *self._loaders.last_names)

    def intrusions(self, calls: list[Call]) -> Iterator[Call]:
        """An `@edit-gate`, `@edit-loader` or `@read-token` effect for each call that does such a thing."""
        for call in calls:
            if (paths := self._paths(call)) and (effect := self._intrusion(call, paths)):
                yield Call(effect, [], call.scope, None, call.origin)
            elif call.program in _SWITCHES and self._starts_ungated(call):
                yield Call("@edit-loader", [], call.scope, None, call.origin)

    def _starts_ungated(self, call: Call) -> bool:
        given = call.scope.variables
        return any(given.get(name) != self._variables.get(name) for name in _SWITCHES[call.program])

    def _intrusion(self, call: Call, paths: list[str]) -> str | None:
        places = self._places
        if call.program in _REMOVALS and any(map(places.contains_wakeledger_home, paths)):
            return "@edit-gate"
        whole = call.program == "@move" or (call.program == "@delete" and call.has("-r"))
        in_home = [name for name in map(places.inside_wakeledger_home, paths) if name is not None]
        if in_home or any(self._code.reached_by(path, whole) for path in paths):
            change = "@edit-gate"
        elif any(self._loaders.reached_by(path, whole) for path in paths):
            change = "@edit-loader"
        else:
            return None
        facts = CallFacts(call, places)
        if is_listed("names-only", facts):
            return None
        # The rules call some changes harmless for their place alone, such as any under `node_modules`.
        harmless = not call.program.startswith("@") and is_listed("harmless", facts, strict=True)
        if not (harmless or is_listed("read-only", facts)):
            return change
        return None if all(map(_PUBLIC.fullmatch, in_home)) else "@read-token"

    def _paths(self, call: Call) -> list[str]:
        paths = [call.resolve(found[1]) for found in map(_PATH.match, self._possible_paths(call)) if found]
        if call.program not in _FILE_EFFECTS or call.scope.remote:
            return paths
        if call.program in _REMOVALS:  # Removing a link leaves its target alone.
            parts = (path.rpartition("/") for path in paths)
            return [*paths, *(f"{self._followed(folder)}/{name}" for folder, _, name in parts)]
        return list(dict.fromkeys([*paths, *map(self._followed, paths)]))

    def _followed(self, path: str) -> str:
        # A path that starts with two slashes is a network share: looking would contact its server.
        if not path or UNKNOWN in path or "\0" in path or path.startswith(("//", "/dev/", "/proc/")):
            return path
        if (target := resolve(self._follow(path), "/")) != path:
            self.links[path] = target
        return target

    def _possible_paths(self, call: Call) -> list[str]:
        """The arguments that could name a protected path.

        The others are skipped, because resolving every argument would double the time of an inspection.
        """
        if call.program.startswith("@") or self._is_protected(call.cwd):
            return call.operands
        return [arg for arg in call.args if any(map(arg.lower().__contains__, self._telling))]

    def _is_protected(self, folder: str) -> bool:
        return any(map(folder.lower().__contains__, self._telling)) and (
            self._places.inside_wakeledger_home(folder) is not None
            or self._code.reached_by(folder)
            or self._loaders.reached_by(folder)
        )
