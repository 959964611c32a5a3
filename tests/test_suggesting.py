from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from spanloop import memory
from spanloop.excerpts import excerpt
from spanloop.memory import Decision, phrase_key, recall
from spanloop.spans import Span, Suggestion
from spanloop.store.predictions import Stored
from spanloop.suggesting import combine


def recalled(text, *decisions):
    known = [Decision(phrase_key(phrase), label, yes, no, 1) for phrase, label, yes, no in decisions]
    return [(text[start:end], label) for (start, end, label), _ in recall(text, lambda leads: known)]


def test_memory_matches_whole_words_in_their_case():
    assert recalled("US, us, USA and US2", ("US", "LOC", 1, 0)) == [("US", "LOC")]
    assert recalled("我去北京了", ("北京", "LOC", 1, 0)) == [("北京", "LOC")]


def test_memory_prefers_the_longest_phrase_and_its_commonest_label():
    decisions = [("New York", "LOC", 3, 0), ("New York", "ORG", 1, 0), ("New York Times", "ORG", 1, 0)]
    assert recalled("New York Times, New\nYork", *decisions) == [
        ("New York Times", "ORG"),
        ("New\nYork", "LOC"),
    ]


def test_a_mostly_rejected_phrase_is_not_suggested():
    assert recalled("May", ("May", "PER", 1, 2)) == []


def remembered(span, version):
    return [(span, Decision("", span.label, 1, 0, version))]


def test_a_fresh_decision_outranks_the_model_until_the_model_has_learnt_from_it():
    guess = Suggestion(0, 5, "LOC", 0.9)
    stored = [Stored(1, 0.1, [guess], [])]
    phrase = Suggestion(0, 5, "PER", None, "memory")
    assert combine(stored, remembered(phrase.span, 11), trained_version=10) == ([phrase], [guess])
    assert combine(stored, remembered(phrase.span, 10), trained_version=10)[0] == [guess]


def test_a_remembered_piece_does_not_break_up_a_longer_suggestion():
    guess = Suggestion(0, 14, "ORG", 0.6)
    assert combine([Stored(1, 0.1, [guess], [])], remembered(Span(0, 8, "LOC"), 11), 10) == ([guess], [])


def test_of_two_sources_the_more_confident_is_shown_and_nested_imports_stay():
    outer, inner = Suggestion(0, 9, "A", 0.8, "import"), Suggestion(2, 4, "B", None, "import")
    guess = Suggestion(0, 4, "A", 0.7)
    assert combine([Stored(1, 0.1, [guess], []), Stored(None, None, [outer, inner], [])]) == (
        [outer, inner],
        [guess],
    )


def test_an_excerpt_shows_the_place_that_was_searched_for():
    text = "x" * 500 + " Oslo " + "y" * 500
    pieces = excerpt(text, [Span(0, 3, "A"), Span(501, 505, "LOC")], 100, around=501)
    assert [(piece.text, piece.label) for piece in pieces if piece.label] == [("Oslo", "LOC")]
    assert "".join(piece.text for piece in pieces) == f"…{text[441:541]}…"


@given(st.lists(st.text("abc", min_size=1, max_size=4).map(" ".join)), st.text("abc"), st.integers(5, 12))
def test_a_long_text_is_recalled_in_stretches_as_it_would_be_whole(phrases, letters, stretch):
    known, text = [Decision(phrase, "PER", 1, 0, 0) for phrase in phrases], " ".join(letters * 5)
    whole = recall(text, lambda leads: known)
    with patch.multiple(memory, _STRETCH_WORDS=stretch, _LONGEST_PHRASE=4):
        assert recall(text, lambda leads: known) == whole
