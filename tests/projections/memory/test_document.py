import pytest
from hypothesis import given
from hypothesis import strategies as st

from projections.memory.document import DocumentError, Item, parse, render, tidy
from projections.memory.entries import Memory

HEADER = "<!-- wakeledger memory at 9 -->\n"
PIECES = st.sampled_from(
    ["\n", "\r", " ", "\\", "- [#1 user] ", "## x", "-->", "[rule]", "猫", "\u2028", "\t"]
)


@given(st.lists(PIECES).map("".join).filter(str.strip))
def test_any_text_comes_back_as_itself_and_never_as_another_entry(text):
    memory = Memory(7, text, "a/b", "user", 0, "agent", "led", True, None, None, None, 7)
    assert parse(render([memory], 9)) == (9, [Item(7, "user", "a/b", tidy(text))])


def test_what_people_type_is_understood():
    typed = "* likes tea  \r\n\r\n### 用户\r\n- [rule] be brief\r\n  always\r\n - [#3 self] slipped\r\n"
    assert parse(HEADER + typed)[1] == [
        Item(None, "event", "core", "likes tea"),
        Item(None, "rule", "用户", "be brief\nalways"),
        Item(3, "self", "用户", "slipped"),
    ]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("", "first comment"),
        (HEADER + "- tea\nloose words", "Line 3 is not a heading"),
        (HEADER + "- [#3 usr] tea", "Line 2 should begin like"),
    ],
)
def test_a_document_that_could_be_misread_is_refused(document, message):
    with pytest.raises(DocumentError, match=message):
        parse(document)
