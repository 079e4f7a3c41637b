"""Ranked search over memory entries. The index is never written to disk, so it leaves no copy to erase.

A text's score is the summed rarity of the query terms that it contains, reduced a little if the text is
long. Adding up scores text by text would take ten times as long for ten times the texts. So a set of texts
is held as one big integer with a bit for each text, and all their scores are added at once, one binary
digit at a time.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import log

from projections.memory.terms import FILLERS, is_character, terms

MAX_TERMS = 64
CANDIDATES = 100  # This many texts are chosen by rarity alone, and then ranked again with their length.
COMMON = 256  # A term's bit set is cached once the term occurs in this many texts.
CUTOFF = 0.25  # A result that scores less than this fraction of the best score is dropped.


class SearchIndex:
    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # By key: the text's bit number, which is higher for newer texts.
        self._texts: list[tuple[int, int]] = []  # By number: the key, and the count of terms.
        self._postings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self._cached_bits: dict[str, int] = {}

    def add(self, key: int, text: str) -> None:
        found = terms(text)
        number = self._numbers[key] = len(self._texts)
        self._texts.append((key, len(found)))
        for term in found:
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

    def search(self, query: str, limit: int) -> list[int]:
        """The keys of the best-matching texts, best first. Of two equal scores, the newer text wins."""
        asked = terms(query)
        known = (term for term in asked - FILLERS or asked if term in self._postings)
        matching = 0
        digits: list[int] = []  # digits[n] holds the texts whose score has its nth binary digit set.
        for term in sorted(known, key=lambda term: (len(self._postings[term]), term))[:MAX_TERMS]:
            texts = self._texts_with(term)
            matching |= texts
            _add(digits, texts, self._weight(term))
        scored = [
            (score / (1 + log(1 + self._texts[number][1] / 100)), number)
            for score, number in islice(_descending(matching, digits), max(limit, CANDIDATES))
        ]
        scored.sort(reverse=True)
        return [self._texts[number][0] for score, number in scored[:limit] if score >= CUTOFF * scored[0][0]]

    def _weight(self, term: str) -> int:
        rarity = log(1 + len(self._numbers) / len(self._postings[term]))
        return round(rarity * (2 if is_character(term) else 4))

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
