"""DSH's tools, by kind."""

from functools import partial

from commands.config.tools import ToolProfile
from commands.tool_profiles import ToolTable

_tool = partial(
    ToolProfile, directory="workdir", incidental=("description", "justification", "timeoutMs", "workdir")
)

TOOLS: ToolTable = {
    "bash": _tool("shell"),
    "pwsh": _tool("shell", language="pwsh"),
    "terminal_send": _tool("shell", command="text", language="keystrokes"),
    "run_code": _tool("code", command="code"),
    "workflow": _tool("code", command="script"),
    **dict.fromkeys(("read", "read_image", "present"), _tool("read")),
    "grep": _tool("read", default_path="."),
    "glob": _tool("read", paths=()),  # It lists names, and opens no file.
    **dict.fromkeys(("write", "edit"), _tool("write")),
    "str_replace_editor": _tool("write", only_reads_if={"command": "view"}),
    **dict.fromkeys(("web_fetch", "web_search"), _tool("fetch")),
    **dict.fromkeys(("subagent", "subagent_fork", "retriever"), _tool("delegate", starts_agent=True)),
    **dict.fromkeys(("list_agents", "interrupt_agent", "job_list", "job_kill"), _tool("delegate")),
    "send_message": _tool("delegate", recipient="agent_id"),
    "job_output": _tool("delegate", job="job_id"),
    "schedule_create": _tool("schedule"),
    "ask_user_question": _tool("ask"),
    **dict.fromkeys(("working_directory", "skill", "todo_write"), _tool("harmless")),
}
