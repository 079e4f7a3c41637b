"""Which tools a grant or a setting names.

A pattern is a glob over the names of tools, or a kind, as in `kind:shell`. A grant can also name a set.
"""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from eventstore.events.gate import ToolKind
from eventstore.events.policy import Policy

# A grant allows pushes and uploads by listing this word beside its tools.
OUTWARD = "outward"
# In the terms of an approval's grant, this word stands for whatever a user's own turn may do.
USER_TURN = "user-turn"
# Our own tools that are harmless in any turn.
READ_ONLY_TOOLS = (
    "alarm_list",
    "wake_status",
    "report",
    "notice_read",
    "technocore_watch_status",
    "technocore_watch_read",
    "watch_read",
)
# Our own tools that can do no more than the turn's grant allows.
SCHEDULING_TOOLS = ("alarm_set", "alarm_edit", "grant_request", "watch_set")

_KIND = "kind:"
_READ = ("kind:read", "kind:harmless", "recall")
_RESEARCH = (*_READ, "kind:delegate", "kind:fetch")

TOOL_SETS: dict[str, tuple[str, ...]] = {
    "read": _READ,
    "research": _RESEARCH,
    "coding": (*_RESEARCH, "kind:shell", "kind:code", "kind:write"),
    "companion": (*_RESEARCH, "remember", "memory_organize", "update_state", "wish"),
}


class CalledTool(NamedTuple):
    name: str
    kind: ToolKind | None = None

    def among(self, patterns: Iterable[str]) -> bool:
        return _is_among(self, tuple(patterns))


@lru_cache(maxsize=1024)  # The gate asks the same few questions about every call.
def _is_among(tool: CalledTool, patterns: tuple[str, ...]) -> bool:
    own_kind = f"{_KIND}{tool.kind}"
    return any(
        each == own_kind if each.startswith(_KIND) else fnmatchcase(tool.name, each) for each in patterns
    )


def expand(names: Iterable[str], policy: Policy) -> list[str]:
    """Replace each name of a set by the set's patterns."""
    sets = TOOL_SETS | policy.tool_sets
    return [pattern for name in names for pattern in sets.get(name, (name,))]


def names_of(patterns: Iterable[str], kinds: Mapping[str, ToolKind]) -> list[str]:
    """Replace each kind by the names of the known tools of that kind."""
    names = []
    for each in patterns:
        of_kind = [name for name, kind in kinds.items() if each == f"{_KIND}{kind}"]
        names += of_kind if each.startswith(_KIND) else [each]
    return names


def covers(held: Iterable[str], wanted: Iterable[str], policy: Policy, kinds: Mapping[str, ToolKind]) -> bool:
    """Whether a grant's tools include all that are wanted."""
    patterns = expand(held, policy)
    return all(
        each in patterns or CalledTool(each, kinds.get(each)).among(patterns)
        for each in expand(wanted, policy)
    )


def unfamiliar(names: Iterable[str], policy: Policy, kinds: Mapping[str, ToolKind]) -> list[str]:
    """The plain words that name no known set or tool. Each is probably a typo, or a guess like `shell`."""
    sets = TOOL_SETS | policy.tool_sets
    known = {OUTWARD, *sets, *expand(sets, policy), *kinds}
    return [name for name in names if name.isalnum() and name not in known]
