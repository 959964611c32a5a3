"""Reading predictions off the lattice, and choosing what of them is worth a person's glance."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from spanloop.model.calibration import Calibration, Floats
from spanloop.model.lattice import Lattice, WordSpans
from spanloop.model.words import Indices
from spanloop.spans import Prediction, Suggestion

# Reading an alternative takes about a seventh of the time that taking a right one saves.
LEAST_ALTERNATIVE_CONFIDENCE = 0.14
# Below this the lattice has too many spans to list.
LEAST_PROBABILITY = 0.002
FEWEST_ALTERNATIVES = 3
WORDS_PER_FURTHER_ALTERNATIVE = 25
DECIMALS = 4


def decode(
    lattice: Lattice,
    offsets: Sequence[Indices],
    labels: Sequence[str],
    above: float,
    shown_with: Calibration | None = None,
) -> list[Prediction]:
    """With the lattice's own probabilities, and every other span `above` one as an alternative.

    `offsets` holds each text's words, (words, 2). `shown_with` does what `as_shown` would, for all at once.
    """
    words = np.concatenate(offsets)
    firsts = np.cumsum([0, *map(len, offsets)])

    def columns(spans: WordSpans) -> tuple[Indices, Floats]:
        return torch.stack(spans).cpu().numpy(), lattice.probabilities(spans).clamp(max=1).cpu().numpy()

    def by_text(spans: Indices, probabilities: Floats) -> list[tuple[Suggestion, ...]]:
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
    likely, probabilities = likely[:, others], probabilities[others]
    if shown_with:
        best_probabilities = _confidences(best_probabilities, shown_with)
        probabilities = _confidences(probabilities, shown_with)
        ranks = np.arange(len(others)) - likely[0].searchsorted(likely[0])
        shown = _repays_reading(probabilities, ranks, np.diff(firsts)[likely[0]])
        likely, probabilities = likely[:, shown], probabilities[shown]
    entropies = lattice.entropy().round(decimals=DECIMALS).tolist()
    with _collector_paused():
        suggestions, alternatives = by_text(best, best_probabilities), by_text(likely, probabilities)
        return list(map(Prediction, suggestions, alternatives, entropies, map(len, offsets)))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Results hold no cycles, yet so many new objects would have Python search all of torch's for some."""
    was_enabled = gc.isenabled()
    if was_enabled:  # or we might undo another thread's enabling, for good
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def least_shown_probability(calibration: Calibration) -> float:
    return max(LEAST_PROBABILITY, calibration.probability_for(LEAST_ALTERNATIVE_CONFIDENCE))


def as_shown(prediction: Prediction, calibration: Calibration) -> Prediction:
    """What `decode` gave, with calibrated confidences and only the few alternatives that repay reading."""
    found, best = prediction.suggestions + prediction.alternatives, len(prediction.suggestions)
    confidences = _confidences(np.array([span.confidence or 0 for span in found], float), calibration)
    spans = [
        Suggestion(*span.span, confidence)
        for span, confidence in zip(found, confidences.tolist(), strict=True)
    ]
    shown = _repays_reading(confidences[best:], np.arange(len(found) - best), prediction.words)
    return replace(
        prediction,
        suggestions=tuple(spans[:best]),
        alternatives=tuple(compress(spans[best:], shown.tolist())),
    )


def _confidences(probabilities: Floats, calibration: Calibration) -> Floats:
    return calibration.confidence(probabilities).round(DECIMALS)


def _repays_reading(confidences: Floats, ranks: Indices, words: Indices | int) -> NDArray[np.bool_]:
    """For alternatives, each with its rank from 0 among those of its text, and that text's length."""
    most = FEWEST_ALTERNATIVES + words // WORDS_PER_FURTHER_ALTERNATIVE
    return (confidences >= LEAST_ALTERNATIVE_CONFIDENCE) & (ranks < most)
