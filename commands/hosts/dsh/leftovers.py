"""Finds what could wake a session outside wakeledger: DSH's own alarms and dsh-technocore-watch's rooms."""

import shutil
from collections.abc import Collection
from datetime import datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from commands.config.watching import RoomName
from commands.feature import Id
from commands.hosts.dsh.profiles import SetupError, dsh_home, read_json, write_json
from commands.hosts.dsh.session_logs import SessionLog
from eventstore.events.triggers import Mode
from projections.language import _


class HostAlarm(Struct, rename="camel"):
    """An alarm as DSH's scheduler stores it."""

    kind: Literal["after", "at", "every", "daily", "weekly", "cron", "rrule"]
    prompt: str
    scheduled_at: Annotated[datetime, Meta(tz=True)]
    title: str = ""
    every_seconds: Annotated[int, Meta(ge=60, le=3660 * 86_400)] = 60
    time_of_day: time = msgspec.field(default=time(), name="time")
    time_zone: str = "UTC"
    weekdays: list[Annotated[int, Meta(ge=1, le=7)]] = []  # Monday is 1.
    expression: str = ""
    rrule: str = ""


class WatchedRoom(Struct):
    room: RoomName
    mode: Mode = "wake"


class Adoption(Struct, forbid_unknown_fields=True):
    """Propose an alarm or a room for a session that DSH has, and that the log may not know yet."""

    session: Id
    host: Id
    created: Annotated[int, Meta(ge=0, le=2**45)]
    next_seq: Annotated[int, Meta(ge=0, le=2**45)]
    cwd: str = ""
    preset: Id | None = None
    alarm: HostAlarm | None = None
    watch: WatchedRoom | None = None


class _Target(Struct, rename="camel"):
    session_id: str = ""


class Task(Struct, rename="camel"):
    record: dict[str, Any]
    status: str = "active"
    session_id: str = ""
    target: _Target | None = None  # Version 2 of the scheduler's file has this in place of `session_id`.

    @property
    def session(self) -> str:
        return self.target.session_id if self.target else self.session_id


def schedule_store() -> Path:
    return dsh_home() / "storages" / "schedule.json"


def active_alarms() -> dict[str, Task]:
    file = schedule_store()
    try:
        tables = read_json(file).get("tables", {}) if file.exists() else {}
        tasks = msgspec.convert(tables, dict[str, dict[str, Task]]).get("tasks", {})
    except msgspec.ValidationError as error:
        raise SetupError(_("Cannot read {path}: {error}").format(path=file, error=error)) from error
    return {id: task for id, task in tasks.items() if task.status == "active"}


def switch_off(alarms: Collection[str]) -> Path:
    """Deactivate these alarms in DSH's scheduler, and return the path of a backup of its file.

    The backup is made only once, so it shows the file as it was before wakeledger first changed it.
    """
    file = schedule_store()
    backup = file.with_name(f"{file.name}.before-wakeledger")
    if not backup.exists():
        shutil.copy2(file, backup)
    store = read_json(file)
    for id in alarms:
        store["tables"]["tasks"][id]["status"] = "inactive"
    write_json(file, store)
    return backup


def watched_rooms(log: SessionLog) -> dict[str, str]:
    """The mode of each room that the human's `/technocore-watch` commands left this session watching."""
    rooms: dict[str, str] = {}
    typed: dict[str, list[str]] = {}
    for event in log.events():
        match event.type, event.data:
            case "command/run", {"name": "technocore-watch", "commandId": id, "args": str(args)}:
                typed[id] = args.split()
            case "command/done", {"kind": "success", "commandId": id}:
                match typed.pop(id, None):
                    case ["add" | "mode", room, "wake" | "inject" | "status-only" as mode, *_rest]:
                        rooms[room] = mode
                    case ["add", room, *_rest]:
                        rooms[room] = "wake"
                    case ["remove", room]:
                        rooms.pop(room, None)
    return rooms
