"""What happened in Claude Code's past sessions, read from its transcripts."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from commands.gate.arguments import text_in
from commands.hosts.claude.dialect import Claude
from commands.hosts.claude.tools import KIND, OUR_PREFIX
from commands.hosts.hooks.dialect import Ending, Opening, Reply, Result
from commands.hosts.importing.past import Found, PastCall, PastSession, Skipped
from commands.hosts.importing.transcripts import Lines, PastRow, Turns

_CLAUDE = Claude()
_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# What the host writes in the user's role about a command that it ran itself.
_NO_PROMPT = ("<local-command-", "<bash-stdout>", "<bash-stderr>")
_ORIGINS = {None: "human", "human": "human", "task-notification": "task_notification"}


class _Type(Struct):
    type: Any = None
    timestamp: Any = None


class _Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: str | list[_Block] = ""

    @property
    def blocks(self) -> list[_Block]:
        return [_Block("text", self.content)] if isinstance(self.content, str) else self.content

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.type == "text")


class _Row(Struct, rename="camel"):
    """What the live reader leaves to the hooks."""

    type: str
    subtype: str = ""
    uuid: str = ""
    cwd: str = ""
    session_id: str = ""
    agent_id: str = ""
    is_sidechain: bool = False
    message: _Message = msgspec.field(default_factory=_Message)
    attachment: Any = None
    origin: Any = None
    prompt_id: str = ""
    turn_prompt_id: str = ""  # A fork gives its copies a new `prompt_id`, and keeps this one.
    turn_origin: str = ""
    permission_mode: str = ""
    is_meta: bool = False
    is_compact_summary: bool = False
    request_session_id: str = ""  # Set on a fork's copy of a reply.
    tool_use_result: Any = None


_decode_type = msgspec.json.Decoder(_Type).decode
_decode_row = msgspec.json.Decoder(_Row).decode


def transcripts(place: Path) -> list[Path]:
    """The transcripts at `place`, with their subagents'. A session comes before the forks that copy it."""
    if not place.is_dir():
        return [place, *sorted((place.with_suffix("") / "subagents").rglob("agent-*.jsonl"))]
    folder = place / "projects" if (place / "projects").is_dir() else place
    return sorted(folder.rglob("*.jsonl"), key=_seniority)


def _seniority(path: Path) -> tuple[str, bool, Path]:
    """When the file began, and whether its first reply is a copy."""
    began, copied = "", False

    def read(line: bytes) -> tuple[str, list[PastRow]]:
        nonlocal began, copied
        row = _decode_type(line)
        began = began or str(row.timestamp or "")
        if row.type != "assistant":
            return "", []
        copied = bool(_decode_row(line).request_session_id)
        return began, [Ending("completed")]

    next(Lines(path).read(read), None)
    return began, copied, path


def happenings(path: Path) -> Iterator[Found]:
    reader, lines = _Reader(path), Lines(path)
    yield from Turns(KIND, lambda: reader.session).happenings(lines.read(reader.read))
    yield from lines.problems()
    yield Skipped(reader.skipped)


class _Reader:
    def __init__(self, path: Path) -> None:
        self.session = PastSession("", 0, "")
        self.skipped: Counter[str] = Counter()
        self._path, self._policy_asks = path, True
        self._names_origins = False  # Older versions do not say who opened a turn.

    def read(self, line: bytes) -> tuple[str, list[PastRow]]:
        if (type := _decode_type(line).type) not in ("user", "assistant", "system", "attachment"):
            self.skipped[str(type or "?")] += 1
            return "", []
        row = _decode_row(line)
        if not self.session.id:
            self.session = self._session_of(row)
        if row.permission_mode:
            self._policy_asks = row.permission_mode != "bypassPermissions"
        self._names_origins |= bool(row.turn_origin)
        if origin := self._unnamed_origin(row):
            fields = msgspec.json.decode(line, type=dict[str, Raw])
            line = msgspec.json.encode({**fields, "turnOrigin": origin})
        timestamp, live_rows = _CLAUDE.read_row(line)
        rows = [each for live in live_rows for each in self._completed(live, row)]
        if (report := _CLAUDE.read_report(text_in(row.attachment, "prompt") or "")) and report.ended:
            rows.append(report.ended)
        return timestamp, rows

    def _session_of(self, row: _Row) -> PastSession:
        if row.is_sidechain and row.agent_id:
            return PastSession(row.agent_id, 0, row.cwd, self._spawner() or row.session_id)
        # Older versions leave the first session's id in the rows that a fork copies.
        named = self._path.stem if _SESSION_ID.fullmatch(self._path.stem) else row.session_id
        return PastSession(named or self._path.stem, 0, row.cwd)

    def _spawner(self) -> str | None:
        """The subagent that started this one, if any did."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            about = msgspec.json.decode(self._path.with_suffix(".meta.json").read_bytes())
            return text_in(about, "parentAgentId")
        return None

    def _unnamed_origin(self, row: _Row) -> str | None:
        """Who opened a turn, if the row is a subagent's brief or a prompt of an older version."""
        text = row.message.text
        if row.type != "user" or row.is_compact_summary or self._names_origins:
            return None
        if row.is_sidechain != bool(self.session.parent) or (row.is_meta and not row.origin):
            return None
        if any(block.type == "tool_result" for block in row.message.blocks):
            return None
        if text.startswith((*_NO_PROMPT, "[Request interrupted by user")):
            return None
        if _CLAUDE.read_report(text):
            return "task_notification"
        return _ORIGINS.get(text_in(row.origin, "kind"), "peer")

    def _completed(self, live: PastRow, row: _Row) -> Iterator[PastRow]:
        match live:
            case Opening():
                report = _CLAUDE.read_report(live.text) if live.by == "report" else None
                turn = row.turn_prompt_id or (row.prompt_id if self.session.parent else "") or row.uuid
                text = live.text.partition("<summary>")[2].partition("</summary>")[0] if report else ""
                yield live._replace(
                    turn=turn, text=text or live.text, schedule=report.source if report else live.schedule
                )
                if report and report.ended:
                    yield report.ended
            case Reply():
                calls = [block for block in row.message.blocks if block.type == "tool_use"]
                # A compacted fork wipes the usage of the replies that it keeps.
                if live.usage.tokens or not row.request_session_id:
                    yield live._replace(calls_tools=live.calls_tools or bool(calls))
                for call in calls:
                    tool = call.name.removeprefix(OUR_PREFIX)
                    yield PastCall(call.id, tool, call.input, row.cwd, self._policy_asks)
            case Result():
                job = text_in(row.tool_use_result, "backgroundTaskId")
                if "timeoutMs" in (row.tool_use_result if isinstance(row.tool_use_result, dict) else ()):
                    job = job or text_in(row.tool_use_result, "taskId")  # A monitor.
                yield live._replace(ended=replace(live.ended, job=job))
            case Ending() if row.subtype == "turn_duration":
                yield Ending("completed")
            case _:
                yield live
