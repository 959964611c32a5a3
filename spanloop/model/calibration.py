"""From the lattice's probability of a span to how often such spans have been right.

A model trained on few examples is too sure. The correction is a rising line in log-odds, with two bends,
fitted to how the model did on reviews before it had learnt from them.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Evidence = tuple[tuple[int, float, float], ...]
"""Rounded log-odds, and how many spans with those odds were right and wrong."""

# What such models do on other corpora stands in until a project has evidence of its own.
USUAL_SLOPE, USUAL_SHIFT, USUAL_SPANS = 0.55, -0.7, 40
# Models change as they learn, so older evidence fades over this many newer spans.
REMEMBERED_SPANS = 1_500
MOST_LOG_ODDS = 12
# A straight line would be settled by the many unlikely spans, which nobody is shown.
KNOTS = np.array([-MOST_LOG_ODDS, -1, 3, MOST_LOG_ODDS], float)
LEAST_SLOPE = 0.05


class Calibration:
    def __init__(self, evidence: Evidence = ()) -> None:
        """With no evidence at all, probabilities stay as they are."""
        self.evidence = evidence
        self._heights = _fit(evidence) if evidence else KNOTS

    def confidence(self, probability: float) -> float:
        return _probability(np.interp(_log_odds(probability), KNOTS, self._heights).item())

    def probability_for(self, confidence: float) -> float:
        return _probability(np.interp(_log_odds(confidence), self._heights, KNOTS).item())

    def updated(self, outcomes: Iterable[tuple[float, bool]]) -> "Calibration":
        """With the probabilities of further spans, and whether each was right."""
        outcomes = list(outcomes)
        fade = math.exp(-len(outcomes) / REMEMBERED_SPANS)
        counts = {odds: [right * fade, wrong * fade] for odds, right, wrong in self.evidence or _usual()}
        for probability, is_right in outcomes:
            counts.setdefault(round(_log_odds(probability)), [0, 0])[not is_right] += 1
        return Calibration(
            tuple((odds, round(right, 3), round(wrong, 3)) for odds, (right, wrong) in sorted(counts.items()))
        )


def _usual() -> Evidence:
    shares = {odds: _probability(USUAL_SLOPE * odds + USUAL_SHIFT) for odds in range(-4, 10)}
    each = USUAL_SPANS / len(shares)
    return tuple((odds, each * share, each * (1 - share)) for odds, share in shares.items())


def _fit(evidence: Evidence) -> NDArray[np.float64]:
    """The line's height at each knot: logistic regression by Newton's method.

    A slight pull toward the usual line settles the heights that no evidence reaches.
    """
    odds, right, wrong = np.array(evidence, float).T
    features = np.stack([np.interp(odds, KNOTS, unit) for unit in np.eye(len(KNOTS))], 1)  # (bins, knots)
    heights, pull = np.zeros(len(KNOTS)), 0.1
    for _ in range(20):
        share = (1 + np.tanh(features @ heights / 2)) / 2
        gradient = features.T @ (right - (right + wrong) * share)
        gradient -= pull * (heights - USUAL_SLOPE * KNOTS - USUAL_SHIFT)
        curvature = features.T * ((right + wrong) * share * (1 - share)) @ features
        heights += np.linalg.solve(curvature + pull * np.eye(len(KNOTS)), gradient).clip(-2, 2)
    # A likelier span never gets a lower confidence.
    return np.maximum.accumulate(heights - LEAST_SLOPE * KNOTS) + LEAST_SLOPE * KNOTS


def _log_odds(probability: float) -> float:
    edge = _probability(-MOST_LOG_ODDS)
    probability = min(max(probability, edge), 1 - edge)
    return math.log(probability / (1 - probability))


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
