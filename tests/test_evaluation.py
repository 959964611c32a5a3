from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanloop.bootstrap import interval, resampled_f1
from spanloop.evaluation import (
    Outcomes,
    attribute_scores,
    calibration_error,
    compare,
    differences,
    judge,
    reliability_bins,
    scores,
)
from spanloop.promotion import decide
from spanloop.spans import Choice, Example, Known, Span, overlap
from tests.measured import predicted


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
    assert decide(new, SimpleNamespace(number=1, chosen=chosen, scores={}), old).goes_live == goes_live


def test_each_difference_has_its_kind():
    right = [Span(start, start + 4, "A") for start in range(0, 50, 10)]
    shown = [right[0], Span(10, 12, "A"), Span(20, 24, "B"), Span(31, 36, "B"), Span(60, 64, "A")]
    assert differences(shown, right) == [
        ("boundary", shown[1], right[1]),
        ("label", shown[2], right[2]),
        ("both", shown[3], right[3]),
        ("missed", None, right[4]),
        ("spurious", shown[4], None),
    ]


def test_a_span_over_two_pairs_with_the_one_that_is_cheaper_to_mend():
    assert [each.kind for each in differences([Span(0, 9, "A")], [Span(0, 6, "B"), Span(7, 9, "A")])] == [
        "missed",
        "boundary",
    ]


spans = st.sets(
    st.builds(
        lambda start, size, label: Span(start, start + size, label),
        *[st.integers(1, 9)] * 2,
        st.sampled_from("AB"),
    ),
    max_size=6,
)


@given(spans, spans)
def test_the_differences_turn_what_was_shown_into_what_is_right(shown, right):
    found = differences(shown, right)
    assert sorted(each.shown for each in found if each.shown) == sorted(shown - right)
    assert sorted(each.right for each in found if each.right) == sorted(right - shown)
    assert all(overlap(each.shown, each.right) for each in found if each.shown and each.right)
    spurious, missed = (
        [each.spans[0] for each in found if each.kind == kind] for kind in ("spurious", "missed")
    )
    assert not any(overlap(first, second) for first in spurious for second in missed)


def test_calibration_error_weighs_each_bin_by_its_size():
    pairs = [(1.0, True), (0.9, True), (0.95, False), (0.2, False)]
    assert reliability_bins(pairs) == [(0.2, 0.3, 1, 0.2, 0), pytest.approx((0.9, 1, 3, 0.95, 2 / 3))]
    assert calibration_error(pairs) == pytest.approx(3 / 4 * (0.95 - 2 / 3) + 0.2 / 4)


def test_an_attribute_is_measured_only_where_its_value_is_known():
    places = [Span(start, start + 1, "A") for start in range(4)]
    values = {span: {"tone": value} for span, value in zip(places, ["good", "good", "bad"], strict=False)}
    chosen = {span: {"tone": Choice("bad", 0.9)} for span in places}
    tone = attribute_scores([Example("abcd", Known(tuple(places)), attributes=values)], [chosen])["tone"]
    assert (tone["accuracy"], tone["spans"], tone["baseline"]) == (1 / 3, 3, 2 / 3)
    assert tone["values"]["bad"] == {"precision": 1 / 3, "recall": 1, "f1": 0.5, "spans": 1}


def test_the_interval_holds_the_true_f1_nineteen_times_in_twenty():
    """Errors come in clusters, as they do within documents, which an interval over spans would miss."""
    chance = np.random.default_rng(1)
    kinds = np.array([[4, 0, 0], [1, 2, 3]])
    true_f1 = 2 * 5 / (2 * 5 + 2 + 3)
    held = 0
    for _ in range(200):
        counts = kinds[chance.integers(2, size=40)]
        right, spurious, missed = counts.sum(0)
        low, high = interval(resampled_f1(counts, smoothed=True), 2 * right / (2 * right + spurious + missed))
        held += low <= true_f1 <= high
    assert 180 <= held <= 198
