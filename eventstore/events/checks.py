"""The events of checks: watches that look at something again and again. Only changes are recorded."""

from typing import Literal

from msgspec import Struct

from eventstore.events.base import Event
from eventstore.events.triggers import Place

# Why a check fired. `broken` means that it could not be run.
Edge = Literal[
    "changed", "succeeded", "failed", "matched", "unmatched", "quiet", "ended", "opened", "closed", "broken"
]
Breakage = Literal[
    "erased", "unreadable", "unreachable", "no_result", "too_slow", "too_long", "scripts_changed", "rules"
]


class Reading(Struct, frozen=True, tag_field="kind", tag="reading"):
    """What a command, a URL, a port or a process last gave."""

    ok: bool
    digest: str = ""  # Of the output, if that is what is watched. It is keyed, so erased words stay unknown.


Seen = Reading | Place


class CheckFired(Event, frozen=True, omit_defaults=True):
    """A check met its condition, or cannot be run. This directly follows a `trigger.fired`.

    Slots: `content`, which says what changed, and `output`, with which the next output is compared.
    """

    type = "check.fired"
    trigger: str
    edge: Edge
    seen: Seen | None = None
    breakage: Breakage | None = None


class CheckNoted(Event, frozen=True, omit_defaults=True):
    """A check saw something that wakes nobody, and that it must still know after a restart. Slot: `output`.

    Without `seen`, it only runs again after being broken.
    """

    type = "check.noted"
    trigger: str
    seen: Seen | None = None
