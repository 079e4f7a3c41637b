"""Choosing the language: by the config, or else by the user's locale."""

import locale
import os
import re
import tomllib
from contextlib import suppress

from commands.home import Home
from projections.language import speak

_SETTING = re.compile(r"""\s*["']?language["']?\s*=""")


def choose_language(setting: object) -> None:
    if setting not in ("en", "zh-CN"):
        # Windows sets none of these variables, and calls the locale "Chinese (Simplified)_China".
        names = [
            *map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")),
            locale.setlocale(locale.LC_CTYPE),
        ]
        setting = "zh-CN" if next(filter(None, names), "").lower().startswith(("zh", "chinese")) else "en"
    speak("zh-CN" if setting == "zh-CN" else "en")


def choose_language_for(home: Home) -> None:
    choose_language(configured_language(home))


def configured_language(home: Home) -> str:
    """The `language` setting alone. The verbs that need more of the config report its mistakes."""
    setting = None
    with suppress(OSError, ValueError, RecursionError):
        lines = home.config.read_text(encoding="utf-8-sig").split("\n")
        # Only that line is parsed, so that a mistake in another is reported in the chosen language.
        setting = tomllib.loads(next((line for line in lines if _SETTING.match(line)), "")).get("language")
    return setting if setting in ("en", "zh-CN") else "auto"
