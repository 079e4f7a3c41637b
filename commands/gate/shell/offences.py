"""Describing a call that broke a rule, narrowly enough that a human can allow it for good.

The description is the command as it was typed, with its variables and folder, and the call or effect that
it led to. A plain delete is described by its path instead, so that its spelling does not matter.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from commands.gate.shell.calls import Call, program_name
from commands.gate.shell.objections import MAX_OFFENCES
from commands.gate.shell.places import Places
from projections.language import _

_REMOVERS = {"rm", "remove-item", "rd", "rmdir", "del", "erase"}
_NOT_LITERAL = re.compile("[\ufdd0-\ufdef]")  # The tracer's marks for text that it does not know.
# What these effects would do is not in the words of the call that has them.
_OPAQUE = {"@run-download", "@history", "@unparsable"}
_MAX_SHOWN = 500
_MAX_DEPTH = 8


class Offence(Struct, frozen=True):
    """`keys` identify the call, and then the wider calls that would cover it.

    There are none if the call's words do not tell what it does.
    """

    rule: str
    keys: tuple[str, ...] = ()
    shown: str = ""


def offences_of(
    offenders: Mapping[str, list[Call]], places: Places, environment: Mapping[str, str]
) -> Iterator[Offence]:
    for rule, calls in offenders.items():
        if len(calls) > MAX_OFFENCES:
            yield Offence(rule)
        else:
            yield from (_offence(rule, call, places, environment) for call in calls)


def _offence(rule: str, call: Call, places: Places, environment: Mapping[str, str]) -> Offence:
    origin = call.origin
    typed = call.launcher or origin.launcher or origin
    if call.program == "@delete" and typed is origin and _is_plain_delete(origin):
        return _deletion(rule, call, places)
    variables = [
        f"{name}={value}"
        for name, value in sorted(typed.scope.variables.items())
        if name.isupper() and environment.get(name) != value
    ]
    words = [*variables, *(typed.argv or _words(typed))]
    effect = [_relative(word, places) for word in _words(call)]
    folder, stdin = _relative(typed.cwd, places), origin.stdin or ""
    key = repr((words, folder, _words(origin), effect, stdin))
    texts = (*words, folder, *origin.args, *effect, stdin)
    if call.program in _OPAQUE or any(map(_NOT_LITERAL.search, texts)):
        return Offence(rule)
    shown = shlex.join(words)
    if not origin.argv:  # A redirection, or a function in a program's source.
        shown += f" → {shlex.join(effect).removeprefix('@')}"
    elif typed is not origin:
        shown += f" → {shlex.join(_words(origin))}"
    if stdin:
        shown += f" <<< {shlex.quote(stdin.strip())}"
    if folder != ".":
        shown += " " + _("(in the folder {folder})").format(folder=folder)
    return Offence(rule, (key,), shown) if len(shown) <= _MAX_SHOWN else Offence(rule)


def _is_plain_delete(call: Call) -> bool:
    """False behind a wrapper such as `sudo`, and with a filter such as `-Include`."""
    unwrapped = bool(call.argv) and program_name(call.argv[0], call.scope.shell) == call.program
    return unwrapped and call.program in _REMOVERS and not call.has("-include", "-exclude", "-filter", "/a")


def _deletion(rule: str, call: Call, places: Places) -> Offence:
    path = _relative(call.operands[-1], places)
    if _NOT_LITERAL.search(path):
        return Offence(rule)
    if not call.has("-r"):
        return Offence(rule, (repr(("file", path)),), f"rm {shlex.quote(path)}")
    names = path.split("/")
    # Whoever may delete a folder of the project may delete a folder inside it.
    inside = places.is_in_project(call.operands[-1]) and ".." not in names
    above = ["/".join(names[:depth]) for depth in range(1, min(len(names), _MAX_DEPTH))] if inside else []
    return Offence(rule, tuple(repr(("tree", each)) for each in (path, *above)), f"rm -r {shlex.quote(path)}")


def _words(call: Call) -> Sequence[str]:
    return [call.program, *call.args]


def _relative(path: str, places: Places) -> str:
    project = places.project_folder
    return path if not project else "." if path == project else path.removeprefix(f"{project}/")
