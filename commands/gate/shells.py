"""Remembering the state of the shells and terminals that a session keeps open between calls.

A call that would change that state has the new state in its slot `shells`. Once the call runs, a
`shell.changed` event points at it.
"""

import json
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from commands.config.tools import ToolProfile
from commands.gate.shell.carrying import MAX_FOLDERS, ShellState
from eventstore.events.gate import ShellChanged

if TYPE_CHECKING:  # `wakeledger check` imports this module, and needs no database.
    from eventstore.log import Log

MAX_SHELLS = 16


class Shells(Struct, frozen=True, omit_defaults=True):
    known: dict[str, ShellState] = {}  # By the tool's name, or the terminal's id.
    # Where terminals were opened. A terminal gets its id only afterwards, so a new one may be in any.
    opened_in: tuple[str, ...] = ()
    forgotten: bool = False  # Some shell's state was dropped, so one that is not known need not be new.

    def state_of(self, shell: str) -> ShellState:
        return self.known.get(shell, ShellState(self.opened_in, lost=self.forgotten))

    def with_state(self, shell: str, state: ShellState) -> "Shells":
        others = [each for each in self.known.items() if each[0] != shell]
        known = dict([*others, (shell, state)][-MAX_SHELLS:])
        return replace(self, known=known, forgotten=self.forgotten or len(others) >= MAX_SHELLS)

    def with_terminal_in(self, folder: str) -> "Shells":
        folders = tuple(dict.fromkeys((*self.opened_in, folder)))
        if len(folders) > MAX_FOLDERS:
            return replace(self, opened_in=(), forgotten=True)
        return replace(self, opened_in=folders)

    def encoded(self) -> str:
        return json.dumps(msgspec.to_builtins(self), ensure_ascii=False)


def keeps_state(profile: ToolProfile | None, host_says_so: bool, preset: str | None = None) -> bool:
    """Whether a tool is a shell that lives on between calls, or opens one."""
    if profile is None or profile.kind != "shell":
        return False
    lasting = host_says_so or profile.keeps_state or preset in profile.keeps_state_in
    return profile.opens_terminal or (lasting and bool(profile.command))


def recall_shells(log: "Log", session: str) -> Shells:
    for record in log.read(session=session, types=[ShellChanged.type], newest_first=True, limit=1):
        if isinstance(record.event, ShellChanged):
            try:
                return msgspec.json.decode(log.text(record.event.call).get("shells") or "", type=Shells)
            except msgspec.DecodeError:  # The slot was erased or masked, or the call ran during an outage.
                return Shells(forgotten=True)
    return Shells()
