"""Triggers: the things in the world that may wake a session."""

from typing import Literal

from msgspec import Struct, field

from eventstore.events.base import Event
from eventstore.events.sessions import Taint

Mode = Literal["wake", "inject", "status-only"]
When = Literal["changes", "succeeds", "fails"]


class At(Struct, frozen=True, tag_field="kind", tag="at"):
    time: int


class Every(Struct, frozen=True, tag_field="kind", tag="every"):
    period: int
    start: int  # The first due time is one period later.


class Cron(Struct, frozen=True, tag_field="kind", tag="cron"):
    expression: str
    zone: str


class Rrule(Struct, frozen=True, tag_field="kind", tag="rrule"):
    rule: str
    zone: str
    start: str  # DTSTART on the zone's wall clock. Without it, COUNT would restart at each evaluation.


class Retry(Struct, frozen=True, tag_field="kind", tag="retry"):
    """A trigger that fires once, as soon as a human approves a call that was denied."""

    approval: str
    call: int  # The position of the `gate.decided`.


class RoomWatch(Struct, frozen=True, tag_field="kind", tag="room"):
    """A watch on a Technocore room.

    Its name is in the slot `room`, since an unlisted room's name is secret.
    """

    digest: str  # SHA-256 of the name.


class Listing(Struct, frozen=True):
    """A summary of some files' state, without their names."""

    digest: str
    newest: int  # The latest time that any of them was written or put there, in nanoseconds.


class FileWatch(Struct, frozen=True, tag_field="kind", tag="files"):
    """A watch on a file, or on the files in a folder. Slots: `path`, `pattern`."""

    start: Listing
    trusted_note: bool = False  # Whoever wrote the watch's note had read no untrusted text.
    once: bool = False  # The watch ends with its first fire.


class Webhook(Struct, frozen=True, tag_field="kind", tag="webhook"):
    """A watch on calls to a secret address, which is derived from `nonce` and a key in the home.

    Slots: `match`, and `events` with a name on each line.
    """

    nonce: str
    trusted_note: bool = False
    once: bool = False


class Place(Struct, frozen=True, omit_defaults=True, tag_field="kind", tag="place"):
    """How far a growing file has been read."""

    file: str = ""  # Its inode, as text since it may be too large for JSON's readers. Empty for no file.
    offset: int = 0
    anchor: int = 0  # A checksum of the bytes before `offset`, which shows whether they are still there.
    quiet_size: int | None = None  # The size at which the file was told to be quiet, while it still is.


class LineCheck(Struct, frozen=True, tag_field="kind", tag="lines"):
    """A check for new lines of a file that match, or for a silence, or both. Slots: `path`, `match`."""

    start: Place
    quiet: int | None
    trusted_note: bool = False
    once: bool = False


class CommandCheck(Struct, frozen=True, tag_field="kind", tag="command"):
    """A check that runs a command. Slots: `command`, `cwd`, `match`, `field`, and the paths of `scripts`."""

    period: int
    when: When
    scripts: str  # A digest of the scripts that the command ran when it was asked for.
    trusted_note: bool = False
    once: bool = False


class UrlCheck(Struct, frozen=True, tag_field="kind", tag="url"):
    """A check that fetches a URL. Slots: `url`, `match`, `field`."""

    period: int
    when: When
    trusted_note: bool = False
    once: bool = False


class ProcessCheck(Struct, frozen=True, tag_field="kind", tag="process"):
    """A check for the end of a process. Slot: `name`."""

    pid: int
    started: int  # Tells the process from a later one with its number.
    trusted_note: bool = False
    once: bool = True


class PortCheck(Struct, frozen=True, tag_field="kind", tag="port"):
    port: int
    when: Literal["opens", "closes", "changes"]
    was_open: bool
    trusted_note: bool = False
    once: bool = False


Schedule = At | Every | Cron | Rrule
Check = LineCheck | CommandCheck | UrlCheck | ProcessCheck | PortCheck
BasicWatch = FileWatch | Webhook | Check  # The watches that `watch_set` makes.
# mypy fails until each of these has a kind in `projections.queries.kinds`.
Spec = Schedule | Retry | RoomWatch | BasicWatch


class TriggerArmed(Event, frozen=True):
    """A trigger was made, changed or put under another grant. Slots: `note`, `title`, and its spec's."""

    type = "trigger.armed"
    trigger: str
    grant: str
    spec: Spec
    words: int  # The position of the event that holds the trigger's slots: this event or an earlier one.
    due: int | None = None
    grace: int | None = None  # A fire that waits longer than this wakes nobody.
    mode: Mode = "wake"
    taint: Taint = "clean"  # The taint of the turns that the trigger wakes.
    asked: int | None = None  # The position of the human's prompt, if a human opened the arming turn.


class TriggerFired(Event, frozen=True):
    type = "trigger.fired"
    trigger: str
    due: int = field(name="slot")  # When the trigger was due. If `count` is above 1, the latest such time.
    count: int = 1
    next_due: int | None = None
    last: bool = False  # The trigger will not fire again.


class TriggerCancelled(Event, frozen=True):
    type = "trigger.cancelled"
    trigger: str
    by: Literal["human", "agent", "service"]
