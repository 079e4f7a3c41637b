"""Kinds of value that several tables of settings use.

A pattern ends in `\\Z`, because `$` would admit a final newline. Give a pattern `examples`: the message
about a mistake shows them.
"""

from typing import Annotated

from msgspec import Meta

Count = Annotated[int, Meta(ge=1, le=10_000)]
Positive = Annotated[int, Meta(ge=1)]
Days = Annotated[int, Meta(ge=1, le=3660)]
Hours = Annotated[int, Meta(ge=1, le=24 * 366)]
Minutes = Annotated[int, Meta(ge=1, le=7 * 24 * 60)]
Seconds = Annotated[float, Meta(ge=0, le=86_400)]
Turns = Annotated[int, Meta(ge=0, le=1000)]
Budget = Annotated[float, Meta(gt=0, le=1_000_000)]  # US dollars.

# Between double quotes, TOML reads the `\t` of "C:\tools" as a tab.
FilePath = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*\Z")]


def one_of(*choices: str) -> Meta:
    """The allowed values of a field that the policy stores as any string. Elsewhere, use `Literal`."""
    return Meta(extra={"choices": choices})
