"""Says what forgetting erased and what it left, without repeating the forgotten words to the model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from eventstore.events.companion import WishAdded
from eventstore.log import Log
from projections.language import _
from projections.memory.leftovers import Holder, Leftover, holder_of
from projections.views.phrases import printable

MAX_NAMED = 10
MAX_SHOWN = 50


def places(log: Log, positions: Iterable[int]) -> str:
    """Name events by what they are, as in "state note: 12, 19; wish: w2"."""
    names: defaultdict[Holder, list[str]] = defaultdict(list)
    for record in filter(None, map(log.get, sorted(set(positions)))):
        wish = record.event.wish if isinstance(record.event, WishAdded) else None
        names[holder_of(record)].append(wish or f"#{record.position}")
    return "; ".join(f"{_holder_name(holder)} {_some(each)}" for holder, each in names.items())


def leftovers_text(found: Sequence[Leftover]) -> str:
    """Show a human the whole of each text that `/forget ID` would erase."""
    by_entry: defaultdict[int, list[Leftover]] = defaultdict(list)
    for each in found:
        by_entry[each.entry].append(each)
    lines: list[str] = []
    for entry, group in by_entry.items():
        if len(lines) > MAX_SHOWN:
            lines.append(_("Older ones are shown once these are erased."))
            break
        heading = _("These still mention the forgotten memory #{id}. `/forget {id}` erases them for good:")
        lines.append(heading.format(id=entry))
        for each in group:
            text = printable(" ".join(each.text.split()))
            lines.append(f"- {_holder_name(each.holder)} #{each.position}: “{text}”")
    return "\n".join(lines) or _("Nothing waits to be erased.")


def _some(names: list[str]) -> str:
    return ", ".join(names[:MAX_NAMED]) + (f" (+{len(names) - MAX_NAMED})" if names[MAX_NAMED:] else "")


def _holder_name(holder: Holder) -> str:
    return {
        "message": _("user's message"),
        "note": _("state note"),
        "wish": _("wish"),
        "call": _("memory tool call"),
        "entry": _("entry's wording"),
    }[holder]
