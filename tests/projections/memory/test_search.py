import pytest
from hypothesis import given
from hypothesis import strategies as st

from projections.memory import search
from projections.memory.search import SearchIndex

TEXTS = [
    "早上只喝豆浆，不喝咖啡",
    "他养了一只猫，名叫年糕",
    "下周三要去上海出差",
    "海上的风很大",
    "She is allergic to peanuts",
    "Went running by the river on Sundays",
    "Meets Zoë at the café",
    "部署用Docker，端口8080",
    "What is it for?",
    "The shop runs on PostgreSQL",
    "Flight CA1234, call 13800138000",
    "Visits her parents",
]


@pytest.fixture
def index():
    index = SearchIndex()
    for key, text in enumerate(TEXTS):
        index.add(key, text)
    return index


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("用户早上喜欢喝什么", 0),
        ("他的猫叫什么", 1),
        ("上海", 2),
        ("海上", 3),
        ("what is she allergic to?", 4),
        ("peanut", 4),
        ("runs river", 5),
        ("ZOE cafe", 6),
        ("ｄｏｃｋｅｒ", 7),
        ("8080", 7),
        ("what is it", 8),
        ("allergy", 4),
        ("Postgres", 9),
        ("dockerfile", 7),
        ("1234", 10),
        ("138-0013-8000", 10),
    ],
)
def test_the_best_match_comes_first(index, query, best):
    assert index.search(query, 8)[0] == best


@pytest.mark.parametrize("query", ["his bicycle", "他的自行车", "", '"*" OR (', "%"])
def test_a_query_that_shares_no_meaningful_term_finds_nothing(index, query):
    assert index.search(query, 8) == []


@pytest.mark.parametrize(
    ("query", "answered"),
    [
        ("allergy", True),
        ("他的猫叫什么 cat name", True),
        ("rent", False),
        ("shop address", False),
        ("上海天气", False),
    ],
)
def test_a_match_on_half_of_the_query_or_inside_a_word_is_no_answer(index, query, answered):
    assert index.answers(index.search(query, 1)[0], query) == answered


def test_a_whole_word_beats_a_part_and_a_removed_word_matches_nothing(index):
    index.add(20, "pays the rent")
    assert index.search("rent", 8) == [20, 11]
    index.remove(11, TEXTS[11])
    assert index.search("rent", 8) == [20]


def test_a_short_text_beats_a_long_one_and_a_new_text_an_old_one():
    index = SearchIndex()
    for key, text in enumerate(["green tea", "green tea", "green tea " + " ".join(map(str, range(300)))]):
        index.add(key, text)
    assert index.search("tea", 8) == [1, 0, 2]


def test_an_old_text_with_two_common_words_beats_hundreds_with_one():
    index = SearchIndex()
    for key, text in enumerate(["green tea", *["green door", "black tea"] * search.COMMON]):
        index.add(key, text)
    assert index.search("green tea", 1) == [0]
    index.remove(0, "green tea")
    assert 0 not in index.search("green tea", 50)
    index.add(0, "green tea")
    assert index.search("green tea", 1) == [0]


@given(st.lists(st.tuples(st.integers(0, 2**20 - 1), st.integers(1, 60)), max_size=12))
def test_adding_by_binary_digit_agrees_with_adding_text_by_text(additions):
    digits = []
    for texts, weight in additions:
        search._add(digits, texts, weight)
    plain = [(sum(weight for texts, weight in additions if texts >> n & 1), n) for n in range(20)]
    assert list(search._descending(2**20 - 1, digits)) == sorted(plain, reverse=True)
