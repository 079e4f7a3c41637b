"""What a human has taught the gate: commands that are always allowed, and team rules that are trusted."""

from eventstore.events.base import Event


class AlwaysAllowed(Event, frozen=True):
    """A human allowed some patterns for good. Slots: `patterns`, one to a line, and `project`.

    They serve the event's session and its subagents or, if it has none, every session in the project.
    """

    type = "always.allowed"
    id: str
    digests: tuple[str, ...]  # Keyed digests of the patterns, each with its rule and its project.
    call: int | None = None  # The position of the stopped call that the patterns were taken from.


class TeamRulesSeen(Event, frozen=True):
    """A project's `.wakeledger.toml` is new, has changed or is gone. Slots: `project` and `rules`."""

    type = "team_rules.seen"
    project: str  # A keyed digest of the folder.
    content: str | None  # A digest of what the file says. None if it is gone.
    relaxations: str | None = None  # A digest of the part that needs trust, if there is one.


class TeamRulesTrusted(Event, frozen=True):
    """A human trusted what a project's `.wakeledger.toml` relaxes. Slots: `patterns` and `project`."""

    type = "team_rules.trusted"
    id: str
    project: str
    relaxations: str


class LessonEnded(Event, frozen=True):
    """An `always.allowed` or a `team_rules.trusted` no longer holds."""

    type = "lesson.ended"
    id: str
    revoked: bool = True  # False if its session was removed, or newer lessons needed the room.
