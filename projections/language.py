"""Translating messages for people and models into the chosen language."""

from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from typing import Literal

Language = Literal["en", "zh-CN"]

_spoken: Language = "en"
_catalogue = NullTranslations()


def speak(language: Language) -> None:
    """Switch the whole process to a language."""
    global _spoken, _catalogue
    if language != _spoken:
        _spoken, _catalogue = language, NullTranslations() if language == "en" else _compiled(language)


def spoken() -> Language:
    return _spoken


def _(message: str) -> str:
    return _catalogue.gettext(message) if message else ""


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue.ngettext(one, many, count)


def _compiled(language: Language) -> GNUTranslations:
    """Compile a catalogue as it is loaded, so that there is no build step and no binary to go stale."""
    import polib

    source = (files("projections") / "locales" / f"{language}.po").read_text(encoding="utf-8")
    return GNUTranslations(BytesIO(polib.pofile(source).to_binary()))
