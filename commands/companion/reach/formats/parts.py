"""The parts into which every reader splits a document, and the choice of a range of them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from commands.companion.reach.calls import DocumentCall, Image, ReachError
from projections.language import _

T = TypeVar("T")


class Part(NamedTuple):
    text: str
    resume: str  # The tool arguments with which a later call can start reading at this part.
    image: Image | None = None


def encrypted() -> ReachError:
    return ReachError(_("The file is encrypted. Ask for a copy without a password."))


def in_range(items: Iterable[T], call: DocumentCall) -> Iterator[tuple[int, T, str]]:
    """The items in the call's range, each with its number and the `range` argument that resumes there."""
    first, dash, last = call.range.partition("-")
    end = int(last) if last else None if dash else int(first)
    if end is not None and end < int(first):
        raise ReachError(_("range: {range} ends before it begins.").format(range=call.range))
    for number, item in islice(enumerate(items, 1), int(first) - 1, end):
        yield number, item, f'range="{number}-{last}"'
