"""Filling a log with what happened at other times, a few thousand events to a commit."""

from commands.decide.base import C, Decider, R
from commands.dispatch import SNAPSHOT_EVERY, carry_out
from eventstore.records import Answer, Entry
from eventstore.writer import Writer
from projections.folding import FOLD_VERSION, encode_state, fold


class Backfill:
    """Unlike the dispatcher, it has nobody to answer and undoes nothing: after an error, drop it."""

    def __init__(self, writer: Writer, node: str) -> None:
        self.writer, self.node = writer, node
        self.state = fold(writer)
        self._entries: list[Entry] = []
        self._keys: dict[str, Answer] = {}

    def knows(self, key: str) -> bool:
        return key in self._keys or bool(self.writer.answers([key]))

    def decide(self, decider: Decider[C, R], command: C, now: int, key: str | None = None) -> R:
        if len(self._entries) >= SNAPSHOT_EVERY:
            self.commit()
            self.writer.save_snapshot(self.state.position, FOLD_VERSION, encode_state(self.state))
        if key:
            self._keys[key] = Answer(b"null")  # It never expires, so that no later import repeats this.
        return carry_out(decider, self.state, command, now, self.node, self._entries)

    def commit(self) -> None:
        self.writer.append(self._entries, self._keys)
        self._entries, self._keys = [], {}
