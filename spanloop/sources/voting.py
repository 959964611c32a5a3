"""What several sources say about one document, weighed by how each has fared against the reviews."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from math import prod
from typing import NamedTuple

from spanloop.overlaps import ByPlace
from spanloop.spans import Known, Span, Suggestion

# Until reviews say otherwise, a source is taken to be mostly right, and a rule to miss much.
_ASSUMED_PRECISION = 0.75
_ASSUMED_RECALL, _ASSUMED_RULE_RECALL = 0.75, 0.4
_ASSUMED_SPANS = 4

# A wrong suggestion costs a third of what a right one saves, and a wrong alternative only a glance.
WORTH_SUGGESTING = 0.4
_WORTH_OFFERING = 0.15
WORTH_TEACHING = 0.4
_TELLING_RECALL = 0.3
"""Below it, a source's silence says nothing."""
_CLEAR_LEAD = 0.15


class Tally(NamedTuple):
    """One source's spans of one label, against the reviews."""

    right: int = 0
    spurious: int = 0
    missed: int = 0
    added_right: int = 0
    added_spurious: int = 0
    """These two count only the spans that the model had not suggested."""


class Trust(NamedTuple):
    precision: float
    recall: float
    beyond_model: float
    """How often it is right where the model suggests something else, or nothing."""

    @classmethod
    def of(cls, tally: Tally, *, is_rule: bool) -> "Trust":
        precision = _share(tally.right, tally.spurious, _ASSUMED_PRECISION)
        recall = _share(tally.right, tally.missed, _ASSUMED_RULE_RECALL if is_rule else _ASSUMED_RECALL)
        return cls(precision, recall, _share(tally.added_right, tally.added_spurious, 0.8 * precision))


def _share(hits: int, misses: int, assumed: float) -> float:
    return (hits + assumed * _ASSUMED_SPANS) / (hits + misses + _ASSUMED_SPANS)


class Opinion(NamedTuple):
    """What one source made of one document."""

    source_id: int
    spans: Sequence[Suggestion]
    trust: Mapping[str, Trust]
    """For each label that the source knows. About the others it says nothing."""


class _Ballot:
    """The spans that are likely enough to count, best supported first."""

    def __init__(self, opinions: Sequence[Opinion], least: float) -> None:
        self._opinions = opinions
        self.backers: dict[Span, dict[int, Suggestion]] = defaultdict(dict)
        for voter, opinion in enumerate(opinions):
            for span in opinion.spans:
                if span.label in opinion.trust and opinion.trust[span.label].precision >= least:
                    self.backers[span.span][voter] = span
        self.support = {
            span: 1 - prod(1 - trust.precision for trust in self.trusts(span)) for span in self.backers
        }
        self.spans = sorted(self.support, key=lambda span: (-self.support[span], span.start - span.end, span))
        self._by_place = ByPlace(self.spans)

    def trusts(self, span: Span) -> list[Trust]:
        return [self._opinions[voter].trust[span.label] for voter in self.backers[span]]

    def rivals(self, span: Span) -> list[Span]:
        """Spans that one source nests are no rivals."""
        backers = self.backers[span].keys()
        return [
            other for other in self._by_place.overlapping(span) if backers.isdisjoint(self.backers[other])
        ]

    def doubt(self, span: Span) -> float:
        """The strongest voice against it: a rival, or a source that usually finds such spans and did not."""
        silent = (
            opinion.trust[span.label].recall
            for voter, opinion in enumerate(self._opinions)
            if span.label in opinion.trust and voter not in self.backers[span]
        )
        return max([*silent, *(self.support[rival] for rival in self.rivals(span))], default=0)


def proposals(
    opinions: Sequence[Opinion], model_spans: Collection[Span] | None
) -> tuple[list[Suggestion], list[Suggestion]]:
    """The suggestions and alternatives that sources add to the model's. None stands for no model."""
    ballot = _Ballot(opinions, _WORTH_OFFERING)
    shown: dict[Span, Suggestion] = {}
    alternatives = []
    for span in ballot.spans:
        if model_spans is None:
            odds = ballot.support[span]
        elif span in model_spans:
            continue
        else:
            odds = max(trust.beyond_model for trust in ballot.trusts(span))
        backing = list(ballot.backers[span].values())
        named = backing[0]._replace(by=", ".join(each.by or each.source for each in backing))
        if odds >= WORTH_SUGGESTING and not any(rival in shown for rival in ballot.rivals(span)):
            shown[span] = named
        elif odds >= _WORTH_OFFERING:
            alternatives.append(named)
    return [shown[span] for span in sorted(shown)], alternatives


def consensus(opinions: Sequence[Opinion]) -> Known:
    """What a model may learn. Where sources contradict each other about evenly, it is left open."""
    ballot = _Ballot(opinions, WORTH_TEACHING)
    leads = {span: ballot.support[span] - ballot.doubt(span) for span in sorted(ballot.spans)}
    right = [span for span, lead in leads.items() if lead >= _CLEAR_LEAD]
    covered = frozenset(
        label
        for opinion in opinions
        for label, trust in opinion.trust.items()
        if trust.precision >= WORTH_TEACHING and trust.recall >= _TELLING_RECALL
    )
    settled = ByPlace(right)
    disputed = [span for span, lead in leads.items() if lead < _CLEAR_LEAD and not settled.overlapping(span)]
    return Known(spans=tuple(right), covered=covered, disputed=tuple(disputed))


def dissent(opinions: Sequence[Opinion]) -> float:
    """From 0 to 1: how much of what the sources marked is contested by another of them."""
    ballot = _Ballot(opinions, WORTH_TEACHING)
    contested = sum(min(ballot.support[span], ballot.doubt(span)) for span in ballot.spans)
    return contested / (len(ballot.spans) + 1)
