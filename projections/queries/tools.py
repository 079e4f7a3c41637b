"""Which tools a grant's sets and globs name."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from eventstore.events.policy import Policy

# A grant names pushes and uploads by listing this beside its tools.
OUTWARD = "outward"
# Ours, and harmless on any turn.
READ_ONLY_TOOLS = (
    "alarm_list",
    "wake_status",
    "technocore_watch_status",
    "technocore_watch_read",
    "watch_read",
)
# Ours, and bounded by the grant that they run under.
SCHEDULING_TOOLS = ("alarm_set", "alarm_edit", "grant_request", "watch_set")

_READ = ("read", "read_image", "glob", "grep", "working_directory", "skill", "todo_write", "recall")
_DELEGATE = ("subagent", "subagent_fork", "retriever", "send_message", "list_agents", "interrupt_agent")
_JOBS = ("job_list", "job_output", "job_kill")
_WEB = ("web_search", "web_fetch", "fetch_page", "browse")
_RESEARCH = (*_READ, *_DELEGATE, *_JOBS, *_WEB, "read_document")

TOOL_SETS: dict[str, tuple[str, ...]] = {
    "read": _READ,
    "research": _RESEARCH,
    "coding": (*_RESEARCH, "bash", "pwsh", "write", "edit", "run_code", "workflow", "present"),
    "companion": (*_RESEARCH, "remember", "memory_organize", "update_state", "wish"),
}


def matches(tool: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(tool, glob) for glob in globs)


def expand(names: Iterable[str], policy: Policy) -> list[str]:
    """Replace each name of a set by its globs."""
    sets = TOOL_SETS | policy.tool_sets
    return [glob for name in names for glob in sets.get(name, (name,))]


def unfamiliar(names: Iterable[str], policy: Policy) -> list[str]:
    """Plain words that are no set and in none: more likely a slip, or a guess like `shell`, than a tool."""
    sets = TOOL_SETS | policy.tool_sets
    known = {OUTWARD, *sets, *expand(sets, policy)}
    return [name for name in names if name.isalnum() and name not in known]
