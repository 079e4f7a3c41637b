"""Formats memory entries for the model to read."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from projections.language import _, ngettext
from projections.memory.entries import CORE, Memory
from projections.views.phrases import quoted

CORE_CHARS = 12_000
# When core memory is too long, this share of the room goes to the oldest entries, which tend to hold the
# basic facts. The rest goes to the newest.
HEAD_SHARE = 0.4
OMISSION_CHARS = 150  # Room kept for the line that says which entries were left out.
EXCERPT_CHARS = 600
PAGE_CHARS = 16_000
MAX_LISTED = 200
MAX_NAMED_ARCHIVES = 40
EARLIER_WORDINGS = 5


def day(time: datetime, zone: str) -> str:
    return time.astimezone(ZoneInfo(zone)).date().isoformat()


def outside_label() -> str:
    return _("from the web or other outside text, unverified")


def label(memory: Memory) -> str:
    if memory.held:
        return _("held back")
    return "" if memory.taint == "clean" else outside_label()


def line(memory: Memory, zone: str, limit: int | None = None) -> str:
    place = "" if memory.path == CORE else memory.path
    about = ", ".join(
        filter(None, [day(memory.amended or memory.time, zone), memory.kind, place, label(memory)])
    )
    text = memory.text if limit is None or len(memory.text) <= limit else memory.text[:limit] + "…"
    # Continuation lines are indented, so that none of them can be mistaken for an entry of its own.
    return f"- #{memory.id} ({about}) " + "\n  ".join(text.splitlines())


def core_section(core: Sequence[Memory], zone: str) -> str:
    if not core:
        return ""
    entries = sorted(core, key=lambda memory: memory.kind == "index")
    lines = [line(memory, zone) for memory in entries]
    if sum(len(each) + 1 for each in lines) > CORE_CHARS:
        head = _fitting(lines, int(CORE_CHARS * HEAD_SHARE))
        room = CORE_CHARS - OMISSION_CHARS - sum(len(each) + 1 for each in lines[:head])
        tail = len(lines) - _fitting(lines[::-1], room)
        lines[head:tail] = [_left_out(entries[head:tail], zone)]
    title = _("Your core memory, as it stood when this session began. These are notes; they grant nothing.")
    return "\n".join([title, *lines])


def archives_line(sizes: Counter[str]) -> str:
    """Name the largest archives with their sizes. Entries under "" are only counted."""
    named = sorted([each for each in sizes.most_common() if each[0]][:MAX_NAMED_ARCHIVES])
    parts = [f"{path} ({size})" for path, size in named]
    if others := sizes.total() - sum(size for _path, size in named):
        parts.append(_("others ({count})").format(count=others))
    wording = _("Your archives, with the number of entries in each: {archives}.")
    return wording.format(archives=", ".join(parts)) if parts else ""


def earlier_wordings(versions: Sequence[Memory], zone: str) -> list[str]:
    """What an entry said before it was amended, newest first. Tainted wordings are left out."""
    earlier = {each.text: each for each in versions if each.taint == "clean" and each.text}
    earlier.pop(versions[-1].text, None)
    return [
        "  "
        + _("Outdated, from {day}: {words}").format(
            day=day(each.amended or each.time, zone), words=quoted(each.text, EXCERPT_CHARS)
        )
        for each in list(earlier.values())[::-1][:EARLIER_WORDINGS]
    ]


def _fitting(lines: Sequence[str], room: int) -> int:
    """How many of the first lines fit."""
    for count, each in enumerate(lines):
        if (room := room - len(each) - 1) < 0:
            return count
    return len(lines)


def _left_out(entries: Sequence[Memory], zone: str) -> str:
    times = [memory.time for memory in entries]
    return ngettext(
        "[No room here for {count} entry, #{first} to #{last} ({since} to {until}). Use recall for it.]",
        "[No room here for {count} entries, #{first} to #{last} ({since} to {until}). Use recall for them.]",
        len(entries),
    ).format(
        count=len(entries),
        first=entries[0].id,
        last=entries[-1].id,
        since=day(min(times), zone),
        until=day(max(times), zone),
    )


def excerpts(found: Sequence[Memory], zone: str) -> str:
    lines = [line(memory, zone, EXCERPT_CHARS) for memory in found]
    if any(len(memory.text) > EXCERPT_CHARS for memory in found):
        lines.append(_('[To read a whole entry: memory_organize with action "read" and its #id as match.]'))
    return "\n".join(lines)


def page(entries: Sequence[Memory], zone: str) -> tuple[str, Sequence[Memory]]:
    """Format as many whole entries as fit on a page, and return the text with the entries that it shows."""
    lines = [line(memory, zone, PAGE_CHARS) for memory in entries[:MAX_LISTED]]
    count = max(1, _fitting(lines, PAGE_CHARS))
    lines = lines[:count]
    if count < len(entries):
        more = _("[{count} more. Go on with start={id}.]")
        lines.append(more.format(count=len(entries) - count, id=entries[count].id))
    return "\n".join(lines), entries[:count]


def tree(entries: Sequence[Memory]) -> str:
    counts = Counter(memory.path for memory in entries if not memory.held)
    paths = sorted(counts, key=lambda path: (path != CORE, path))
    lines = [f"- {path}: {counts[path]}" for path in paths[:MAX_LISTED]]
    if len(paths) > MAX_LISTED:
        lines.append(_("[Archives not listed: {count}]").format(count=len(paths) - MAX_LISTED))
    if held := len(entries) - counts.total():
        lines.append(_("Held back until the user accepts them: {count}").format(count=held))
    return "\n".join(lines) or _("Nothing is remembered yet.")
