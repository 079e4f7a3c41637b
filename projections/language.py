"""Translating messages for people and models into the chosen language."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from typing import Literal

Language = Literal["en", "zh-CN"]

_spoken: Language = "en"
_asked: ContextVar[Language | None] = ContextVar("language", default=None)


def speak(language: Language) -> None:
    """Switch the whole process to a language."""
    global _spoken
    _spoken = language


@contextmanager
def answering_in(language: Language | None) -> Iterator[None]:
    """Use a language for one request, whatever the rest of the process speaks."""
    token = _asked.set(language)
    try:
        yield
    finally:
        _asked.reset(token)


def spoken() -> Language:
    return _asked.get() or _spoken


def _(message: str) -> str:
    return _catalogue(spoken()).gettext(message) if message else ""


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue(spoken()).ngettext(one, many, count)


@cache
def _catalogue(language: Language) -> NullTranslations:
    """Compile a catalogue as it is loaded, so that there is no build step and no binary to go stale."""
    if language == "en":
        return NullTranslations()
    import polib

    source = (files("projections") / "locales" / f"{language}.po").read_text(encoding="utf-8")
    return GNUTranslations(BytesIO(polib.pofile(source).to_binary()))
