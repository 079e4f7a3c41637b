"""What a host's folder supplies, and what the modules that serve all hosts need from the service."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from commands.decide.authority import Message
from commands.decide.observing import Observed
from commands.feature import Action, Feature, SlashCommand, Tool
from commands.gate.shell import Protected
from commands.hosts.hooks.dialect import Dialect
from commands.hosts.protocol import HostEvent, Question
from commands.runtime import Runtime
from commands.tool_profiles import ToolTable
from eventstore.events.nodes import Capabilities
from projections.folds.notices import Notice


@dataclass(frozen=True)
class HostAdapter:
    """All that the service knows about one kind of host."""

    kind: str  # Recorded in the log, so it never changes.
    tools: ToolTable
    # The next five are for a host with a resident bridge. A host with hooks has a dialect instead.
    # What the host can do, given the name of its profile.
    capabilities: Callable[[str], Capabilities] = lambda profile: Capabilities()
    # The host's events that we need, and which of their fields.
    forwarded: Mapping[str, Sequence[str]] = field(default_factory=dict)
    read_event: Callable[[HostEvent], Observed | None] = lambda event: None
    # It is also given the number of the message's step.
    read_message: Callable[[dict[str, Any], int], Message | None] = lambda data, step: None
    # A message id by which `read_message` recognises our notice.
    notice_id: Callable[[Notice], str] = lambda notice: notice.id
    # Its bridge, and the files that load it. Agents of every host are kept from changing them.
    protected: Callable[[], Protected] = Protected
    dialect: Dialect | None = None
    # Puts a question's plain text in a form that the host shows exactly. The flag tells whether the host's
    # own approval prompt would reach the human.
    present: Callable[[Question, bool], Question] = lambda question, host_asks: question


class Parts(Protocol):
    """The assembled service."""

    runtime: Runtime
    adapters: Mapping[str, HostAdapter]
    features: list[Feature]
    tools: dict[str, Tool[Any]]
    common_tools: dict[str, Tool[Any]]  # Those that need no preset.
    slash_commands: dict[str, SlashCommand]
    actions: dict[str, Action[Any]]
