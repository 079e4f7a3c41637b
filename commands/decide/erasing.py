"""Erases text from the log at a human's request."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact, Said
from eventstore.events.texts import TextErased
from projections.folds.state import State


class Erase(NamedTuple):
    said: Said
    slots: tuple[tuple[int, str], ...]
    heard: int | None  # The position of the request, if an earlier batch of this erasure recorded it.


def erase(state: State, command: Erase, now: int) -> Decision[int]:
    """Erase one batch of slots, and return the position of the human's request.

    The request is recorded outside any session, so that erasing the same session again finds nothing new.
    """
    heard = command.heard or (yield command.said.fact(None))
    yield Fact(TextErased(command.slots), cause=heard)
    return heard


def finish_erasure(state: State, erased: int, now: int) -> Decision[int]:
    """Appends nothing. An erasure takes many commits, so its idempotency key is stored after the last."""
    yield from ()
    return erased
