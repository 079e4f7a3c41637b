"""The language that people and models are spoken to in."""

import gettext

_catalogue = gettext.NullTranslations()


def _(message: str) -> str:
    return _catalogue.gettext(message)


def ngettext(one: str, many: str, count: int) -> str:
    return _catalogue.ngettext(one, many, count)
