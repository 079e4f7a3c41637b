"""Self-protection: finding the calls that would change wakeledger's home or read its tokens."""

import re
from collections.abc import Iterator

from commands.gate.shell.calls import Call
from commands.gate.shell.patterns import CallFacts
from commands.gate.shell.places import Places
from commands.gate.shell.rulebook import is_listed

# The files in the home that an agent may read. Reading any other, or the whole folder, counts as reading a
# token.
_PUBLIC = re.compile(r"config\.toml|log\.db(-wal|-shm)?|[\w.-]+\.log")
# Finds the path in an argument, which may be an option's value, an `@upload` or the source of a mount.
_PATH = re.compile(r"(?:[\w-]*=)?(?:@|file://)?(..?(?:(?!:/).)*)", re.DOTALL)


def intrusions(calls: list[Call], places: Places) -> Iterator[Call]:
    """An `@edit-gate` or `@read-token` effect for each call that would change the home or read a token."""
    for call in calls:
        if effect := _intrusion(call, places):
            yield Call(effect, [], call.scope, None, call.origin)


def _intrusion(call: Call, places: Places) -> str | None:
    paths = [call.resolve(found[1]) for found in map(_PATH.match, _possible_paths(call, places)) if found]
    if call.program in ("@delete", "@move") and any(map(places.contains_wakeledger_home, paths)):
        return "@edit-gate"
    names = [name for name in map(places.inside_wakeledger_home, paths) if name is not None]
    facts = CallFacts(call, places)
    if not names or is_listed("names-only", facts):
        return None
    if not (is_listed("read-only", facts) or is_listed("harmless", facts, strict=True)):
        return "@edit-gate"
    return None if all(map(_PUBLIC.fullmatch, names)) else "@read-token"


def _possible_paths(call: Call, places: Places) -> list[str]:
    """The arguments that could name wakeledger's home.

    The others are skipped, because resolving every argument would double the time that an inspection takes.
    """
    if call.program.startswith("@") or places.inside_wakeledger_home(call.cwd) is not None:
        return call.operands
    name = places.wakeledger_home.rpartition("/")[2]
    return [arg for arg in call.args if name in arg.lower() or "*" in arg or "?" in arg]
