"""Finds the indexed words that overlap a query's word: allergic for allergy, CA1234 for 1234."""

from collections.abc import Iterator
from itertools import islice

LEAST_LETTERS = 4  # Shorter parts occur in too many unrelated words.
LEAST_DIGITS = 3
LONGEST_WORD = 64
MAX_OVERLAPS = 50


class Vocabulary:
    def __init__(self) -> None:
        self._words: dict[str, None] = {}
        self._joined: str | None = None  # One string is searched far faster than its words one by one.

    def add(self, word: str) -> None:
        self._words[word] = self._joined = None

    def remove(self, word: str) -> None:
        del self._words[word]
        self._joined = None

    def overlapping(self, word: str) -> set[str]:
        """The other words that contain `word`, or that it begins or ends with."""
        if not _long_enough(word) or len(word) > LONGEST_WORD:
            return set()
        ends = {part for cut in range(1, len(word)) for part in (word[:cut], word[cut:])}
        found = {part for part in ends if part in self._words and _long_enough(part)}
        # Related stems often differ in their last letter, as those of "pregnant" and "pregnancy" do.
        root = word[:-1] if word.isalpha() and len(word) > LEAST_LETTERS + 1 else word
        return found.union(islice(self._containing(root), MAX_OVERLAPS)) - {word}

    def _containing(self, part: str) -> Iterator[str]:
        if self._joined is None:
            self._joined = " ".join(["", *reversed(self._words), ""])
        joined, end = self._joined, 0
        while (at := joined.find(part, end)) >= 0:
            end = joined.index(" ", at)
            yield joined[joined.rindex(" ", 0, at) + 1 : end]


def _long_enough(part: str) -> bool:
    return len(part) >= (LEAST_DIGITS if part.isdigit() else LEAST_LETTERS)
