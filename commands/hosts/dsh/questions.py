"""Putting a question in a form that DSH's page shows exactly."""

import re

from msgspec.structs import replace

from commands.hosts.protocol import Question

# The approval card is plain text, but it shows any run of white space as one space.
_LOST_ON_A_CARD = re.compile(r"\t|[ \n] ")


def present(question: Question, host_asks: bool) -> Question:
    """Use the approval card if it can show the text. DSH renders any other question as Markdown."""
    fits_a_card = question.about == "call" and not question.always  # It has only a yes and a no.
    if fits_a_card and host_asks and not _LOST_ON_A_CARD.search(question.detail):
        return replace(question, detail=question.detail.replace("\n", "\n│ "))
    return replace(question, about="other", detail=_fenced(question.detail))


def _fenced(text: str) -> str:
    """A code block whose fence the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
