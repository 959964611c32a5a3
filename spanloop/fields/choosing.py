"""A log-linear choice among options with named features. The calibration and the cues are both one."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Features = Mapping[str, float]
Weights = dict[str, float]

_DECIMALS = 4
_FEWEST_QUESTIONS = 3
"""A rarer feature gets no weight. Most such are the words of one document."""


class Question(NamedTuple):
    options: Sequence[Features]
    right: Sequence[bool]
    """Any of these will do. If none is, the answer is "none of them", which always scores 0."""


def chances(weights: Weights, options: Sequence[Features]) -> list[float]:
    """What they leave of 1 is the chance that none of them is right."""
    scores = [sum(weights.get(name, 0) * size for name, size in option.items()) for option in options]
    top = max([0, *scores])
    odds = [math.exp(score - top) for score in scores]
    total = sum(odds) + math.exp(-top)
    return [each / total for each in odds]


def fit(questions: Sequence[Question], prior: Weights, stiffness: float) -> Weights:
    """The likeliest weights, pulled towards `prior` (or 0), so that a few questions can't move them far."""
    # Only workers fit, and the web process stays small without these.
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    met = Counter(name for question in questions for name in set().union(*question.options))
    common = sorted(name for name, count in met.items() if count >= _FEWEST_QUESTIONS)
    columns = {name: column for column, name in enumerate(dict.fromkeys([*prior, *common]))}
    indices, sizes, row_ends, is_right, firsts = [], [], [0], [], []
    for question in questions:
        firsts.append(len(row_ends) - 1)
        is_right += [*question.right, not any(question.right)]
        for option in (*question.options, {}):
            indices += [columns[name] for name in option if name in columns]
            sizes += [size for name, size in option.items() if name in columns]
            row_ends.append(len(sizes))
    if not sizes:
        return dict(prior)
    features = csr_array((sizes, indices, row_ends), (len(is_right), len(columns)), dtype=float)
    counts, right = np.diff([*firsts, len(is_right)]), np.array(is_right)
    start = np.array([prior.get(name, 0.0) for name in columns])

    def softmax(scores: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        top = np.maximum.reduceat(scores, firsts)
        odds = np.exp(scores - top.repeat(counts))
        totals = np.add.reduceat(odds, firsts)
        return float((top + np.log(totals)).sum()), odds / totals.repeat(counts)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores, moved = features @ weights, weights - start
        (of_all, expected), (of_right, wanted) = softmax(scores), softmax(np.where(right, scores, -np.inf))
        gradient = features.T @ (expected - wanted) + stiffness * moved
        return of_all - of_right + stiffness / 2 * float(moved @ moved), gradient

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150, "ftol": 1e-6}).x
    return dict(zip(columns, best.round(_DECIMALS).tolist(), strict=True))
