"""Which labels look wrong, given a model that never saw them and how the same words are labelled elsewhere.

A model is often surprised by labels that are merely unusual. A slip stands out by more: the model is sure of
something else, and the project's other reviews do it that other way too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import exp, log
from typing import Literal, NamedTuple

from spanloop.curating.usage import Usage
from spanloop.memory import phrase_key
from spanloop.overlaps import ByPlace
from spanloop.spans import Example, Span

Kind = Literal["missed", "label", "boundary", "spurious", "other"]
Probabilities = Mapping[Span, float]

LEAST_PROBABILITY = 0.001
_LEAST_PROPOSED = 0.2


class Evidence(NamedTuple):
    model_for: float
    """The model's probability for what is proposed."""
    model_against: float
    """And for what is marked."""
    elsewhere_for: int
    """In how many other places the phrase is labelled as proposed."""
    elsewhere_against: int
    """And in how many as it is here."""

    @property
    def model_disagrees(self) -> bool:
        return self.model_for >= _LEAST_PROPOSED and self.model_for > self.model_against

    @property
    def is_inconsistent(self) -> bool:
        return self.elsewhere_for > self.elsewhere_against


class Suspect(NamedTuple):
    score: float
    """From 0 to 1. It orders suspects, and is not a probability."""
    marked: tuple[Span, ...]
    proposed: tuple[Span, ...]
    """Each of the two may be empty."""
    evidence: Evidence


# A bias, and the weights of the logarithms of: the model's probability for the new place under any label,
# and the last three of `Evidence`. The first three kinds are rounded from a logistic fit to planted errors.
# The others start low: a model misses rare entities, and a person is seldom wrong twice in one span.
_WEIGHTS: dict[Kind, tuple[float, float, float, float, float]] = {
    "missed": (-4.0, 0.5, -0.85, 0.3, -0.7),
    "label": (-5.8, 1.5, -1.1, 0.5, -1.5),
    "boundary": (-5.3, 1.3, -0.9, 0.0, 0.0),
    "spurious": (-8.0, 1.5, -0.55, 0.3, -1.0),
    "other": (-8.0, 1.0, -0.9, 0.1, -1.0),
}
_FLOORS = (0.01, LEAST_PROBABILITY, 0.5, 0.5)
_EDGE_WEIGHT = 0.35
_FAR_EDGE = -2.0  # a slip moves one edge by one word


def kind_of(marked: Sequence[Span], proposed: Sequence[Span]) -> Kind:
    if not marked or not proposed:
        return "spurious" if marked else "missed"
    if len(marked) > 1:
        return "other"
    old, new = marked[0], proposed[0]
    return "label" if old[:2] == new[:2] else "boundary" if old.label == new.label else "other"


def suspects(examples: Sequence[Example], predicted: Sequence[Probabilities]) -> Iterator[list[Suspect]]:
    """For each example, likeliest first. No two of an example's touch the same words."""
    proposed_phrases = (
        phrase_key(example.text[span.start : span.end])
        for example, probabilities in zip(examples, predicted, strict=True)
        for span, probability in probabilities.items()
        if probability >= _LEAST_PROPOSED
    )
    usage = Usage(examples, proposed_phrases)
    for example, probabilities in zip(examples, predicted, strict=True):
        taken, kept = ByPlace[Span](), []
        for suspect in sorted(_Examination(example, probabilities, usage).suspects(), reverse=True):
            spans = [*suspect.marked, *suspect.proposed]
            if not any(map(taken.overlapping, spans)):
                kept.append(suspect)
                for span in spans:
                    taken.add(span)
        yield kept


class _Examination:
    def __init__(self, example: Example, probabilities: Probabilities, usage: Usage) -> None:
        self._text, self._known, self._probabilities, self._usage = (
            example.text,
            example.known,
            probabilities,
            usage,
        )
        self._marked = ByPlace(example.known.spans)
        # The model finds no span that nests in another, so it has nothing to say where spans overlap.
        nested = [span for span in example.known.spans if len(self._marked.overlapping(span)) > 1]
        self._beyond_judging = ByPlace([*example.known.disputed, *nested])
        self._places: dict[tuple[int, int], float] = defaultdict(float)
        steps = [0.0] * (len(example.text) + 1)
        for (start, end, _), probability in probabilities.items():
            self._places[start, end] += probability
            steps[start] += probability
            steps[end] -= probability
        self._inside = list(accumulate(steps))  # the chance that each character lies in some span

    def suspects(self) -> Iterator[Suspect]:
        for marked, proposed in self._candidates():
            if not any(map(self._beyond_judging.overlapping, [*marked, *proposed])):
                evidence = self._evidence(marked, proposed)
                if evidence.model_disagrees or evidence.is_inconsistent:
                    yield Suspect(self._score(marked, proposed, evidence), marked, proposed, evidence)

    def _candidates(self) -> Iterator[tuple[tuple[Span, ...], tuple[Span, ...]]]:
        proposals = {
            span for span, probability in self._probabilities.items() if probability >= _LEAST_PROPOSED
        }
        for place, phrase in self._usage.occurrences(self._text):
            # A phrase inside a longer span is no inconsistency: `York` is a place, and so is `New York`.
            if all(
                place.start <= span.start and span.end <= place.end
                for span in self._marked.overlapping(place)
            ):
                proposals.update(
                    place._replace(label=label) for label in self._usage.labelled.get(phrase, ())
                )
        for span in proposals.difference(self._known.spans):
            marked = tuple(self._marked.overlapping(span))
            if marked or span.label in self._known.covered:
                yield marked, (span,)
        yield from (((span,), ()) for span in self._known.spans)

    def _phrase(self, span: Span) -> str:
        return phrase_key(self._text[span.start : span.end])

    def _evidence(self, marked: Sequence[Span], proposed: Sequence[Span]) -> Evidence:
        place = (proposed or marked)[0]

        def support(spans: Sequence[Span]) -> tuple[float, int]:
            if not spans:
                outside = 1 - max(self._inside[place.start : place.end])
                return max(outside, 0), self._usage.count_plain(self._phrase(place), place.label)
            return (
                min(self._probabilities.get(span, 0) for span in spans),
                min(self._usage.count(self._phrase(span), span.label) for span in spans),
            )

        (model_for, count_for), (model_against, count_against) = support(proposed), support(marked)
        return Evidence(round(model_for, 4), round(model_against, 4), count_for, max(count_against - 1, 0))

    def _score(self, marked: Sequence[Span], proposed: Sequence[Span], evidence: Evidence) -> float:
        kind = kind_of(marked, proposed)
        bias, *weights = _WEIGHTS[kind]
        values = (self._places[proposed[0][:2]] if proposed else evidence.model_for, *evidence[1:])
        odds = bias + sum(
            weight * log(value + floor) for weight, value, floor in zip(weights, values, _FLOORS, strict=True)
        )
        if kind == "boundary":
            odds += self._edge_odds(marked[0], proposed[0])
        return round(1 / (1 + exp(-odds)), 6)

    def _edge_odds(self, old: Span, new: Span) -> float:
        """Spans seldom begin with `the` or end with `is`, unless a project's do."""
        edge = 0 if old.start != new.start else -1
        old_phrase, new_phrase = self._phrase(old), self._phrase(new)
        rates = self._usage.edge_rate(new_phrase, edge, is_marked=False) / self._usage.edge_rate(
            old_phrase, edge, is_marked=True
        )
        both_edges = old.start != new.start and old.end != new.end
        is_far = both_edges or abs(old_phrase.count(" ") - new_phrase.count(" ")) > 1
        return _EDGE_WEIGHT * log(rates) + _FAR_EDGE * is_far
