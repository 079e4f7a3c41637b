"""Claude Code's tools, by kind. The names are the same in its hooks and in its transcripts."""

from functools import partial

from commands.config.tools import ToolProfile
from commands.tool_profiles import ToolTable

KIND = "claude"
# Claude Code puts this before the names of our own tools.
OUR_PREFIX = "mcp__plugin_wakeledger_wakeledger__"
SKILL_WITH_COMMANDS = "SkillShell"  # Our name for a call of `Skill` that runs shell commands.

# No tool takes a folder. A shell's `cd` lasts, and the next call reports it as its own.
_tool = partial(ToolProfile, directory="", incidental=("description", "timeout", "timeout_ms"))


def _all(names: str, profile: ToolProfile) -> ToolTable:
    return dict.fromkeys(names.split(), profile)


TOOLS: ToolTable = {
    **_all("Bash Monitor", _tool("shell")),
    SKILL_WITH_COMMANDS: _tool("shell"),
    "PowerShell": _tool("shell", language="pwsh"),
    "REPL": _tool("code", command="code"),
    "Read": _tool("read"),
    "LSP": _tool("read", paths=("filePath",)),
    "Grep": _tool("read", default_path="."),
    **_all("Glob LS", _tool("read", paths=())),  # They open no file.
    **_all("Write Edit MultiEdit", _tool("write")),
    "NotebookEdit": _tool("write", paths=("notebook_path",)),
    **_all("EnterWorktree ExitWorktree", _tool("write", paths=())),
    **_all("WebFetch WebSearch ListMcpResourcesTool ReadMcpResourceTool", _tool("fetch")),
    **_all("Agent Task", _tool("delegate", starts_agent=True)),
    # A workflow's script can only start subagents, and each of their calls is gated.
    **_all("Workflow TaskStop KillShell KillBash TeamCreate TeamDelete", _tool("delegate")),
    "SendMessage": _tool("delegate", recipient="to"),
    **_all("CronCreate ScheduleWakeup RemoteTrigger", _tool("schedule")),
    **_all("AskUserQuestion ExitPlanMode", _tool("ask")),
    "TaskOutput": _tool("harmless", job="task_id"),
    "BashOutput": _tool("harmless", job="bash_id"),
    **_all("CronList CronDelete ListAgents ToolSearch Skill EnterPlanMode", _tool("harmless")),
    **_all("TodoWrite TaskCreate TaskGet TaskList TaskUpdate", _tool("harmless")),
    **_all("ReportFindings StructuredOutput", _tool("harmless")),
}
