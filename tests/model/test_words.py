from hypothesis import given, settings
from hypothesis import strategies as st

from spanloop.model.words import Shape, find_words
from spanloop.text import word_offsets
from tests.strategies import texts

# Letters with odd cases, digits that are no numerals, and characters that join a neighbour on either side.
ODD = "aAǅªℂⅷⒶßİ1٣²_ \n\r\x1c\u0301\u0903\u200d\ufe0f\u0600\u0d4e\uff9e가각\u1100\u1161\u11a8กำ🇯👩🏽\ud800"


def case_of(word):
    for shape, fits in {
        Shape.LOWER: word.islower(),
        Shape.TITLE: word.istitle(),
        Shape.UPPER: word.isupper(),
        Shape.DIGITS: word[0].isdigit(),
        Shape.SYMBOL: not word[0].isalpha(),
    }.items():
        if fits:
            return shape
    return Shape.CASELESS if word.lower() == word else Shape.MIXED


def shape_of_gap(gap):
    return Shape.BEFORE_LINE_BREAK if "\n" in gap else Shape.BEFORE_SPACE if gap else Shape.BEFORE_ATTACHED


@settings(max_examples=400)
@given(texts | st.text(st.sampled_from(ODD), max_size=6))
def test_arrays_give_the_words_and_shapes_that_strings_do(text):
    text = f"\n{text}\n"
    offsets, cases, gaps = find_words(text)
    expected = word_offsets(text)
    next_starts = [*(start for start, _ in expected), None][1:]
    assert list(map(tuple, offsets.tolist())) == expected
    assert cases.tolist() == [case_of(text[start:end]) for start, end in expected]
    assert gaps.tolist() == [
        shape_of_gap(text[end:start]) for (_, end), start in zip(expected, next_starts, strict=True)
    ]
