import math
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanloop.evaluation import calibration_error
from spanloop.model.calibration import Calibration


def outcomes(truth, count, seed):
    """`truth` gives the log-odds of being right for the model's log-odds."""
    chance = random.Random(seed)
    odds = [chance.uniform(-5, 9) for _ in range(count)]
    return [(1 / (1 + math.exp(-each)), chance.random() < 1 / (1 + math.exp(-truth(each)))) for each in odds]


def error(calibration, pairs):
    return calibration_error((calibration.confidence(probability), right) for probability, right in pairs)


@pytest.mark.parametrize(
    "truth", [lambda odds: odds / 4 - 1, lambda odds: odds + 2, lambda odds: min(odds / 2, 1.5)]
)
def test_confidences_come_to_match_how_often_spans_are_right(truth):
    fresh = outcomes(truth, 4_000, seed=1)
    assert error(Calibration(), fresh) > 0.1
    assert error(Calibration().updated(outcomes(truth, 2_000, seed=0)), fresh) < 0.035


def test_old_evidence_fades():
    calibration = Calibration().updated(outcomes(lambda odds: odds / 4 - 2, 20_000, seed=0))
    calibration = calibration.updated(outcomes(lambda odds: odds, 8_000, seed=1))
    assert error(calibration, outcomes(lambda odds: odds, 4_000, seed=2)) < 0.03


def test_with_no_evidence_nothing_changes():
    assert [Calibration().confidence(each) for each in (0.01, 0.5, 0.99)] == pytest.approx([0.01, 0.5, 0.99])


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(0, 1), st.booleans(), st.sampled_from([1, 300])), max_size=6))
def test_whatever_the_evidence_a_likelier_span_gets_a_higher_confidence(evidence):
    calibration = Calibration().updated(pair[:2] for pair in evidence for _ in range(pair[2]))
    confidences = [calibration.confidence(step / 20) for step in range(21)]
    assert all(0 <= low < high <= 1 for low, high in pairwise(confidences))
    assert calibration.probability_for(confidences[7]) == pytest.approx(7 / 20, abs=0.01)
