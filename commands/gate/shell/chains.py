"""Following `&&` and `||` through a block, to know which earlier steps a statement can count on."""

import re
from collections.abc import Iterator

from commands.gate.shell.changes import Changes
from commands.gate.shell.syntax import tree

# PowerShell's branches are parsed as commands.
_BRANCHING = [[word] for word in ("if", "elseif", "else", "switch", "try", "catch", "while")]


def statements(body: tree.Block, changes: Changes, is_outermost: bool) -> Iterator[tree.Node]:
    """Yield each statement of a block. The caller traces it before asking for the next."""
    link, stashes, was_sure, may_have_assigned = "", len(changes.stashes), changes.is_sure_to_run, False
    ends_shell = False  # Whether a failure of the last statement would have ended the shell.
    for index, node in enumerate(body):
        if isinstance(node, tree.Link):
            link = node.operator
            continue
        if index and link != "&&":
            # This statement runs even if those before it failed, or were skipped.
            changes.saves = changes.saves if ends_shell and not link else []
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
        ends_shell = is_alone and changes.exits_on_error
        changes.exits_on_error |= is_alone and _is_set_e(node)
        link = ""
    changes.paths_are_sure &= not may_have_assigned
    changes.is_sure_to_run = was_sure


def _is_set_e(node: tree.Node) -> bool:
    match node:
        case tree.Command(words=[["set"], [str(options)], *_]):
            return bool(re.fullmatch("-[a-z]*e[a-z]*", options))
    return False


def _branches(node: tree.Node) -> bool:
    if isinstance(node, tree.Command):
        return bool(node.words) and node.words[0] in _BRANCHING
    return isinstance(node, tree.Group)
