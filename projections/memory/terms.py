"""Splits text into search terms: word stems or, in scripts without spaces, characters and their pairs."""

import re
import unicodedata
from functools import lru_cache
from operator import add

_UNSPACED = "\u0e01-\u0e4e\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Filler words are too common to help a search. They count only in a query that has no other terms.
_FILLERS = (
    "a an and are at be by did do doe for has have he her his how i in is it me my of on or s she the to "
    "user was what when where which who"
)
FILLERS = {*_FILLERS.split(), *"的了是在我你他她它们和吗呢什么有这那个一不", "什么", "用户"}


def terms(text: str) -> set[str]:
    found: set[str] = set()
    for run, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.add(_stem(word))
        else:
            found.update(run, map(add, run, run[1:]))
    return found


def is_word(term: str) -> bool:
    """Whether a term comes from a script that puts spaces between words."""
    return term.isascii() or not _UNSPACED_START.match(term)


def is_character(term: str) -> bool:
    return len(term) == 1 and not term.isascii()


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    import snowballstemmer  # It loads every language, which a service with no memories need not pay for.

    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    # A stemmer keeps state, so threads can't share one.
    return str(snowballstemmer.stemmer("english").stemWord(plain)) if plain.isalpha() else plain
