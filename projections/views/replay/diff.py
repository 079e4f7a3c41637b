"""What differs between two moments: the shape of `diff --json`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from projections.language import _
from projections.queries.schedules import to_instant
from projections.views.phrases import excerpt, printable, when
from projections.views.service.status_shape import Status

# For each list of a status: what one of its items is called, and the fields that say most about it.
_LISTS = {
    "sessions": ("session", ("title", "cwd")),
    "grants": ("grant", ("state", "terms")),
    "triggers": ("trigger", ("schedule", "title", "note")),
    "notices": ("notice", ("kind", "stage", "about")),
    "approvals": ("approval", ("state", "call")),
}
# Fields that a diff leaves out: they change with nearly every event, or only follow from another field.
_IGNORED_FIELDS = {
    "position",
    "time",
    "active_at",
    "wakes_today",
    "held",
    "message_id",
    "purpose",
    "name",
    "renewal",
    "blocked",
    "warning",
}


class Change(Struct):
    kind: str  # session, grant, trigger, notice, approval or service
    id: str
    how: Literal["added", "removed", "changed"]
    about: str
    fields: dict[str, tuple[Any, Any]] = {}  # Before and after.


def changes(before: Status, after: Status) -> Iterator[Change]:
    service = [{"paused": each.paused, **asdict(each.health)} for each in (before, after)]
    if fields := _differing(*service):
        yield Change("service", "", "changed", "", fields)
    for name, (kind, describing) in _LISTS.items():
        old, new = ({item.id: asdict(item) for item in getattr(each, name)} for each in (before, after))
        for id, item in (old | new).items():
            about = "; ".join(excerpt(item[field], 300) for field in describing if item[field])
            if id not in old or id not in new:
                yield Change(kind, id, "added" if id in new else "removed", about)
            elif fields := _differing(old[id], new[id]):
                yield Change(kind, id, "changed", about, fields)


def change_line(change: Change, zone: str) -> str:
    moves = (
        f"{name} {_shown(old, zone)} → {_shown(new, zone)}" for name, (old, new) in change.fields.items()
    )
    mark = {"added": "+", "removed": "-", "changed": "~"}[change.how]
    name = f"{change.kind} {change.id}".strip()
    return printable(f"{mark} {name}: {', '.join(moves) or change.about}".removesuffix(": "))


def _differing(old: dict[str, Any], new: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {
        name: (old[name], new[name]) for name in new if old[name] != new[name] and name not in _IGNORED_FIELDS
    }


def _shown(value: object, zone: str) -> str:
    match value:
        case bool():
            return _("yes") if value else _("no")
        case None | [] | "":
            return _("none")
        case datetime():
            return when(to_instant(value), zone)
        case [*items]:
            return " + ".join(_shown(item, zone) for item in items)
        case Struct():
            return " ".join(_shown(each, zone) for each in asdict(value).values() if isinstance(each, str))
    return excerpt(str(value))
