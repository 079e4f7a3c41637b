"""Builds the DSH presets of the companion, its worker and its retriever, as entries for DSH's loader."""

import sys
from typing import Any

from commands.companion.personas import persona
from eventstore.events.companion import COMPANION, RETRIEVER, WORKER
from projections.language import _

Row = dict[str, Any]

_DELEGATES = {"subagent": WORKER, "retriever": RETRIEVER}
# The only host tools that each preset sees, whatever other plugins add. The worker sees every tool.
# The tools that start subagents are not listed: each agent owns its own, and DSH refuses to restrict those.
HOST_TOOLS = {
    COMPANION: ("send_message", "list_agents", "interrupt_agent", "ask_user_question"),
    RETRIEVER: ("read", "read_image", "glob", "grep", "web_search", "web_fetch", "send_message"),
}


def preset_patches() -> list[Row]:
    reading_plugins = [
        _row("tool-fs-search", sampleOverCapGlobResults=False),
        _row("tool-web"),
        _row("time-context"),
    ]
    working_plugins = [
        _row("agent-instructions", maxBytes=65536),
        _row("tool-pwsh" if sys.platform == "win32" else "tool-bash"),
        _row("tool-todo", allowParallelInProgress=True),
        *map(_row, ("tool-fs", "tool-jobs", "skill-filesystem", "tool-skill", "tool-present")),
    ]
    presets = [
        (
            COMPANION,
            _("Companion"),
            _("Talks, remembers and keeps its own alarms. Hands work to helpers."),
            [_delegation("subagent", "retriever"), _row("tool-ask-user")],
        ),
        (
            WORKER,
            _("Companion's worker"),
            _("Runs commands and edits files for the companion."),
            [_delegation("retriever"), *reading_plugins, *working_plugins],
        ),
        (
            RETRIEVER,
            _("Companion's retriever"),
            _("Reads pages, files and documents, and changes nothing."),
            [_delegation(), _row("tool-fs", write=False, edit=False), *reading_plugins],
        ),
    ]
    return [{"insert": [_preset(order, *preset) for order, preset in enumerate(presets, 20)]}]


def _preset(order: int, id: str, name: str, description: str, plugins: list[Row]) -> Row:
    own = _row("persona", prefix=persona(id.rpartition("-")[2]))
    # Compaction keeps the latest messages, which DSH measures at four characters a token. Chinese text has
    # up to four times as many tokens as that. With the default `retainRatio`, the kept messages would stay
    # over the threshold, and the session would be compacted again at every step.
    ratios = {"thresholdRatio": 0.4, "retainRatio": 0.03}
    compactor = _row("compaction-basic", auto=True, headroomTokens=32768, maxOverflowRetries=2, **ratios)
    compaction = _group("compaction", "compaction", compactor, _row("command-compact"))
    config = {"id": id, "order": order, "name": name, "description": description}
    return _row("agent-preset", **config, plugins=[own, compaction, *plugins]) | {"id": f"preset-{id}"}


def _delegation(*tools: str) -> Row:
    # The host's default depth of 1 would keep a worker from calling its retriever.
    spawners = [
        _row("tool-subagent", provider="spawn", toolName=tool, agentPreset=_DELEGATES[tool], maxDepth=2)
        | {"id": f"delegate-{tool}"}
        for tool in tools
    ]
    control = map(_row, ("tool-subagent-control", "tool-subagent-control/list-agents"))
    return _group("delegation", "workflowEngine", *control, *spawners)


def _row(plugin: str, /, **config: object) -> Row:
    row: Row = {"id": plugin.replace("/", "-"), "name": f"@deepseek-ai/dsh-{plugin}"}
    return row | {"config": config} if config else row


def _group(id: str, isolated: str, *rows: Row) -> Row:
    return {
        "id": id,
        "name": "cordis:group",
        "group": True,
        "isolate": {isolated: True},
        "config": list(rows),
    }
