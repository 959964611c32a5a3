from types import SimpleNamespace

import pytest

from spanloop.evaluation import Outcomes, compare, judge, scores
from spanloop.promotion import decide
from spanloop.spans import Known, Prediction, Span, Suggestion


def predicted(*spans):
    return Prediction(tuple(Suggestion(*span, 0.9) for span in spans), (), 0.0, 1)


def results(right, of=50):
    return [Outcomes({("A", "right" if index < right else "missed"): 1}) for index in range(of)]


def test_figures_match_a_worked_example():
    known = Known((Span(0, 3, "A"), Span(5, 8, "A"), Span(9, 12, "B")), frozenset("AB"))
    figures = scores([judge(known, predicted((0, 3, "A"), (5, 7, "A"), (9, 12, "B"), (20, 22, "B")))])
    assert (figures["precision"], figures["recall"], figures["spans"]) == (2 / 4, 2 / 3, 3)
    assert figures["f1"] == pytest.approx(4 / 7)
    assert figures["labels"]["B"] == {"precision": 0.5, "recall": 1, "f1": pytest.approx(2 / 3), "spans": 1}


def test_what_is_unknown_counts_neither_way():
    known = Known((), frozenset("A"), disputed=(Span(0, 5, "A"),))
    assert judge(known, predicted((0, 3, "A"), (9, 12, "B"))) == Outcomes()


def test_only_a_clear_difference_decides_a_comparison():
    assert compare(results(45), results(30)) == "better"
    assert compare(results(30), results(45)) == "worse"
    assert compare(results(30), results(31)) == "unclear"


@pytest.mark.parametrize(
    ("new", "old", "chosen", "goes_live"),
    [
        (results(30), results(31), False, True),
        (results(30), results(45), False, False),
        (results(0, of=20), results(20, of=20), False, True),  # too few to tell
        (results(31), results(30), True, False),
        (results(45), results(30), True, True),
        (results(20, of=20), results(0, of=20), True, False),
        (results(45), None, True, False),
    ],
)
def test_which_model_goes_live(new, old, chosen, goes_live):
    assert decide(new, SimpleNamespace(number=1, chosen=chosen), old).goes_live == goes_live
