"""DSH's tools, by kind."""

from functools import partial

from commands.config.tools import ToolProfile
from commands.tool_profiles import ToolTable

_tool = partial(
    ToolProfile, directory="workdir", incidental=("description", "justification", "timeoutMs", "workdir")
)


def _all(names: str, profile: ToolProfile) -> ToolTable:
    return dict.fromkeys(names.split(), profile)


TOOLS: ToolTable = {
    "bash": _tool("shell", keeps_state_in=("minimal",)),
    "pwsh": _tool("shell", language="pwsh", keeps_state_in=("minimal",)),
    "terminal_open": _tool("shell", command="", directory="cwd", opens_terminal=True),
    "terminal_send": _tool(
        "shell", command="text", language="keystrokes", keeps_state=True, terminal="sessionId", enter="submit"
    ),
    **_all("terminal_signal terminal_close terminal_read", _tool("shell", command="")),
    "subagent_oar": _tool("shell", command=""),  # It starts another maker's agent, whose calls we never see.
    "run_code": _tool("code", command="code", only_tool_in=("ptc",)),
    "cua_run_code": _tool("code", command="code"),
    "workflow": _tool("code", command="script"),
    **_all("read read_image present lsp", _tool("read")),
    "grep": _tool("read", default_path="."),
    **_all("glob cordis_inspect_list cordis_inspect_query", _tool("read", paths=())),  # They open no file.
    **_all("write edit", _tool("write")),
    "str_replace_editor": _tool("write", only_reads_if={"command": "view"}),
    "apply_patch": _tool("write", patch="input"),
    "create_worktree": _tool("write", paths=()),
    **_all("web_fetch web_search plugin_market", _tool("fetch")),
    **_all("read_mcp_resource list_mcp_resources list_mcp_resource_templates", _tool("fetch")),
    **_all("stagehand_navigate stagehand_extract stagehand_observe", _tool("fetch")),
    **_all("stagehand_screenshot stagehand_tabs", _tool("fetch")),
    # Another session may have read anything.
    **_all("session_search session_trace", _tool("fetch")),
    **_all("session_event_search session_event_trace session_event_read", _tool("fetch")),
    **_all("subagent subagent_fork retriever ralph spawn_teammate", _tool("delegate", starts_agent=True)),
    **_all("interrupt_agent wait_agent job_kill", _tool("delegate")),
    **_all("create_goal update_goal team_task_create team_task_update", _tool("delegate")),
    "send_message": _tool("delegate", recipient="agent_id"),
    "plugin_manager": _tool("plugins", only_reads_if={"action": "list_*"}),
    **_all("schedule_create schedule_list schedule_update schedule_edit schedule_delete", _tool("schedule")),
    **_all("ask_user_question exit_plan_mode propose_action", _tool("ask")),
    "job_output": _tool("harmless", job="job_id"),
    **_all("job_list list_agents list_subagent_models terminal_list", _tool("harmless")),
    **_all("get_goal team_task_get team_task_list load_workspace_dependencies", _tool("harmless")),
    **_all("working_directory skill todo_write structured_output", _tool("harmless")),
}
