"""What people call a trigger, a grant or a waiting call, in place of its id."""

from collections.abc import Iterator
from itertools import chain

from eventstore.events.gate import GateDecided
from eventstore.events.grants import GrantBound, GrantProposed
from eventstore.events.sessions import MessageSeen
from eventstore.events.triggers import TriggerArmed
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _
from projections.views.phrases import Text, call_summary, quoted
from projections.views.triggers.kinds import spec_phrase

MAX_SEARCHED = 1000
MAX_REMEMBERED = 10_000
MAX_CAUSES_TRIED = 3
NAME_CHARS = 60

# By the letter that an id begins with: the events that bring such a thing into being.
_INTRODUCED_BY = {
    "t": (TriggerArmed.type,),
    "g": (GrantBound.type, GrantProposed.type),
    "a": (GateDecided.type,),
}


def trigger_name(log: Log, words: int) -> str | None:
    """Name the trigger whose words are at this position. None if they were erased."""
    text = log.text(words)
    if named := text.get("title") or text.get("note"):
        return named
    if None in text.values() or (record := log.get(words)) is None:
        return None
    match record.event:
        case GateDecided(tool=tool):
            return _("Retry of {call}").format(call=call_summary(tool, text.get("arguments"), NAME_CHARS))
        case TriggerArmed(spec=spec) | GrantProposed(arms=TriggerArmed(spec=spec)):
            return spec_phrase(spec, text, "UTC")  # Only an alarm's phrase has a time, and alarms have notes.
    return None


def grant_name(log: Log, position: int, words: int | None) -> str | None:
    """Name the grant that was bound or proposed at `position`. `words` are those of its first trigger."""
    if words and (named := trigger_name(log, words)):
        return named
    if (record := log.get(position)) is None:
        return None
    match record.event:
        case GrantProposed(arms=arms):
            return trigger_name(log, arms.words) if arms else log.text(position).get("reason")
        case GrantBound(proposal=int(proposal)):
            return grant_name(log, proposal, None)
        case GrantBound(terms=terms) if terms.standing:
            return _("Standing grant: {tools}").format(tools=", ".join(terms.tools) or _("none"))
    asked = log.get(record.cause) if record.cause else None
    if asked and isinstance(asked.event, MessageSeen) and asked.event.channel in ("prompt", "steer"):
        return log.text(asked.position).get("text")
    return None


class Names:
    """Finds names in the log. Whatever has no name, or cannot be found nearby, keeps its id."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._known: dict[str, str] = {}

    def of(self, id: str, near: Record | None = None) -> str:
        """`near` is the event that mentions the id. Without one, the search starts at the end of the log."""
        if near and _introduces(near, id):
            self._known.pop(id, None)  # A trigger may be armed again under a new title.
        if id not in self._known:
            if len(self._known) >= MAX_REMEMBERED:
                self._known.clear()
            earlier = self._log.read(
                until=near.position if near else None,
                types=_INTRODUCED_BY.get(id[:1], ()),
                newest_first=True,
                limit=MAX_SEARCHED,
            )
            found = next((each for each in chain(self._causes(near), earlier) if _introduces(each, id)), None)
            self._known[id] = (found and self._name(found, id)) or id
        return self._known[id]

    def call_behind(self, record: Record) -> str:
        return call_at(self._log, record.cause)

    def _causes(self, record: Record | None) -> Iterator[Record]:
        for _hop in range(1 + MAX_CAUSES_TRIED):
            if record:
                yield record
                record = self._log.get(record.cause) if record.cause else None

    def _name(self, record: Record, id: str) -> str | None:
        log = self._log
        match record.event:
            case GateDecided(tool=tool):
                arguments = log.text(record.position).get("arguments")
                return arguments and call_summary(tool, arguments, NAME_CHARS)
            case TriggerArmed(words=words):
                name = trigger_name(log, words)
            case _:
                later = log.read(record.position, types=[TriggerArmed.type], limit=MAX_SEARCHED)
                arms = (each.event for each in later if isinstance(each.event, TriggerArmed))
                name = grant_name(log, record.position, next((e.words for e in arms if e.grant == id), None))
        return name and quoted(name, 2 * NAME_CHARS if "“" in name else NAME_CHARS)


class Words(dict[str, str | None]):
    """One event's slots, and the names of the things that it mentions."""

    def __init__(self, slots: Text, names: Names, record: Record) -> None:
        super().__init__(slots)
        self._names, self._record = names, record

    def name(self, id: str) -> str:
        return self._names.of(id, self._record)

    def call(self) -> str:
        """The call whose ruling caused this event."""
        return self._names.call_behind(self._record)


def call_at(log: Log, position: int | None) -> str:
    """A one-line summary of the call that was ruled on at this position."""
    record = log.get(position) if position else None
    if record is None or not isinstance(record.event, GateDecided):
        return _("a call that the gate did not see")
    return call_summary(record.event.tool, log.text(record.position).get("arguments"))


def _introduces(record: Record, id: str) -> bool:
    match record.event:
        case TriggerArmed(trigger=own) | GrantBound(grant=own) | GrantProposed(grant=own):
            return own == id
        case GateDecided(approval=approval):
            return approval == id
    return False
