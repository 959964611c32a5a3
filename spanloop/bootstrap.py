"""How far F1 could be off, found by drawing the documents again."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RESAMPLES = 1000
_TAILS = (0.025, 0.975)


def resampled_f1(counts: ArrayLike, *, smoothed: bool = False) -> NDArray[np.float64]:
    """From counts of right, spurious and missed spans, (documents, ..., 3), to F1, (..., resamples).

    All the middle axes share their draws, so differences along them are paired. Smoothing adds about half a
    span of each kind (Jeffreys' prior), or a label that had ten right out of ten would seem certain.
    """
    counts = np.asarray(counts, float)
    chance = np.random.default_rng(0)
    draws = chance.multinomial(len(counts), np.full(len(counts), 1 / len(counts)), size=_RESAMPLES)
    totals = np.tensordot(counts, draws, (0, 1))  # (..., 3, resamples)
    if smoothed:
        totals = totals + chance.gamma(0.5, size=totals.shape)
    right, spurious, missed = np.moveaxis(totals, -2, 0)
    f1: NDArray[np.float64] = 2 * right / np.maximum(2 * right + spurious + missed, 1)
    return f1


def interval(resampled: NDArray[np.float64], estimate: float) -> tuple[float, float]:
    """The middle 95%, stretched if need be to hold the estimate."""
    low, high = np.quantile(resampled, _TAILS)
    return min(float(low), estimate), max(float(high), estimate)
