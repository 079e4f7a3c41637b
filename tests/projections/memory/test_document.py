import pytest
from hypothesis import given
from hypothesis import strategies as st

from projections.memory.document import DocumentError, difference, parse, render, tidy
from projections.memory.entries import Memory

HEADER = "<!-- wakeledger memory at 9 -->\n"
PIECES = st.sampled_from(
    [
        "\n",
        "\r",
        " ",
        "\\",
        "- [#1 user] ",
        "## x",
        "-->",
        "[rule]",
        "猫",
        "\u2028",
        "\t",
        "```",
        "&amp;",
        "*",
        "_",
        "---",
        "<!--",
    ]
)


def entry(id, text):
    return Memory(id, text, "a/b_", "user", 0, "agent", "led", True, None, None, None, id)


def read(document):
    return [(item.id, item.kind, item.path, item.text) for item in parse(document)[1]]


@given(st.lists(PIECES).map("".join).filter(str.strip))
def test_any_text_comes_back_as_itself_and_never_as_another_entry(text):
    document = render([entry(7, text), entry(8, "next")], 9)
    assert read(document) == [(7, "user", "a/b_", tidy(text)), (8, "user", "a/b_", "next")]


def test_what_people_type_is_understood():
    typed = "* likes tea  \r\n\r\n### 用户\r\n- [rule] be brief\r\n  always\r\n  - [#3 self] slipped\r\n"
    assert read(HEADER + typed) == [
        (None, "event", "core", "likes tea"),
        (None, "rule", "用户", "be brief\nalways"),
        (3, "self", "用户", "slipped"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        r"- \[#5 user\] likes snake\_case, 2 \* 3",
        r"*   \[\#5 user] likes snake_case, 2 * 3",
        "- 【#5 user】likes snake_case, 2 * 3",
        "1. ［＃５ User］ likes snake_case, 2 * 3",
        "- **[#5 user]** likes&#x20;snake_case,\n2 * 3",
    ],
)
def test_an_entry_as_editors_save_it_is_unchanged(saved):
    items = parse(f"{HEADER}\na/b\\_\n----\n\n{saved}\n")[1]
    assert difference([entry(5, "likes snake_case, 2 * 3")], items) == {"add": [], "amend": [], "forget": []}


@pytest.mark.parametrize("saved", ["- (#5 user) tea", "- coffee - [#5 user] tea", "- #5 user tea"])
def test_a_mangled_label_is_refused_and_not_taken_for_a_deletion(saved):
    with pytest.raises(DocumentError, match="The label of #5"):
        difference([entry(5, "tea")], parse(HEADER + saved)[1])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("", "first comment"),
        (HEADER + "- tea\n\nloose words", "Line 4 is not a heading"),
        (HEADER + "- [#3 usr] tea", "Line 2 should begin like"),
    ],
)
def test_a_document_that_could_be_misread_is_refused(document, message):
    with pytest.raises(DocumentError, match=message):
        parse(document)
