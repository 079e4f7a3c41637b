"""Following `&&` and `||` through a block, to know which earlier steps a statement can count on."""

import re
from collections.abc import Iterator
from itertools import pairwise

from commands.gate.shell.changes import Changes, Copy, Stash
from commands.gate.shell.syntax import tree

# PowerShell's branches are parsed as commands.
_BRANCHING = [[word] for word in ("if", "elseif", "else", "switch", "try", "catch", "while")]
_SAVING_CMDLETS = (["copy-item"], ["compress-archive"])


def statements(body: tree.Block, changes: Changes, is_outermost: bool) -> Iterator[tree.Node]:
    """Yield each statement of a block. The caller traces it before asking for the next."""
    link, stashes, was_sure, may_have_assigned = "", len(changes.stashes), changes.is_sure_to_run, False
    ends_shell = False  # Whether a failure of the last statement would have ended the shell.
    checked: list[Copy | Stash] = []  # Saves without which the shell would not have come this far.
    for index, node in enumerate(body):
        if isinstance(node, tree.Link):
            link = node.operator
            continue
        is_guard = is_outermost and link == "||" and _exits(node)
        before_guard = list(changes.saves) if is_guard else []
        if index and link != "&&":
            # This statement runs even if those before it failed, or were skipped.
            if link or not ends_shell:
                changes.saves = [save for save in changes.saves if save in checked]
            checked = list(changes.saves)
            changes.cd_may_have_failed = changes.folder_changes > 0
            changes.paths_are_sure &= not may_have_assigned
            if link:
                del changes.stashes[stashes:]
            stashes = len(changes.stashes)
        changes.is_sure_to_run = is_outermost and not link
        saves, assignments = len(changes.saves), changes.assignments
        yield node
        may_skip = link == "||" or _branches(node)
        if may_skip or isinstance(node, tree.Pipeline):
            del changes.saves[saves:]
        if isinstance(node, tree.Pipeline) and changes.assignments != assignments:
            changes.cd_may_have_failed = True
        if changes.assignments != assignments:
            changes.paths_are_sure &= not may_skip
            may_have_assigned |= bool(link)
        # `set -e` has many exceptions, so it counts only for a command that stands alone at the top.
        is_alone = is_outermost and not link and isinstance(node, tree.Command)
        ends_shell = is_guard or (is_alone and (changes.exits_on_error or _cmdlet_stops(node, changes)))
        changes.saves = before_guard if is_guard else changes.saves
        if (preference := _error_preference(node)) is not None:
            changes.cmdlets_stop = is_alone and preference == "stop"
        changes.exits_on_error |= is_alone and _is_set_e(node)
        link = ""
    changes.paths_are_sure &= not may_have_assigned
    changes.is_sure_to_run = was_sure


def _exits(node: tree.Node) -> bool:
    """Whether a statement is `exit`, perhaps in braces after a message."""
    match node:
        case tree.Group(body=[*messages, last], kind="plain"):
            return all(_spelled(each)[:1] in (["echo"], ["printf"]) for each in messages) and _exits(last)
    return _spelled(node)[:1] == ["exit"]


def _cmdlet_stops(node: tree.Node, changes: Changes) -> bool:
    """Whether a statement is a cmdlet that saves, and PowerShell was told to stop if it fails."""
    words = _spelled(node)
    told = [value for name, value in pairwise(words) if name in ("-erroraction", "-ea")]
    return words[:1] in _SAVING_CMDLETS and (told == ["stop"] if told else changes.cmdlets_stop)


def _error_preference(node: tree.Node) -> str | None:
    for assignment in node.assignments if isinstance(node, tree.Command) else ():
        if assignment.name == "ERRORACTIONPREFERENCE":
            match assignment.values:
                case [[tree.Substitution(body=[value])]]:
                    return "".join(_spelled(value)[1:])
            return ""
    return None


def _spelled(node: tree.Node) -> list[str]:
    return list(map(_literal, node.words)) if isinstance(node, tree.Command) else []


def _literal(word: tree.Word) -> str:
    """A word in lower case, with `$` for each part that would be expanded."""
    return "".join(part.lower() if isinstance(part, str) else "$" for part in word)


def _is_set_e(node: tree.Node) -> bool:
    match node:
        case tree.Command(words=[["set"], [str(options)], *_]):
            return bool(re.fullmatch("-[a-z]*e[a-z]*", options))
    return False


def _branches(node: tree.Node) -> bool:
    if isinstance(node, tree.Command):
        return bool(node.words) and node.words[0] in _BRANCHING
    return isinstance(node, tree.Group)
