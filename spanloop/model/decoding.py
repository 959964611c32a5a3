"""Reading predictions off the lattice, and choosing what of them is worth a person's glance."""

from collections.abc import Sequence
from dataclasses import replace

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

    def by_text(spans: WordSpans) -> list[list[Suggestion]]:
        found: list[list[Suggestion]] = [[] for _ in offsets]
        columns = (column.tolist() for column in (*spans, lattice.probabilities(spans).clamp(max=1)))
        for row, first, last, label, probability in zip(*columns, strict=True):
            start, end = offsets[row].item(first, 0), offsets[row].item(last, 1)
            found[row].append(Suggestion(start, end, labels[label], probability))
        return found

    return [
        Prediction(tuple(best), _runners_up(likely, best), round(entropy, DECIMALS), len(words))
        for best, likely, entropy, words in zip(
            by_text(lattice.best_spans()),
            by_text(lattice.likely_spans(above)),
            lattice.entropy().tolist(),
            offsets,
            strict=True,
        )
    ]


def _runners_up(likely: list[Suggestion], best: list[Suggestion]) -> tuple[Suggestion, ...]:
    suggested = {suggestion.span for suggestion in best}
    others = (candidate for candidate in likely if candidate.span not in suggested)
    return tuple(sorted(others, key=lambda candidate: (-(candidate.confidence or 0), candidate.span)))


def least_shown_probability(calibration: Calibration) -> float:
    return max(LEAST_PROBABILITY, calibration.probability_for(LEAST_ALTERNATIVE_CONFIDENCE))


def as_shown(prediction: Prediction, calibration: Calibration) -> Prediction:
    """What `decode` gave, with calibrated confidences and only the few alternatives that repay reading."""

    def calibrated(span: Suggestion) -> Suggestion:
        return span._replace(confidence=round(calibration.confidence(span.confidence or 0), DECIMALS))

    least = least_shown_probability(calibration)
    few = prediction.alternatives[: FEWEST_ALTERNATIVES + prediction.words // WORDS_PER_FURTHER_ALTERNATIVE]
    return replace(
        prediction,
        suggestions=tuple(map(calibrated, prediction.suggestions)),
        alternatives=tuple(calibrated(span) for span in few if (span.confidence or 0) > least),
    )
