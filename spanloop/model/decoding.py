"""Reading predictions off the lattice, and choosing what of them is worth a person's glance."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from spanloop.model.calibration import Calibration
from spanloop.model.lattice import Lattice, WordSpans
from spanloop.model.subwords import Indices
from spanloop.spans import Prediction, Suggestion

# Reading an alternative takes about a seventh of the time that taking a right one saves.
LEAST_ALTERNATIVE_CONFIDENCE = 0.14
# Below this the lattice has too many spans to list.
LEAST_PROBABILITY = 0.002
FEWEST_ALTERNATIVES = 3
WORDS_PER_FURTHER_ALTERNATIVE = 25
DECIMALS = 4


def decode(
    lattice: Lattice, offsets: Sequence[Indices], labels: Sequence[str], above: float
) -> list[Prediction]:
    """With the lattice's own probabilities, and every other span `above` one as an alternative.

    `offsets` holds each text's words, (words, 2).
    """

    words = np.concatenate(offsets)
    firsts = np.cumsum([0, *map(len, offsets)])

    def columns(spans: WordSpans) -> tuple[Indices, NDArray[np.float64]]:
        return torch.stack(spans).cpu().numpy(), lattice.probabilities(spans).clamp(max=1).cpu().numpy()

    def by_text(spans: Indices, probabilities: NDArray[np.float64]) -> list[tuple[Suggestion, ...]]:
        """The spans, (4, N), are in the order of their texts."""
        row, first, last, label = spans
        starts, ends = words[firsts[row] + first, 0].tolist(), words[firsts[row] + last, 1].tolist()
        found = tuple(
            map(Suggestion, starts, ends, map(labels.__getitem__, label.tolist()), probabilities.tolist())
        )
        return [
            found[start:end] for start, end in pairwise(row.searchsorted(np.arange(len(firsts))).tolist())
        ]

    best, best_probabilities = columns(lattice.best_spans())
    likely, probabilities = columns(lattice.likely_spans(above))
    size = (*lattice.scores.shape[:2], lattice.scores.shape[1], len(labels))
    keys = np.ravel_multi_index(tuple(likely), size)
    order = np.lexsort((keys, -probabilities, likely[0]))
    others = order[~np.isin(keys[order], np.ravel_multi_index(tuple(best), size))]
    return list(
        map(
            Prediction,
            by_text(best, best_probabilities),
            by_text(likely[:, others], probabilities[others]),
            lattice.entropy().round(decimals=DECIMALS).tolist(),
            map(len, offsets),
        )
    )


def least_shown_probability(calibration: Calibration) -> float:
    return max(LEAST_PROBABILITY, calibration.probability_for(LEAST_ALTERNATIVE_CONFIDENCE))


def as_shown(prediction: Prediction, calibration: Calibration) -> Prediction:
    """What `decode` gave, with calibrated confidences and only the few alternatives that repay reading."""

    def calibrated(spans: Sequence[Suggestion]) -> list[Suggestion]:
        return [
            Suggestion(start, end, label, round(calibration.confidence(probability or 0), DECIMALS))
            for start, end, label, probability, _, _ in spans
        ]

    few = calibrated(
        prediction.alternatives[: FEWEST_ALTERNATIVES + prediction.words // WORDS_PER_FURTHER_ALTERNATIVE]
    )
    return Prediction(
        tuple(calibrated(prediction.suggestions)),
        tuple(span for span in few if (span.confidence or 0) >= LEAST_ALTERNATIVE_CONFIDENCE),
        prediction.entropy,
        prediction.words,
        prediction.attributes,
    )
