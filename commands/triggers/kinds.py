"""What makes each kind of trigger fire. `projections.queries.kinds` explains the table."""

from commands.runtime import Runtime
from commands.triggers import lines, ports, processes, shell_commands, urls, webhooks
from commands.triggers.alarms import feature as alarms
from commands.triggers.files import source as files
from commands.triggers.rooms import feature as rooms
from commands.triggers.source import Source
from projections.folds.triggers import Trigger
from projections.queries.kinds import PerKind

SOURCES = PerKind(
    alarm=alarms.SOURCE,
    retry=Source(),  # Approving a call arms and fires its retry.
    room=rooms.SOURCE,
    files=files.SOURCE,
    webhook=webhooks.SOURCE,
    lines=lines.SOURCE,
    command=shell_commands.SOURCE,
    url=urls.SOURCE,
    process=processes.SOURCE,
    port=ports.SOURCE,
)


def advice(runtime: Runtime, trigger: Trigger) -> str | None:
    """The line that a trigger's kind adds once the trigger is armed."""
    advise = SOURCES.of(trigger.armed.spec).advice
    return advise(runtime, trigger) if advise else None
