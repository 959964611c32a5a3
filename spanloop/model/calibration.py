"""From the lattice's probability of a span to how often such spans have been right.

A model trained on few examples is too sure. The correction is a straight line in log-odds (Platt's method),
fitted to how the model did on reviews before it had learnt from them.
"""

import math
from collections.abc import Iterable

import numpy as np

Evidence = tuple[tuple[int, float, float], ...]
"""Rounded log-odds, and how many spans with those odds were right and wrong."""

# What such models do on other corpora stands in until a project has evidence of its own.
USUAL_SLOPE, USUAL_SHIFT, USUAL_SPANS = 0.45, -0.5, 40
# Models change as they learn, so older evidence fades over this many newer spans.
REMEMBERED_SPANS = 1_500
LEAST_SLOPE = 0.1
MOST_LOG_ODDS = 12


class Calibration:
    def __init__(self, evidence: Evidence = ()) -> None:
        """With no evidence at all, probabilities stay as they are."""
        self.evidence = evidence
        self._slope, self._shift = _fit(evidence) if evidence else (1.0, 0.0)

    def confidence(self, probability: float) -> float:
        return _probability(self._slope * _log_odds(probability) + self._shift)

    def probability_for(self, confidence: float) -> float:
        return _probability((_log_odds(confidence) - self._shift) / self._slope)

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
    shares = {odds: _probability(USUAL_SLOPE * odds + USUAL_SHIFT) for odds in range(-4, 8)}
    each = USUAL_SPANS / len(shares)
    return tuple((odds, each * share, each * (1 - share)) for odds, share in shares.items())


def _fit(evidence: Evidence) -> tuple[float, float]:
    """Logistic regression by Newton's method. A slight pull toward zero keeps it finite."""
    odds, right, wrong = np.array(evidence, float).T
    features = np.stack([odds, np.ones_like(odds)], 1)  # (bins, 2)
    line, pull = np.zeros(2), 0.1
    for _ in range(20):
        share = (1 + np.tanh(features @ line / 2)) / 2
        gradient = features.T @ (right - (right + wrong) * share) - pull * line
        curvature = features.T * ((right + wrong) * share * (1 - share)) @ features + pull * np.eye(2)
        line += np.linalg.solve(curvature, gradient)
    return max(float(line[0]), LEAST_SLOPE), float(line[1])


def _log_odds(probability: float) -> float:
    edge = _probability(-MOST_LOG_ODDS)
    probability = min(max(probability, edge), 1 - edge)
    return math.log(probability / (1 - probability))


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
