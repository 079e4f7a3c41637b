"""How Codex's hooks, files and command line differ from those of other hosts."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from commands.gate.arguments import argument
from commands.gate.shell import Protected
from commands.hosts.codex import protected, transcript
from commands.hosts.codex.tools import KIND, OUR_PREFIX
from commands.hosts.hooks.dialect import GOAL, Dialect, Profile, Result, Row
from commands.hosts.hooks.payloads import Hook
from eventstore.events.outcomes import CallEnded, CallStatus

_PLUGIN = "wakeledger@wakeledger"
_HEAD_BYTES = 4096
_VERSION = re.compile(rb'"cli_version":"([\w.+-]{1,64})"')
_TOOL_SECONDS = 3900  # Longer than a question may stay open.


class Codex(Dialect):
    kind = KIND
    home_variable = protected.HOME_VARIABLE
    tested_version = "0.177.3"
    our_prefix = OUR_PREFIX
    events = (
        *("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"),
        *("PreToolUse", "PermissionRequest", "PostToolUse"),
        *("SubagentStart", "SubagentStop"),
    )
    opening_mark = b'"task_started"'
    asks = False  # It runs a call for which a hook says `ask`.
    ends_turns = False
    only_humans_steer = True  # Its queue waits for the end of the turn.
    waking_profiles = ("terminal", "app")

    def default_home(self) -> Path:
        return protected.codex_home()

    def protected(self, home: Path, project: Path) -> Protected:
        return protected.files_under(home) | protected.files_in_project(project)

    def describe(
        self, hook: Hook, environment: Mapping[str, str], command: Sequence[str]
    ) -> tuple[Profile, str]:
        version = "?"
        with suppress(OSError), Path(hook.transcript_path or "").open("rb") as file:
            if found := _VERSION.search(file.read(_HEAD_BYTES)):
                version = found[1].decode()
        if "app-server" in command:
            return "app", version
        return "headless" if {"exec", "e", "review"}.intersection(command) else "terminal", version

    def read_row(self, line: bytes) -> tuple[str, list[Row]]:
        return transcript.read_row(line)

    def read_result(self, hook: Hook) -> Result | None:
        if hook.tool_name == "Bash":
            return None  # The hook has no exit code.
        status: CallStatus = "error" if argument(hook.tool_response, "isError") else "ok"
        return Result(
            CallEnded(None, hook.tool_use_id or "", status), msgspec.json.encode(hook.tool_response).decode()
        )

    def schedule_made(self, hook: Hook, in_loop: Callable[[], bool]) -> str | None:
        return GOAL if hook.tool_name in ("create_goal", "goalscreate_goal") else None

    def transcript_glob(self, root: str, session: str) -> str:
        return f"sessions/*/*/*/rollout-*-{session}.jsonl"

    def open_in(self, home: Path, root: str) -> list[int]:
        import fcntl

        try:
            with (home / "thread-writer-locks" / f"{root}.lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return [0]
        except FileNotFoundError:
            pass
        return []

    def call_id_in(self, meta: Mapping[str, Any]) -> str | None:
        return meta.get("callId")

    def queue(self, root: str, line: str) -> list[str]:
        return ["queue", f"--thread={root}", f"--message={line}"]

    def resume(self, root: str, line: str) -> list[str]:
        # Codex would ask the model after a second, without the tools of a server that is still starting.
        patience = ["-c", "mcp_optional_startup_grace_ms=30000"]
        no_typing = ["-c", "features.unified_exec_tty=false"]  # No hook sees what is typed into a program.
        return ["exec", "--skip-git-repo-check", *patience, *no_typing, "resume", "--", root, line]

    def probe(self, line: str, model_url: str) -> list[str]:
        provider = f'{{name="probe",base_url="{model_url}",request_max_retries=0,stream_max_retries=0}}'
        settings = ["-c", f"model_providers.probe={provider}", "-c", 'model_provider="probe"']
        return ["exec", "--skip-git-repo-check", "--ephemeral", "--sandbox=read-only", *settings, line]

    def install(self, marketplace: Path) -> list[list[str]]:
        return [["plugin", "marketplace", "add", str(marketplace)], ["plugin", "add", _PLUGIN]]

    def uninstall(self) -> list[list[str]]:
        return [["plugin", "remove", _PLUGIN], ["plugin", "marketplace", "remove", "wakeledger"]]

    def plugin_files(self, server: dict[str, Any], monitor: str) -> dict[str, Any]:
        # Our tools ask for themselves, where they need to.
        own = {
            "default_tools_approval_mode": "approve",
            "startup_timeout_sec": 40,
            "tool_timeout_sec": _TOOL_SECONDS,
        }
        return {".mcp.json": {"mcpServers": {"wakeledger": server | own}}}

    async def interrupt(self, home: Path, session: str, turn: str) -> None:
        from commands.hosts.codex import daemon  # Its library is slow to load, and seldom needed.

        await daemon.interrupt(home, session, turn)
