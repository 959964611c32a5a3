import pytest
from hypothesis import given

from spanloop.errors import InputError
from spanloop.spans import Span, fit_to_text
from spanloop.text import fingerprint, word_offsets
from tests.strategies import texts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Britain's B52-bomber", ["Britain", "'", "s", "B", "52", "-", "bomber"]),
        ("去北京2天", ["去", "北", "京", "2", "天"]),
        ("cafe\u0301 👩‍👩‍👧!", ["cafe\u0301", "👩‍👩‍👧", "!"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_words_are_cut_finely(text, words):
    assert [text[start:end] for start, end in word_offsets(text)] == words


@given(texts)
def test_words_hold_every_visible_character_once_and_no_space_at_an_edge(text):
    words = [text[start:end] for start, end in word_offsets(text)]
    assert "".join("".join(words).split()) == "".join(text.split())
    assert all(word == word.strip() for word in words)


def test_the_fingerprint_ignores_case_spacing_and_unicode_form():
    assert fingerprint("Café  in\nOslo") == fingerprint("cafe\u0301 in oslo ") != fingerprint("Cafe in Oslo")


def test_a_span_is_trimmed_to_its_phrase():
    assert fit_to_text(Span(2, 10, "X"), "to \u00a0Oslo\r\n") == Span(4, 8, "X")


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [(-1, 2, "before the text"), (2, 2, "is empty"), (3, 90, "past the text"), (2, 3, "only whitespace")],
)
def test_a_span_that_does_not_fit_is_refused(start, end, cause):
    with pytest.raises(InputError, match=cause):
        fit_to_text(Span(start, end, "X"), "to Oslo")
