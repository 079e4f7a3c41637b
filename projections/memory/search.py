"""Ranked search over memory entries. The index is never written to disk, so it leaves no copy to erase.

A text's score is the summed rarity of the query terms that it contains, reduced a little if the text is
long. A word that only overlaps a term counts for less. A set of texts is held as one big integer with a bit
for each text, and all their scores are added at once, one binary digit at a time. SQLite's FTS5 scores
text by text, and `bench_recall` shows what that costs.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from math import inf, log

from projections.memory.terms import FILLERS, is_character, is_word, terms
from projections.memory.vocabulary import Vocabulary

MAX_TERMS = 64
CANDIDATES = 100  # This many texts are chosen by rarity alone, and then ranked again with their length.
COMMON = 256  # A term's bit set is cached once the term occurs in this many texts.
OVERLAP = 0.6  # The share of a term's weight that an overlapping word earns.
CUTOFF = 0.25  # A result that scores less than this fraction of the best score is dropped.


class SearchIndex:
    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # By key: the text's bit number, which is higher for newer texts.
        self._texts: list[tuple[int, int]] = []  # By number: the key, and the count of terms.
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._cached_bits: dict[str, int] = {}
        self._vocabulary = Vocabulary()

    def add(self, key: int, text: str) -> None:
        found = terms(text)
        number = self._numbers[key] = len(self._texts)
        self._texts.append((key, len(found)))
        for term in found:
            if term not in self._postings and is_word(term):
                self._vocabulary.add(term)
            self._postings[term].append(number)
        for term in self._cached_bits.keys() & found:
            self._cached_bits[term] |= 1 << number

    def remove(self, key: int, text: str) -> None:
        number = self._numbers.pop(key)
        for term in terms(text):
            posting = self._postings[term]
            del posting[bisect_left(posting, number)]
            self._cached_bits.pop(term, None)
            if not posting:
                del self._postings[term]
                if is_word(term):
                    self._vocabulary.remove(term)

    def search(self, query: str, limit: int, wanted: Callable[[int], bool] = lambda key: True) -> list[int]:
        """The keys of the best-matching texts, best first. Of two equal scores, the newer text wins."""
        matching = 0
        digits: list[int] = []  # digits[n] holds the texts whose score has its nth binary digit set.
        for term, exact, overlapping in self._matches(query):
            matching |= exact | overlapping
            if exact:
                _add(digits, exact, round(self._weight(term, exact)))
            if overlapping:
                _add(digits, overlapping, round(OVERLAP * self._weight(term, exact | overlapping)))
        ranked = (each for each in _descending(matching, digits) if wanted(self._texts[each[1]][0]))
        scored = [
            (score / (1 + log(1 + self._texts[number][1] / 100)), number)
            for score, number in islice(ranked, max(limit, CANDIDATES))
        ]
        scored.sort(reverse=True)
        return [self._texts[number][0] for score, number in scored[:limit] if score >= CUTOFF * scored[0][0]]

    def answers(self, key: int, query: str) -> bool:
        """Whether a text has more than half of the query's words, or of its characters.

        A query may say the same in two scripts, and a text needs to match only one of them.
        """
        bit = 1 << self._numbers[key]
        found = {term for term, exact, _overlapping in self._matches(query) if exact & bit}
        asked = _asked(query)
        for term in filter(is_word, asked):
            # "rent" inside "parent" is a lead worth showing, but is no answer.
            kin = (
                word for word in self._vocabulary.overlapping(term) if word[:3] == term[:3] or term.isdigit()
            )
            if any(self._texts_with(word) & bit for word in kin):
                found.add(term)
        scripts = ({term for term in asked if kind(term)} for kind in (is_word, is_character))
        return any(2 * len(script & found) > len(script) for script in scripts)

    def _matches(self, query: str) -> Iterator[tuple[str, int, int]]:
        """Each of the query's terms, the texts that have it, and those that only have an overlapping word."""
        usable = (term for term in _asked(query) if term in self._postings or is_word(term))
        by_rarity = sorted(usable, key=lambda term: (len(self._postings.get(term, ())) or inf, term))
        for term in by_rarity[:MAX_TERMS]:
            exact, overlapping = self._texts_with(term) if term in self._postings else 0, 0
            for word in self._vocabulary.overlapping(term) if is_word(term) else ():
                overlapping |= self._texts_with(word)
            yield term, exact, overlapping & ~exact

    def _weight(self, term: str, texts: int) -> float:
        return log(1 + len(self._numbers) / texts.bit_count()) * (2 if is_character(term) else 4)

    def _texts_with(self, term: str) -> int:
        if term in self._cached_bits:
            return self._cached_bits[term]
        bits = bytearray(len(self._texts) // 8 + 1)
        for number in self._postings[term]:
            bits[number >> 3] |= 1 << (number & 7)
        texts = int.from_bytes(bits, "little")
        if len(self._postings[term]) >= COMMON:
            self._cached_bits[term] = texts
        return texts


def _asked(query: str) -> set[str]:
    asked = terms(query)
    return asked - FILLERS or asked


def _add(digits: list[int], texts: int, weight: int) -> None:
    """Add `weight` to the score of each of `texts`, by binary long addition with a carry."""
    carry = place = 0
    while weight or carry:
        if place == len(digits):
            digits.append(0)
        old = digits[place]
        if weight & 1:
            either = old ^ texts
            digits[place], carry = either ^ carry, (old & texts) | (either & carry)
        elif carry:
            digits[place], carry = old ^ carry, old & carry
        weight >>= 1
        place += 1


def _descending(texts: int, digits: list[int], score: int = 0) -> Iterator[tuple[int, int]]:
    """Each text's score and number, from the highest down."""
    if not digits:
        while texts:
            number = texts.bit_length() - 1
            yield score, number
            texts ^= 1 << number
        return
    if high := texts & digits[-1]:
        yield from _descending(high, digits[:-1], 2 * score + 1)
    if high != texts:
        yield from _descending(texts ^ high, digits[:-1], 2 * score)
