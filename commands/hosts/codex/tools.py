"""Codex's tools, by kind. Its hooks call every shell tool `Bash`, and its transcripts use the real names."""

from functools import partial

from commands.config.tools import ToolProfile
from commands.tool_profiles import ToolTable

KIND = "codex"
# Codex's hooks put this before the names of our own tools.
OUR_PREFIX = "mcp__wakeledger__"

_tool = partial(
    ToolProfile,
    directory="workdir",
    incidental=("description", "justification", "max_output_tokens", "timeout_ms", "yield_time_ms"),
)


def _all(names: str, profile: ToolProfile) -> ToolTable:
    return dict.fromkeys(names.split(), profile)


_AGENT_TOOLS: ToolTable = {
    "spawn_agent": _tool("delegate", starts_agent=True),
    **_all("send_input send_message followup_task", _tool("delegate", recipient="target")),
    **_all("wait_agent close_agent resume_agent interrupt_agent", _tool("delegate")),
    **_all("list_agents list_agent_models", _tool("harmless")),
}

TOOLS: ToolTable = {
    **_all("shell shell_command", _tool("shell")),
    # `write_stdin` types into what these have started, and raises no hook.
    "Bash": _tool("shell", unseen_input=True),
    "exec_command": _tool("shell", command="cmd", unseen_input=True),
    "write_stdin": _tool("shell", command=""),
    "apply_patch": _tool("write", patch="command", paths=()),
    "view_image": _tool("read"),
    **_all("web_search read_mcp_resource list_mcp_resources list_mcp_resource_templates", _tool("fetch")),
    **_AGENT_TOOLS,
    # Some models have these tools in a namespace, which a hook joins to the name.
    **{
        f"{namespace}{name}": profile
        for namespace in ("collaboration", "multi_agent_v1")
        for name, profile in _AGENT_TOOLS.items()
    },
    **_all("create_goal goalscreate_goal", _tool("schedule")),
    **_all("goalsget_goal goalsupdate_goal", _tool("harmless")),
    **_all("request_user_input request_permissions", _tool("ask")),
    **_all("get_goal update_goal update_plan tool_search", _tool("harmless")),
}
