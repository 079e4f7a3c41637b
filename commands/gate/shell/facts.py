"""The questions that an inspection may ask about the workspace, and the record of their answers.

| Question | About | Answer |
|---|---|---|
| `repository` | a path | The root of the git repository that holds it |
| `tracked` | a path or glob | Yes, if git tracks something there or could not be asked |
| `guarded` | a folder, a branch | Yes, if it is a remote's default branch or a tag, or git failed |
| `links` | a glob | The links that it matches, one a line, or `?` if they could not be listed |
| `replaced` | a folder, an archive, levels to strip, members | The unsaved files that unpacking replaces |
| `absent` | a path or glob | Yes, if nothing is there |
| `empty` | a path | Yes, if nothing is there but perhaps a folder with no files of the user's |
| `own` | a path or glob | Yes, if the session made all that is there |
| `ignored` | a path | Yes, if git ignores it, and it holds no data, documents, keys or settings |
| `status` | a folder, pathspecs | `known`, then `changed`, `untracked` and `ignored` if git finds any |
| `kept` | a folder, branches | Yes, if other branches or tags hold these, or else the current commit |

An empty answer means no, or none. The first five can make the rules stricter. The others only ever let a
command through, so a survey that may not be lenient answers them with no.
"""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

Question = Literal[
    "repository",
    "tracked",
    "guarded",
    "links",
    "replaced",
    "absent",
    "empty",
    "own",
    "ignored",
    "status",
    "kept",
]
Survey = Callable[[Question, tuple[str, ...]], str]

NOT_LISTED = "?"
IF_UNKNOWN: dict[Question, str] = {"tracked": "yes", "guarded": "yes", "links": NOT_LISTED}
_MAX_FACTS = 2000


class Fact(Struct, frozen=True, array_like=True):
    question: Question
    about: tuple[str, ...]
    answer: str


class NotRecorded(LookupError):
    """The inspection asked about something that the recorded one never did. The argument is its path."""


def no_survey(question: Question, about: tuple[str, ...]) -> str:
    """The survey of a workspace with no repository, where every path holds something."""
    return ""


def recorded_survey(facts: Iterable[Fact]) -> Survey:
    answers = {(fact.question, fact.about): fact.answer for fact in facts}

    def survey(question: Question, about: tuple[str, ...]) -> str:
        if (question, about) not in answers:
            raise NotRecorded(about[0])
        return answers[question, about]

    return survey


class Facts:
    """Puts each question to a survey once, and keeps the answers for the log."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._answers: dict[tuple[Question, tuple[str, ...]], str] = {}

    def ask(self, question: Question, *about: str) -> str:
        if (question, about) not in self._answers:
            if len(self._answers) >= _MAX_FACTS:
                return IF_UNKNOWN.get(question, "")
            self._answers[question, about] = self._survey(question, about)
        return self._answers[question, about]

    def holds(self, question: Question, *about: str) -> bool:
        return bool(self.ask(question, *about))

    def gathered(self) -> tuple[Fact, ...]:
        return tuple(Fact(*asked, answer) for asked, answer in self._answers.items())
