"""Decides changes to the companion's note to itself and to its wishes."""

from typing import NamedTuple

from commands.decide.base import Decision, Fact, Rejected, Unknown
from commands.decide.memories import ModelCall, origin_of
from eventstore.events.companion import StateNoted, WishAdded, WishDone
from eventstore.events.sessions import Taint
from projections.folds.state import State
from projections.language import _

MAX_OPEN_WISHES = 200


class WriteNote(NamedTuple):
    """The text of a new state note or wish, and the tool call that wrote it."""

    by: ModelCall
    text: str


class FinishWish(NamedTuple):
    by: ModelCall
    wish: str


def note_state(state: State, command: WriteNote, now: int) -> Decision[None]:
    yield Fact(StateNoted(_checked_taint(state, command.by)), *command.by, {"text": command.text})


def add_wish(state: State, command: WriteNote, now: int) -> Decision[str]:
    check_room_for_wish(state)
    added = WishAdded(state.next_id("w"), _checked_taint(state, command.by))
    yield Fact(added, *command.by, {"text": command.text})
    return added.wish


def finish_wish(state: State, command: FinishWish, now: int) -> Decision[None]:
    _checked_taint(state, command.by)
    if command.wish not in state.companion.wishes:
        raise Unknown(
            _("id: there is no open wish {id}. List them to see their ids.").format(id=command.wish)
        )
    yield Fact(WishDone(command.wish), *command.by)


def check_room_for_wish(state: State) -> None:
    if len(state.companion.wishes) >= MAX_OPEN_WISHES:
        raise Rejected(
            _("No more than {most} wishes can be open. Mark some as done.").format(most=MAX_OPEN_WISHES)
        )


def _checked_taint(state: State, by: ModelCall) -> Taint:
    """Return the calling turn's taint, or reject the change if untrusted text opened the turn.

    The note and the wishes are shown in every later turn, so a stranger must not be able to dictate them.
    """
    taint = origin_of(state, by).taint
    if taint == "led":
        raise Rejected(_("A stranger's text opened this turn, so it can't change your state or wishes."))
    return taint
