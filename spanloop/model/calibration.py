"""From the lattice's probability of a span to how often such spans have been right.

A model trained on few examples is too sure. The correction is a rising line in log-odds, with two bends,
fitted to how the model did on reviews before it had learnt from them.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

Floats = NDArray[np.float64]
Evidence = tuple[tuple[int, float, float], ...]
"""Rounded log-odds, and how many spans with those odds were right and wrong."""

# What such models do on other corpora stands in until a project has evidence of its own.
USUAL_SLOPE, USUAL_SHIFT, USUAL_SPANS = 0.55, -0.7, 40
# Models change as they learn, so older evidence fades over this many newer spans.
REMEMBERED_SPANS = 1_500
MOST_LOG_ODDS = 12
# A straight line would be settled by the many unlikely spans, which nobody is shown.
KNOTS = np.array([-MOST_LOG_ODDS, -1, 3, MOST_LOG_ODDS], float)
LEAST_SLOPE, PULL = 0.05, 0.5


class Calibration:
    def __init__(self, evidence: Evidence = ()) -> None:
        """With no evidence at all, probabilities stay as they are."""
        self.evidence = evidence
        self._heights = _fit(evidence) if evidence else KNOTS

    def confidence(self, probabilities: ArrayLike) -> Floats:
        return _probability(np.interp(_log_odds(probabilities), KNOTS, self._heights))

    def probability_for(self, confidence: float) -> float:
        return _probability(np.interp(_log_odds(confidence), self._heights, KNOTS)).item()

    def updated(self, outcomes: Iterable[tuple[float, bool]]) -> "Calibration":
        """With the probabilities of further spans, and whether each was right."""
        outcomes = list(outcomes)
        fade = math.exp(-len(outcomes) / REMEMBERED_SPANS)
        counts = {odds: [right * fade, wrong * fade] for odds, right, wrong in self.evidence or _usual()}
        all_odds = _log_odds([probability for probability, _ in outcomes]).tolist()
        for odds, (_, is_right) in zip(all_odds, outcomes, strict=True):
            counts.setdefault(round(odds), [0, 0])[not is_right] += 1
        return Calibration(
            tuple((odds, round(right, 3), round(wrong, 3)) for odds, (right, wrong) in sorted(counts.items()))
        )


def _usual() -> Evidence:
    shares = {odds: _probability(USUAL_SLOPE * odds + USUAL_SHIFT).item() for odds in range(-4, 10)}
    each = USUAL_SPANS / len(shares)
    return tuple((odds, each * share, each * (1 - share)) for odds, share in shares.items())


def _fit(evidence: Evidence) -> Floats:
    """The line's height at each knot, by logistic regression on its first height and its slopes.

    A slight pull toward the usual line settles what no evidence reaches.
    """

    def features(odds: Floats) -> Floats:
        within_pieces = (odds[:, None] - KNOTS[:-1]).clip(0, np.diff(KNOTS))
        return np.column_stack([np.ones_like(odds), within_pieces])  # (odds, 1 + pieces)

    def loss(line: Floats) -> tuple[float, Floats]:
        heights, away = at_evidence @ line, line - usual
        value = right @ np.logaddexp(0, -heights) + wrong @ np.logaddexp(0, heights) + PULL * away @ away / 2
        return value, at_evidence.T @ ((right + wrong) * expit(heights) - right) + PULL * away

    odds, right, wrong = np.array(evidence, float).T
    at_evidence, pieces = features(odds), len(KNOTS) - 1
    usual = np.array([USUAL_SLOPE * KNOTS[0] + USUAL_SHIFT, *[USUAL_SLOPE] * pieces])
    # A likelier span never gets a lower confidence.
    bounds = [(None, None), *[(LEAST_SLOPE, None)] * pieces]
    heights: Floats = features(KNOTS) @ minimize(loss, usual, jac=True, bounds=bounds).x
    return heights


def _log_odds(probabilities: ArrayLike) -> Floats:
    shares = np.asarray(probabilities, float)
    odds: Floats = np.log((shares + 1e-9) / (1 + 1e-9 - shares)).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    return odds


def _probability(log_odds: ArrayLike) -> Floats:
    probabilities: Floats = expit(log_odds)
    return probabilities
