"""Finds the calls that reach into wakeledger's home."""

import re
from collections.abc import Iterator

from commands.gate.shell.calls import Call
from commands.gate.shell.patterns import Subject
from commands.gate.shell.places import Places
from commands.gate.shell.rulebook import is_listed

# Every other file in the home counts as a token, and so does the folder as a whole.
_PUBLIC = re.compile(r"config\.toml|log\.db(-wal|-shm)?|[\w.-]+\.log")
# A path may be the value of an option, an upload or the source of a mount.
_PATH = re.compile(r"(?:[\w-]*=)?(?:@|file://)?(..?(?:(?!:/).)*)", re.DOTALL)


def intrusions(calls: list[Call], places: Places) -> Iterator[Call]:
    for call in calls:
        if effect := _intrusion(call, places):
            yield Call(effect, [], call.scope, None, call.origin)


def _intrusion(call: Call, places: Places) -> str | None:
    paths = [call.resolve(found[1]) for found in map(_PATH.match, _suspects(call, places)) if found]
    if call.program in ("@delete", "@move") and any(map(places.holds_gate, paths)):
        return "@edit-gate"
    names = [name for name in map(places.in_gate, paths) if name is not None]
    subject = Subject(call, places)
    if not names or is_listed("blind", subject):
        return None
    if not (is_listed("readers", subject) or is_listed("harmless", subject, strict=True)):
        return "@edit-gate"
    return None if all(map(_PUBLIC.fullmatch, names)) else "@read-token"


def _suspects(call: Call, places: Places) -> list[str]:
    """Resolving every argument of every call would double the time that an inspection takes."""
    if call.program.startswith("@") or places.in_gate(call.cwd) is not None:
        return call.operands
    name = places.gate.rpartition("/")[2]
    return [arg for arg in call.args if name in arg.lower() or "*" in arg or "?" in arg]
