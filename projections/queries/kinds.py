"""The table of trigger kinds, and the rules that deciders apply to each kind.

Deciders are pure and projections cannot import commands, so each layer fills in its own part of the table:

- `RULES`, here: limits, and the event that says why a trigger fired;
- `WORDING`, in `projections.views.triggers.kinds`: a trigger's phrase and its part of a notice;
- `SOURCES`, in `commands.triggers.kinds`: validating a request, and what makes the trigger fire.

All three are a `PerKind`, so mypy fails when a spec has no kind, or when a kind is missing from a layer.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar, assert_never

from eventstore.events.base import Event
from eventstore.events.checks import CheckFired
from eventstore.events.triggers import (
    At,
    CommandCheck,
    Cron,
    Every,
    FileWatch,
    LineCheck,
    PortCheck,
    ProcessCheck,
    Retry,
    RoomWatch,
    Rrule,
    Spec,
    UrlCheck,
    Webhook,
)
from eventstore.events.watches import FilesChanged, RoomAdvanced, WebhookReceived
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.queries.watches import Limit, basic_watch_limits, room_limits

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class PerKind(Generic[T]):
    """One value for each kind of trigger."""

    alarm: T
    retry: T
    room: T
    files: T
    webhook: T
    lines: T
    command: T
    url: T
    process: T
    port: T

    def of(self, spec: Spec) -> T:
        match spec:
            case At() | Every() | Cron() | Rrule():
                return self.alarm
            case Retry():
                return self.retry
            case RoomWatch():
                return self.room
            case FileWatch():
                return self.files
            case Webhook():
                return self.webhook
            case LineCheck():
                return self.lines
            case CommandCheck():
                return self.command
            case UrlCheck():
                return self.url
            case ProcessCheck():
                return self.process
            case PortCheck():
                return self.port
            case _:
                assert_never(spec)

    def __iter__(self) -> Iterator[T]:
        return iter(vars(self).values())


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What deciders and `why` need to know about a kind."""

    # The configured limits that one more trigger with this spec, in this session, would count against.
    limits: Callable[[State, str, Spec], list[Limit]] = lambda state, session, spec: []
    why: type[Event] | None = None  # The event that directly follows each fire, and says what was seen.
    ends_grant: bool = False  # Cancelling the trigger also ends its grant, if nothing else uses that.
    renewable: bool = True  # `renew` and `move` offer the trigger's grant when none is named.
    unique: bool = False  # A session may not have two triggers with the same spec.
    # Watching is itself an act, outside any sandbox. A human confirms each such trigger, and it rests
    # whenever an agent would have to.
    acts: bool = False


RULES = PerKind(
    alarm=Rules(),
    retry=Rules(renewable=False),
    room=Rules(limits=room_limits, why=RoomAdvanced, ends_grant=True, unique=True),
    files=Rules(limits=basic_watch_limits, why=FilesChanged, ends_grant=True),
    webhook=Rules(limits=basic_watch_limits, why=WebhookReceived, ends_grant=True),
    lines=Rules(limits=basic_watch_limits, why=CheckFired, ends_grant=True),
    command=Rules(limits=basic_watch_limits, why=CheckFired, ends_grant=True, acts=True),
    url=Rules(limits=basic_watch_limits, why=CheckFired, ends_grant=True, acts=True),
    process=Rules(limits=basic_watch_limits, why=CheckFired, ends_grant=True),
    port=Rules(limits=basic_watch_limits, why=CheckFired, ends_grant=True),
)
WHY_EVENTS = tuple(rules.why for rules in RULES if rules.why)


def duplicate(state: State, session: str, spec: Spec) -> Trigger | None:
    """The session's trigger with this same spec, if its kind allows only one."""
    if not RULES.of(spec).unique:
        return None
    return next((t for t in state.triggers.values() if (t.session, t.armed.spec) == (session, spec)), None)
