"""Inspecting a command in a shell that lives on between calls, so that earlier commands change its meaning.

Nothing is run here, so a `cd` may have failed. A shell is therefore in one of several possible folders, and
a command is inspected from each.
"""

import re
import shlex
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from commands.config.shell import ShellSettings
from commands.gate.shell.calls import Scope, Shell
from commands.gate.shell.changes import Changes
from commands.gate.shell.inspection import Inspection, bounded, combined, inspect_effect, inspect_walk
from commands.gate.shell.surroundings import Surroundings
from commands.gate.shell.trace import Trace

MAX_FOLDERS = 8
MAX_CARRIED = 16_000  # Characters of variables, definitions and unfinished input, for one shell.

_STARTS_WITH_CD = re.compile(r"\s*(cd|set-location)\s[^|&;\n]*($|&&|;|\n)", re.IGNORECASE)
_STARTS_WITH_ABSOLUTE_CD = re.compile(r"""\s*(cd|set-location)\s+["']?([/~]|\w:)""", re.IGNORECASE)
# Keys that move the cursor or delete, after which the line is not the text that was typed.
_EDITING_KEYS = re.compile("[\x01\x02\x05\x06\x08\x0b\x14\x15\x17\x19\x7f]|\x1b[\\[O][CDFH]")
_INTERRUPT = "\x03"


class ShellState(Struct, frozen=True, omit_defaults=True):
    """What the commands so far have left behind in one shell."""

    folders: tuple[str, ...] = ()  # Where the shell may be.
    variables: dict[str, str] = {}
    definitions: tuple[str, ...] = ()  # The commands that defined functions or aliases.
    unfinished: str = ""  # The start of a line that was typed, but has not run yet.
    lost: bool = False  # The state is unknown, so only harmless commands pass until an absolute `cd`.


class Input(NamedTuple):
    """What one call gives to a shell."""

    text: str
    shell: Shell
    folder: str  # Where a new shell would start.
    typed: bool = False  # The text is keystrokes, and need not be a whole command.
    entered: bool = True  # The Enter key follows the keystrokes.


def inspect_in_shell(
    given: Input, before: ShellState, surroundings: Surroundings, settings: ShellSettings, budget: int
) -> tuple[Inspection, ShellState]:
    """Check a command against the rules, and work out the state that running it would leave."""

    def run(text: str, folder: str) -> tuple[Inspection, ShellState]:
        return _run(given._replace(text=text, folder=folder), before, surroundings, settings, budget)

    line, unfinished = _line_so_far(given, before.unfinished) if given.typed else (given.text, "")
    folders = before.folders or (given.folder,)
    runs = [run(line, folder) for folder in folders]
    # The host may have restarted the shell, another program may have read the earlier keys, and a tab may
    # complete a name.
    readings = dict.fromkeys((line, given.text, line.replace("\t", "*")) if given.typed else (line,))
    doubts = [
        run(text, folder)[0]
        for text in readings
        for folder in dict.fromkeys((*folders, given.folder))
        if text != line or folder not in folders
    ]
    inspection = combined([*(each for each, _after in runs), *doubts])

    left = [after for _each, after in runs]
    possible = tuple(dict.fromkeys(folder for after in left for folder in after.folders or (given.folder,)))
    lost = before.lost and not (_STARTS_WITH_ABSOLUTE_CD.match(line) and _STARTS_WITH_CD.match(line))
    if (lost and not inspection.harmless) or (given.typed and _EDITING_KEYS.search(line)):
        stop = inspect_effect("@unknown-state", given.text, surroundings, settings)
        inspection = combined([inspection, stop])
    after = before if unfinished else replace(left[0], folders=possible)
    lost = lost or any(each.lost for each in left)
    return inspection, _within_bounds(replace(after, unfinished=unfinished, lost=lost))


def _line_so_far(given: Input, unfinished: str) -> tuple[str, str]:
    """The line that the keystrokes make, and the same line again if the shell still waits for its end."""
    line = (unfinished + given.text).replace("\r", "\n").replace(_INTERRUPT, "\n")
    if given.text.endswith(_INTERRUPT):
        return line, ""
    if not (given.entered or line.endswith("\n")):
        return line, line
    try:
        shlex.split(line.removesuffix("\n")[:MAX_CARRIED], comments=True)
    except ValueError:  # A quote is open, or a backslash continues the line.
        return line, line + "\n" * given.entered
    return line, ""


def _run(
    given: Input, before: ShellState, surroundings: Surroundings, settings: ShellSettings, budget: int
) -> tuple[Inspection, ShellState]:
    after = ShellState(lost=True)  # It stays so if the walk is cut short.

    def walk(trace: Trace, scope: Scope) -> None:
        nonlocal after
        start, environment = scope.cwd, dict(scope.variables)
        for definition in before.definitions:
            earlier = scope.child()
            trace.script(definition, earlier)
            scope.functions.update(earlier.functions)
        trace.calls.clear()
        trace.workspace.changes = Changes()
        scope.variables.update(before.variables)
        functions = dict(scope.functions)
        trace.script(bounded(given.text), scope)

        visited = [start, *(call.cwd for call in trace.calls if call.scope is scope)]
        moved_once = _STARTS_WITH_CD.match(given.text) and set(visited[2:]) <= {scope.cwd}
        sure = moved_once and trace.workspace.state(scope.cwd) == "folder"
        ended = [call.program for call in trace.calls] == ["exit"]
        after = ShellState(
            () if ended else (scope.cwd,) if sure else (scope.cwd, *visited),
            {name: value for name, value in scope.variables.items() if environment.get(name) != value},
            before.definitions + (given.text,) * (dict(scope.functions) != functions),
        )

    inspection = inspect_walk(walk, given.shell, given.folder, surroundings, settings, budget)
    return inspection, after


def _within_bounds(state: ShellState) -> ShellState:
    texts = (
        *state.folders,
        *state.variables,
        *state.variables.values(),
        *state.definitions,
        state.unfinished,
    )
    fits = len(state.folders) <= MAX_FOLDERS and sum(map(len, texts)) <= MAX_CARRIED
    return state if fits else ShellState(lost=True)
