"""Ways to rank documents. Each gives a document a priority, and the highest is handed out first."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from statistics import fmean
from typing import NamedTuple

from spanloop.ranking.reasons import Reason
from spanloop.ranking.spreading import Spreader
from spanloop.settings import Ranking
from spanloop.simulation import costs
from spanloop.spans import Prediction

_UNSURE_BELOW = 0.8
_MOST_RARITY = 2.0
_NOTABLE_RARITY = 1.3
_NOTABLE_NOVELTY = 0.7


class Candidate(NamedTuple):
    text: str
    prediction: Prediction
    disagreement: float = 0
    """Among teachers, rules and imports, from 0 to 1."""


class Place(NamedTuple):
    priority: float
    reason: Reason


@dataclass(frozen=True)
class Context:
    """What a strategy knows beyond the documents. It lasts while one model ranks them, batch by batch."""

    label_ids: Mapping[str, int]
    learnt_spans: Mapping[str, int]
    """How many of each label the model was trained on."""
    chance: random.Random
    spreader: Spreader = field(default_factory=Spreader)


Strategy = Callable[[Sequence[Candidate], Context], list[Place]]


def by_chance(candidates: Sequence[Candidate], context: Context) -> list[Place]:
    return [Place(context.chance.random(), {}) for _ in candidates]


def by_least_confidence(candidates: Sequence[Candidate], _: Context) -> list[Place]:
    """The chance that some suggestion is wrong, or some alternative right."""
    return [
        Place(1 - prod(_chances_of_no_edit(each.prediction)), {"unsure": _count_unsure(each.prediction)})
        for each in candidates
    ]


def by_entropy(candidates: Sequence[Candidate], _: Context) -> list[Place]:
    return [Place(each.prediction.entropy, {"unsure": _count_unsure(each.prediction)}) for each in candidates]


def by_worth(candidates: Sequence[Candidate], context: Context) -> list[Place]:
    """Uncertainty for each second of work. Rare labels and disagreement raise it, and repeats lower it."""
    usual = fmean(context.learnt_spans.values() or [0])
    rarity = {
        label: min(_MOST_RARITY, ((usual + 1) / (count + 1)) ** 0.5)
        for label, count in context.learnt_spans.items()
    }
    places = [_worth(candidate, rarity, context.label_ids) for candidate in candidates]
    for position in sorted(range(len(places)), key=lambda position: -places[position].priority):
        worth, reason = places[position]
        novelty = context.spreader.novelty(candidates[position].text, worth)
        if novelty < _NOTABLE_NOVELTY:
            reason["repeats"] = True
        places[position] = Place(worth * novelty, reason)
    return places


STRATEGIES: dict[Ranking, Strategy] = {
    "default": by_worth,
    "random": by_chance,
    "least-confidence": by_least_confidence,
    "entropy": by_entropy,
}


def _worth(candidate: Candidate, rarity: Mapping[str, float], label_ids: Mapping[str, int]) -> Place:
    prediction = candidate.prediction
    doubts = [1 - chance for chance in _chances_of_no_edit(prediction)]
    seconds = costs.expected_seconds(prediction.words, len(doubts), edits=sum(doubts))
    reason = Reason(unsure=_count_unsure(prediction), seconds=round(seconds))
    worth = prediction.entropy / seconds
    if labels := [span.label for span in prediction.suggestions + prediction.alternatives]:
        raised = fmean(rarity.get(label, 1) for label in labels)
        worth *= raised
        if raised > _NOTABLE_RARITY:
            reason["rare_label"] = label_ids[max(labels, key=lambda label: rarity.get(label, 1))]
    if candidate.disagreement:
        worth *= 1 + candidate.disagreement
        reason["sources_disagree"] = True
    return Place(worth, reason)


def _chances_of_no_edit(prediction: Prediction) -> list[float]:
    return [span.confidence or 0 for span in prediction.suggestions] + [
        1 - (span.confidence or 0) for span in prediction.alternatives
    ]


def _count_unsure(prediction: Prediction) -> int:
    return sum(chance < _UNSURE_BELOW for chance in _chances_of_no_edit(prediction))
