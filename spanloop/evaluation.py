"""Exact-span precision, recall and F1, and whether one model beats another."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from spanloop.spans import Known, Prediction, Span, overlap

ENOUGH_SPANS = 30
"""With fewer held-out spans, figures are too noisy to show or to act on."""
_RESAMPLES = 1000
_CERTAINTY = 0.95

Outcome = Literal["right", "spurious", "missed"]
Outcomes = Counter[tuple[str, Outcome]]
_OUTCOMES: tuple[Outcome, ...] = ("right", "spurious", "missed")


def judge(known: Known, prediction: Prediction) -> Outcomes:
    """Count by label, only for labels that the text was read for, and away from disputed spans."""

    def countable(spans: Iterable[Span]) -> set[Span]:
        covered = (span for span in spans if span.label in known.covered)
        return {span for span in covered if not any(overlap(span, other) for other in known.disputed)}

    true, found = countable(known.spans), countable(span.span for span in prediction.suggestions)
    groups = zip(_OUTCOMES, (true & found, found - true, true - found), strict=True)
    return Outcomes((span.label, outcome) for outcome, spans in groups for span in spans)


def scores(judged: Iterable[Outcomes]) -> dict[str, Any]:
    """Micro-averaged figures from 0 to 1, and the same for each label."""
    total = Outcomes()
    count = 0
    for outcomes in judged:
        total.update(outcomes)
        count += 1
    by_label = {
        label: _figures(*(total[label, outcome] for outcome in _OUTCOMES))
        for label in sorted({label for label, _ in total})
    }
    return {**_figures(*_summed(total)), "documents": count, "labels": by_label}


def compare(new: Sequence[Outcomes], old: Sequence[Outcomes]) -> Literal["better", "worse", "unclear"]:
    """A paired bootstrap: resample the documents, and see how often each model's F1 is ahead."""
    import numpy as np  # only workers compare, and the web process stays small without it

    # Axes: model, document, outcome.
    counts = np.array([[_summed(outcomes) for outcomes in model] for model in (new, old)])
    draws = np.random.default_rng(0).multinomial(len(new), np.full(len(new), 1 / len(new)), size=_RESAMPLES)
    right, spurious, missed = np.einsum("sd,mdo->oms", draws, counts)  # each: model, sample
    f1 = 2 * right / np.maximum(2 * right + spurious + missed, 1)
    if np.mean(f1[0] > f1[1]) >= _CERTAINTY:
        return "better"
    return "worse" if np.mean(f1[0] < f1[1]) >= _CERTAINTY else "unclear"


def _summed(outcomes: Outcomes) -> list[int]:
    return [sum(count for (_, kind), count in outcomes.items() if kind == outcome) for outcome in _OUTCOMES]


def _figures(right: int, spurious: int, missed: int) -> dict[str, Any]:
    return {
        "precision": right / max(right + spurious, 1),
        "recall": right / max(right + missed, 1),
        "f1": 2 * right / max(2 * right + spurious + missed, 1),
        "spans": right + missed,
    }
