"""Violation the SQL clauses that remove or change data. Comments, strings and definitions are skipped."""

import re
from collections.abc import Iterator

from msgspec import Struct

_TOKENS = r"""
    (?:%s)[^\n]* | /\*(?!!).*?(?:\*/|\Z) | ^[ \t]*(?P<meta>[\\.][a-z!][^\n]*|source[ ][^\n;]*)
  | (?P<dollar>\$\w{0,30}\$)(?P<body>.*?)(?:(?P=dollar)|\Z)
  | (?P<word>'(?:%s)*+'?|"[^"]*+"?|`[^`]*+`?|\[\w*+\]|\w++|[;()=])
"""
_STANDARD, _MYSQL = (
    re.compile(_TOKENS % dialect, re.DOTALL | re.MULTILINE | re.VERBOSE | re.IGNORECASE)
    for dialect in (("--", "[^']"), (r"--|\#", r"[^'\\]|\\."))
)
_VERBS = {"drop", "truncate", "delete", "update", "alter", "reset"}
# After these words a verb is not run. It names an event or a privilege, as in `ON DELETE`.
_MENTIONS = {"on", "for", "do", "key", "then", "before", "after", "of", "or", "as"}
_INERT = {"create", "grant", "revoke", "show", "comment", "explain", "describe", "help"}
_ALWAYS = (["true"], ["1"], ["1", "=", "1"])
# What ALTER may drop without losing data.
_NOT_DATA = {"constraint", "default", "not", "index", "key", "foreign", "primary", "check", "identity"}
_KEPT_WORDS = 12


class Clause(Struct):
    words: list[str]
    condition: list[str] | None = None

    @property
    def narrowed(self) -> bool:
        return self.condition is not None and self.condition not in _ALWAYS


def statements(text: str, mysql: bool) -> Iterator[list[str]]:
    """Each statement's words, in lower case. A client command such as `.read FILE` is kept as one word."""
    words: list[str] = []
    for token in (_MYSQL if mysql else _STANDARD).finditer(text):
        word = (token["word"] or "").lower()
        if token["meta"] and (not words or token["meta"].startswith("\\")):
            yield [token["meta"]]
        elif token["body"] and words[:1] == ["do"]:
            # A DO block runs at once, so its body is read as statements. Dollar quotes inside it are only
            # strings.
            yield from statements(re.sub(r"(?i)\bthen\b|\$", ";", token["body"]), mysql)
        elif word in (";", "go"):
            yield words
            words = []
        elif word:
            words.append(word)
    yield words


def clauses(words: list[str]) -> list[Clause]:
    if not words or (words[0] in _INERT and not (words[0] == "explain" and "analyze" in words[:4])):
        return []
    found: list[Clause] = []
    # The clause being read at each depth of parentheses.
    open_: list[Clause | None] = [None]
    for before, word, after in zip(["", *words], words, [*words[1:], "("], strict=False):
        clause = open_[-1]
        if word == "(":
            open_.append(None)
        elif word == ")":
            del open_[max(1, len(open_) - 1) :]
        elif word in _VERBS and after not in "(=" and before not in _MENTIONS and not _is_alteration(clause):
            found.append(Clause([word]))
            open_[-1] = found[-1]
        elif clause and clause.condition is not None:
            clause.condition.append(word)
        elif clause and word in ("where", "limit"):
            clause.condition = []
        elif clause and (after not in _NOT_DATA if word == "drop" else len(clause.words) < _KEPT_WORDS):
            clause.words.append(word)
    return found


def _is_alteration(clause: Clause | None) -> bool:
    return clause is not None and clause.words[0] == "alter"
