"""What each tool set lets an agent do, in words."""

from eventstore.events.policy import Policy
from projections.language import _
from projections.queries.tools import OUTWARD


def tool_set_meanings(policy: Policy) -> dict[str, str]:
    """By the set's name. A set that the config defines is described by its tools."""
    built_in = {
        "read": _("read and search files"),
        "research": _("read files and the web, and start subagents"),
        "coding": _("run commands, edit files, read the web and start subagents"),
        "companion": _("read files and the web, and keep memories"),
        OUTWARD: _("push and upload, even after reading untrusted text"),
    }
    own = {name: _("use {tools}").format(tools=", ".join(each)) for name, each in policy.tool_sets.items()}
    return built_in | own
