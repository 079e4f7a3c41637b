"""How Claude Code's hooks, files and command line differ from those of other hosts."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import psutil
from msgspec import Struct
from msgspec.structs import replace

from commands.gate.arguments import text_in
from commands.gate.shell import Protected
from commands.hosts.claude import protected, skills, transcript
from commands.hosts.claude.tools import KIND, OUR_PREFIX, SKILL_WITH_COMMANDS
from commands.hosts.hooks.dialect import Activity, Dialect, Profile, Report, Result, Row
from commands.hosts.hooks.payloads import Hook
from eventstore.events.outcomes import CallEnded, JobEnded, JobStatus

_PLUGIN = "wakeledger@wakeledger"
_JOB_STATUSES: dict[str, JobStatus] = {
    "completed": "ok",
    "failed": "failed",
    "killed": "killed",
    "stopped": "killed",
}
_JOB_EXIT = re.compile(r"exit code (-?\d{1,10})\)?$")


class _Running(Struct, rename="camel"):
    """A file in `sessions`, where each running Claude Code says what it is doing."""

    pid: int
    session_id: str
    status: str = ""
    status_updated_at: int = 0


class Claude(Dialect):
    kind = KIND
    home_variable = protected.HOME_VARIABLE
    tested_version = "2.1.358"
    our_prefix = OUR_PREFIX
    events = (
        *("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd"),
        *("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"),
        *("SubagentStart", "SubagentStop"),
    )
    opening_mark = b'"turnOrigin"'
    asks = True
    ends_turns = True
    only_humans_steer = False
    waking_profiles = ("terminal",)  # It starts a plugin's monitor nowhere else.

    def default_home(self) -> Path:
        return protected.claude_home()

    def protected(self, home: Path, project: Path) -> Protected:
        return protected.files_under(home) | protected.files_in_project(project)

    def describe(
        self, hook: Hook, environment: Mapping[str, str], command: Sequence[str]
    ) -> tuple[Profile, str]:
        found = re.search(r"\d+-\d+-\d+", environment.get("AI_AGENT", ""))
        version = found[0].replace("-", ".") if found else "?"
        if environment.get("CLAUDE_CODE_SESSION_ATTENDED") != "1":
            return "headless", version
        return "terminal" if environment.get("CLAUDE_CODE_ENTRYPOINT") == "cli" else "app", version

    def spelled_out(self, hook: Hook, home: Callable[[], Path]) -> Hook:
        if hook.tool_name != "Skill" or not (skill := text_in(hook.tool_input, "skill")):
            return hook
        arguments = text_in(hook.tool_input, "args") or ""
        if not (commands := skills.commands_in(skill, arguments, home(), Path(hook.cwd))):
            return hook
        return replace(
            hook, tool_name=SKILL_WITH_COMMANDS, tool_input={**hook.tool_input, "command": commands}
        )

    def read_row(self, line: bytes) -> tuple[str, list[Row]]:
        return transcript.read_row(line)

    def read_result(self, hook: Hook) -> Result:
        id, response = hook.tool_use_id or "", hook.tool_response
        if hook.hook_event_name == "PostToolUseFailure":
            return transcript.failure(id, str(hook.error))
        job = text_in(response, "backgroundTaskId")
        if hook.tool_name in ("Monitor", "Workflow"):
            job = text_in(response, "taskId")
        return Result(CallEnded(None, id, "ok", job=job), msgspec.json.encode(response).decode())

    def read_report(self, prompt: str) -> Report | None:
        def field(name: str) -> str:
            return prompt.partition(f"<{name}>")[2].partition(f"</{name}>")[0]

        if not prompt.startswith("<task-notification>"):
            return None
        source, ended = field("task-id")[:256], None
        # What a monitor printed comes last, and could hold any tag.
        if "<status>" in prompt.partition("<summary>")[0] and (status := _JOB_STATUSES.get(field("status"))):
            exited = _JOB_EXIT.search(field("summary"))
            ended = JobEnded(None, source, status, int(exited[1]) if exited else None)
        return Report(source, ended, field("event"))

    def schedule_made(self, hook: Hook, in_loop: Callable[[], bool]) -> str | None:
        if hook.tool_name == "CronCreate":
            made = text_in(hook.tool_response, "id")
        else:  # Only the Stop hook gives the id of what `ScheduleWakeup` set.
            made = next((each.id for each in hook.session_crons if each.loop), None)
        return made if made and in_loop() else None

    def transcript_of(self, hook: Hook) -> Path | None:
        roots = super().transcript_of(hook)
        if roots is None or hook.agent_id is None:
            return roots
        folder, name = roots.with_suffix("") / "subagents", f"agent-{hook.agent_id}.jsonl"
        if (folder / name).exists():
            return folder / name
        return next((each / name for each in folder.glob("workflows/*") if (each / name).exists()), None)

    def transcript_glob(self, root: str, session: str) -> str:
        if session == root:
            return f"projects/*/{root}.jsonl"
        return f"projects/*/{root}/subagents/**/agent-{session}.jsonl"

    def open_in(self, home: Path, root: str) -> list[int]:
        running = _running(home, "*")
        return [each.pid for each in running if each.session_id == root and psutil.pid_exists(each.pid)]

    def activity(self, home: Path, pid: int) -> Activity | None:
        for each in _running(home, str(pid)):
            if each.status == "waiting":
                return Activity("asking", each.status_updated_at)
            # `shell` is idle with a command in the background, such as our monitor.
            return Activity("idle" if each.status in ("idle", "shell") else "busy", each.status_updated_at)
        return None

    def call_id_in(self, meta: Mapping[str, Any]) -> str | None:
        return meta.get("claudecode/toolUseId")

    def resume(self, root: str, line: str) -> list[str]:
        return ["--print", f"--resume={root}", line]

    def probe(self, line: str, model_url: str) -> list[str]:
        settings = json.dumps({"env": {"ANTHROPIC_BASE_URL": model_url, "CLAUDE_CODE_MAX_RETRIES": "0"}})
        return [
            "--print",
            line,
            "--no-session-persistence",
            "--strict-mcp-config",
            "--settings",
            settings,
            "--tools=",
        ]

    def install(self, marketplace: Path) -> list[list[str]]:
        return [["plugin", "marketplace", "add", str(marketplace)], ["plugin", "install", _PLUGIN]]

    def uninstall(self) -> list[list[str]]:
        return [["plugin", "uninstall", _PLUGIN], ["plugin", "marketplace", "remove", "wakeledger"]]

    def plugin_files(self, server: dict[str, Any], monitor: str) -> dict[str, Any]:
        return {
            ".mcp.json": {"mcpServers": {"wakeledger": server}},
            "monitors/monitors.json": [{"name": "wakes", "command": monitor, "description": "wakeledger"}],
        }


def _running(home: Path, pid: str) -> Iterator[_Running]:
    for file in (home / "sessions").glob(f"{pid}.json"):
        with suppress(FileNotFoundError, msgspec.DecodeError):  # Its process is rewriting it, or has exited.
            yield msgspec.json.decode(file.read_bytes(), type=_Running)
