import re
from string import Formatter

from tests.support import catalogue

UPDATE = "Run `python -m tests.support.catalogue`, and translate what it lists."


def fields(text):
    return {tuple(field) for _literal, *field in Formatter().parse(text) if field[0] is not None}


def commands(text):
    return sorted(re.findall("`[^`]*`", text))


def test_the_catalogue_translates_what_the_source_says_and_nothing_else():
    translated = {(entry.msgid, entry.msgid_plural) for entry in catalogue.load().translated_entries()}
    assert translated == set(catalogue.source_messages()), UPDATE
    assert len(catalogue.load()) == len(translated), UPDATE


def test_a_translation_keeps_the_fields_and_the_commands():
    for entry in catalogue.load().translated_entries():
        english, chinese = entry.msgid_plural or entry.msgid, entry.msgstr or entry.msgstr_plural[0]
        assert (fields(chinese), commands(chinese)) == (fields(english), commands(english)), english
