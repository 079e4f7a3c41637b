"""Erasing words, on a human's say."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact, Said
from eventstore.events.texts import TextErased
from projections.folds.state import State


class Erase(NamedTuple):
    said: Said
    slots: tuple[tuple[int, str], ...]
    heard: int | None  # Where the request was recorded, if this continues a long erasure.


def erase(state: State, command: Erase, now: int) -> Decision[int]:
    """The request belongs to no session, so erasing that session again finds nothing."""
    heard = command.heard or (yield command.said.fact(None))
    yield Fact(TextErased(command.slots), cause=heard)
    return heard
