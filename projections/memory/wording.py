"""Compares two texts by their letters and by their search terms, because a model rewords what it is told."""

import re
from typing import NamedTuple, Self

from projections.memory.terms import FILLERS, is_character, terms

LEAST_BYTES = 4  # A shorter text could occur inside another by chance.
_CLAUSE_END = re.compile(r"[.,;!?](?:\s|$)|[，。；！？\n]| (?:and|but|also) ")
# Words that frame a fact and add nothing to it.
_FRAMING = re.compile(r"\b(?:please|remember|forget|note|that|said|says)\b|请|记住|别忘了|忘了|忘掉|聊到|说")


class Wording(NamedTuple):
    plain: str
    terms: set[str]

    @classmethod
    def of(cls, text: str) -> Self:
        meaningful = {term for term in terms(text) - FILLERS if not is_character(term)}
        return cls(re.sub(r"[^\S\n]+", " ", text.casefold()).strip(), meaningful)

    def covers(self, entry: Self) -> bool:
        """Whether this text contains the entry, or all of the entry's terms."""
        quoted = len(entry.plain.encode(errors="replace")) >= LEAST_BYTES and entry.plain in self.plain
        return quoted or self.plain == entry.plain or (bool(entry.terms) and entry.terms <= self.terms)

    def retells(self, entry: Self) -> bool:
        """Whether this text contains the entry, or more than half of the entry's terms."""
        return self.covers(entry) or 2 * len(self.terms & entry.terms) > len(entry.terms)

    def mentions(self, entry: Self) -> bool:
        return self.covers(entry) or entry.covers(self) or not self.terms.isdisjoint(entry.terms)

    def only_says(self, entry: Self) -> bool:
        """Whether every clause of this text is made mostly of the entry's terms."""
        clauses = (self.of(clause).terms for clause in _CLAUSE_END.split(_FRAMING.sub(" ", self.plain)))
        return all(4 * len(clause & entry.terms) >= 3 * len(clause) for clause in clauses)

    def resembles(self, other: Self) -> bool:
        """Whether the texts may be about one thing: they share a third of the shorter one's terms."""
        shared = len(self.terms & other.terms)
        return shared > 0 and 3 * shared >= min(len(self.terms), len(other.terms))
