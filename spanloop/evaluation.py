"""Found spans against the right ones: F1, the kinds of error, calibration, and which model is better."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple

from spanloop.overlaps import apart_from
from spanloop.spans import Choice, Example, Known, Prediction, Span

ENOUGH_SPANS = 30
"""With fewer held-out spans, figures are too noisy to show or to act on."""
_CERTAINTY = 0.95

Outcome = Literal["right", "spurious", "missed"]
Outcomes = Counter[tuple[str, Outcome]]
OUTCOMES: tuple[Outcome, ...] = ("right", "spurious", "missed")
ErrorKind = Literal["missed", "spurious", "boundary", "label", "both"]


class Difference(NamedTuple):
    """One edit that turns what was shown into what is right."""

    kind: ErrorKind
    shown: Span | None
    right: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.right, self.shown) if span]


class Bin(NamedTuple):
    """The answers whose confidence lies from `low` to `high`."""

    low: float
    high: float
    size: int
    confidence: float
    """Their mean."""
    accuracy: float


def countable(known: Known, spans: Iterable[Span]) -> set[Span]:
    """Those whose label the text was read for, away from disputed spans."""
    covered = (span for span in spans if span.label in known.covered)
    return set(apart_from(covered, known.disputed) if known.disputed else covered)


def true_and_found(known: Known, prediction: Prediction) -> tuple[set[Span], set[Span]]:
    return countable(known, known.spans), countable(known, (span.span for span in prediction.suggestions))


def judge(known: Known, prediction: Prediction) -> Outcomes:
    """Count the countable spans by label and outcome."""
    true, found = true_and_found(known, prediction)
    groups = zip(OUTCOMES, (true & found, found - true, true - found), strict=True)
    return Outcomes((span.label, outcome) for outcome, spans in groups for span in spans)


def differences(shown: Iterable[Span], right: Iterable[Span]) -> list[Difference]:
    """In text order. Overlapping spans pair up: by the same place, then the same label, then most overlap."""
    shown, right = set(shown), set(right)
    wrong, lacking = shown - right, right - shown

    def distance(pair: tuple[Span, Span]) -> tuple[Any, ...]:
        first, second = pair
        shared = min(first.end, second.end) - max(first.start, second.start)
        return first[:2] != second[:2], first.label != second.label, -shared, pair

    found = []
    for first, second in sorted(_overlapping_pairs(wrong, lacking), key=distance):
        if first in wrong and second in lacking:
            wrong.remove(first)
            lacking.remove(second)
            kind: ErrorKind = (
                "label" if first[:2] == second[:2] else "boundary" if first.label == second.label else "both"
            )
            found.append(Difference(kind, first, second))
    found += [Difference("spurious", span, None) for span in wrong]
    found += [Difference("missed", None, span) for span in lacking]
    return sorted(found, key=lambda difference: difference.spans)


def confidences(known: Known, prediction: Prediction) -> list[tuple[float, bool]]:
    """Each countable suggestion's confidence, and whether it was right."""
    true, found = true_and_found(known, prediction)
    return [
        (each.confidence, each.span in true)
        for each in prediction.suggestions
        if each.confidence is not None and each.span in found
    ]


def reliability_bins(pairs: Iterable[tuple[float, bool]], count: int = 10) -> list[Bin]:
    """From (confidence, was right). The bins are equally wide, and empty ones are left out."""
    binned = defaultdict(list)
    for confidence, right in pairs:
        binned[min(int(confidence * count), count - 1)].append((confidence, right))
    return [
        Bin(index / count, (index + 1) / count, len(members), *map(fmean, zip(*members, strict=True)))
        for index, members in sorted(binned.items())
    ]


def calibration_error(pairs: Iterable[tuple[float, bool]]) -> float:
    """Expected calibration error: the gap between confidence and accuracy, averaged over ten bins by size."""
    bins = reliability_bins(pairs)
    gaps = sum(each.size * abs(each.confidence - each.accuracy) for each in bins)
    return gaps / max(sum(each.size for each in bins), 1)


def scores(judged: Iterable[Outcomes]) -> dict[str, Any]:
    """Micro-averaged figures from 0 to 1, and the same for each label."""
    total = Outcomes()
    count = 0
    for outcomes in judged:
        total.update(outcomes)
        count += 1
    by_label = {
        label: _figures(*(total[label, outcome] for outcome in OUTCOMES))
        for label in sorted({label for label, _ in total})
    }
    return {**_figures(*summed(total)), "documents": count, "labels": by_label}


def compare(new: Sequence[Outcomes], old: Sequence[Outcomes]) -> Literal["better", "worse", "unclear"]:
    """A paired bootstrap: resample the documents, and see how often each model's F1 is ahead."""
    from spanloop.bootstrap import resampled_f1  # only workers compare, and the web process needs no numpy

    new_f1, old_f1 = resampled_f1([[summed(each) for each in pair] for pair in zip(new, old, strict=True)])
    if (new_f1 > old_f1).mean() >= _CERTAINTY:
        return "better"
    return "worse" if (new_f1 < old_f1).mean() >= _CERTAINTY else "unclear"


def attribute_scores(
    examples: Iterable[Example], choices: Iterable[Mapping[Span, Mapping[str, Choice]]]
) -> dict[str, dict[str, Any]]:
    """For each attribute, how often its value is right on the true spans that have one."""
    judged: dict[str, Outcomes] = defaultdict(Outcomes)
    for example, chosen in zip(examples, choices, strict=True):
        for span, own in chosen.items():
            for name, (value, _) in own.items():
                if (right := example.attributes.get(span, {}).get(name)) == value:
                    judged[name][value, "right"] += 1
                elif right:
                    judged[name].update([(value, "spurious"), (right, "missed")])
    return {
        name: {
            "accuracy": figures["recall"],
            "spans": figures["spans"],
            # What always giving the commonest value would score.
            "baseline": max(row["spans"] for row in figures["labels"].values()) / figures["spans"],
            "values": figures["labels"],
        }
        for name, outcomes in judged.items()
        for figures in [scores([outcomes])]
    }


def _overlapping_pairs(firsts: set[Span], seconds: set[Span]) -> Iterator[tuple[Span, Span]]:
    """One sweep through two sets that share no span, so a long document is not quadratic."""
    open_spans: list[Span] = []
    for span in sorted(firsts | seconds):
        open_spans = [other for other in open_spans if other.end > span.start]
        for other in open_spans:
            if (span in firsts) != (other in firsts):
                yield (span, other) if span in firsts else (other, span)
        open_spans.append(span)


def summed(outcomes: Outcomes) -> list[int]:
    return [sum(count for (_, kind), count in outcomes.items() if kind == outcome) for outcome in OUTCOMES]


def _figures(right: int, spurious: int, missed: int) -> dict[str, Any]:
    return {
        "precision": right / max(right + spurious, 1),
        "recall": right / max(right + missed, 1),
        "f1": 2 * right / max(2 * right + spurious + missed, 1),
        "spans": right + missed,
    }
