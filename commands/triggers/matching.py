"""The regular expressions of `match`. They are RE2's, whose time is linear in the text whatever they say."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar

from commands.decide.base import Rejected
from commands.triggers.requests import storable
from projections.language import _

T = TypeVar("T")

MAX_INSTRUCTIONS = 4000  # The time is also linear in this.
MAX_LINES = 200
MAX_LINE_CHARS = 2000

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Threads of their own, so that a gate call never queues behind a long file.
_THREADS = ThreadPoolExecutor(2, "watch")


async def in_thread(work: Callable[..., T], *arguments: object) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)


def match_slot(match: str | None) -> dict[str, str]:
    """The slot that stores `match`, if one is given. Raises Rejected if it could not be used."""
    if match is None:
        return {}
    import re2

    try:
        size = _compiled(match).programsize
    except re2.error as error:
        problem = _(
            "match: it is not a regular expression ({why}). Write one like ERROR|FATAL, with no "
            "lookaround or backreference. It may match anywhere in a line, so it needs no * around it."
        )
        raise Rejected(problem.format(why=error.args[0].decode(errors="replace"))) from None
    if size > MAX_INSTRUCTIONS:
        raise Rejected(_("match: it is too large. Use smaller counts in braces."))
    return {"match": storable("match", match)}


def plain_lines(text: str) -> list[str]:
    """The lines as a terminal would show them, without colours."""
    return _COLOURS.sub("", text).splitlines()


def matching_lines(match: str, text: str) -> list[str]:
    pattern, lines = _compiled(match), plain_lines(text)
    # Most text has no match, and one search of it all costs far less than one for each line.
    may_match = "\\A" in match or "\\z" in match or pattern.search("\n".join(lines))
    return [line for line in lines if pattern.search(line)] if may_match else []


def quoted_lines(lines: list[str]) -> str:
    shown = [
        line if len(line) <= MAX_LINE_CHARS else f"{line[:MAX_LINE_CHARS]}…" for line in lines[:MAX_LINES]
    ]
    if len(lines) > MAX_LINES:
        shown.append(_("and {n} more").format(n=len(lines) - MAX_LINES))
    return "\n".join(shown)


@lru_cache(maxsize=256)
def _compiled(match: str) -> Any:
    import re2  # Late: it takes 2.5 MB, and most services never match anything.

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 2 << 20
    return re2.compile(f"(?m){match}", options)
