"""Reviews, and the one function that turns a document's reviews into its final labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from spanloop.attributes import Attributes, agreed_keys
from spanloop.spans import Known, Span

Status = Literal["done", "skipped", "flagged"]
Origin = Literal["drawn", "model", "memory", "import", "alternative", "edited", "teacher", "rule", "review"]
State = Literal["unlabelled", "partial", "waiting", "done", "disputed", "flagged"]

OPEN_STATES: tuple[State, ...] = ("unlabelled", "partial", "waiting")
"""Documents in these states are still in the queue."""


class Detail(NamedTuple):
    """How an accepted span came to be, and any further keys that it was imported with."""

    origin: Origin
    attributes: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Review:
    author: int | None
    """None for a review that came in a file."""
    spans: Mapping[Span, Detail]
    covered: frozenset[str] | None
    """The labels for which the whole text was read. None if it was not read through."""
    status: Status = "done"
    rejected: tuple[Span, ...] = ()
    ruling: bool = False
    """Made by a reviewer who saw the other reviews, so it overrules them."""
    comment: str = ""


@dataclass(frozen=True, slots=True)
class FinalLabels:
    state: State
    known: Known = field(default_factory=Known)
    details: Mapping[Span, Detail] = field(default_factory=dict)
    contested: tuple[Span, ...] = ()
    """Agreed spans to which people gave different values."""

    def with_attributes(self, spans: Iterable[Span]) -> dict[Span, Mapping[str, Any] | None]:
        """A rejected span has none."""
        return {span: self.details[span].attributes if span in self.details else None for span in spans}

    def complete_for(self, labels: frozenset[str]) -> bool:
        """Whether `known.spans` holds every span that has one of these labels."""
        return (
            self.state in ("done", "disputed")
            and labels <= self.known.covered
            and not any(span.label in labels for span in (*self.known.disputed, *self.contested))
        )


_UNLABELLED = FinalLabels("unlabelled", details=MappingProxyType({}))


def latest_verdicts(reviews: Sequence[Review]) -> dict[int | None, Review]:
    """Each author's last word, from reviews given oldest first. A skip is no verdict."""
    finished: dict[int | None, Review] = {}
    latest = {}
    for review in reviews:
        if review.status == "done":
            earlier = finished.get(review.author)
            latest[review.author] = finished[review.author] = _revised(earlier, review) if earlier else review
        elif review.status == "flagged":
            latest[review.author] = review
    return latest


def _revised(earlier: Review, later: Review) -> Review:
    """A later review replaces an earlier one only as far as it looked."""
    kept = {span: detail for span, detail in earlier.spans.items() if not denies(later, span)}
    spans = {**kept, **later.spans}
    rejected = {*later.rejected, *(span for span in earlier.rejected if not denies(later, span))}
    covered = earlier.covered if later.covered is None else later.covered | (earlier.covered or frozenset())
    return replace(later, spans=spans, covered=covered, rejected=tuple(sorted(rejected - spans.keys())))


def is_reading(review: Review) -> bool:
    """Whether its author went through the text, rather than skip it or confirm a span or two."""
    return review.status == "flagged" or (review.status == "done" and review.covered is not None)


def readers(reviews: Iterable[Review]) -> set[int | None]:
    return {review.author for review in reviews if is_reading(review)}


def final_labels(
    reviews: Sequence[Review], attributes: Attributes = MappingProxyType({}), people: int = 1
) -> FinalLabels:
    """A reviewer's ruling if there is one, else what everyone agrees on, with the rest unknown.

    Of a document that goes to several people, nothing is known from its first reading until its last.
    """
    if not reviews:
        return _UNLABELLED
    rulings = [index for index, review in enumerate(reviews) if review.ruling and review.status == "done"]
    # A ruling answers the flags that came before it, but not a later one.
    latest = latest_verdicts(reviews[rulings[-1] :] if rulings else reviews)
    if not latest:
        return _UNLABELLED
    if people > 1 and 0 < len(readers(reviews)) < people and not readers(reviews[index] for index in rulings):
        return FinalLabels("waiting")
    if any(review.status == "flagged" for review in latest.values()):
        return FinalLabels("flagged")
    if not rulings:
        return _agreement(list(latest.values()), attributes)
    return _agreement(standing_verdicts(reviews), attributes)


def standing_verdicts(reviews: Sequence[Review]) -> list[Review]:
    """Everyone's finished work with the rulings laid over it, each as far as it looked."""
    finished = [review for review in reviews if review.status == "done"]
    ordinary: list[Review] = []
    rulings: list[Review] = []
    for review in finished:
        # Its author may revise a ruling. Files with no author are not one person, so they may not.
        revises = rulings and review.author is not None and review.author == rulings[-1].author
        (rulings if review.ruling or revises else ordinary).append(review)
    verdicts = latest_verdicts(ordinary).values() or rulings[:1]
    return [replace(reduce(_revised, rulings, verdict), author=verdict.author) for verdict in verdicts]


def _agreement(verdicts: Sequence[Review], attributes: Attributes) -> FinalLabels:
    details: dict[Span, Detail] = {}
    rejected: set[Span] = set()
    for review in verdicts:
        details.update(review.spans)
        rejected.update(review.rejected)
    disputed = {span for review in verdicts for span in details.keys() - review.spans if denies(review, span)}
    contested = []
    for span in details.keys() - disputed if attributes and len(verdicts) > 1 else ():
        given = [review.spans[span].attributes for review in verdicts if span in review.spans]
        keys, values_differ = agreed_keys(given, attributes)
        details[span] = details[span]._replace(attributes=keys)
        if values_differ:
            contested.append(span)
    coverages = [review.covered for review in verdicts if review.covered is not None]
    known = Known(
        spans=tuple(sorted(details.keys() - disputed)),
        covered=coverages[0].union(*coverages[1:]) if coverages else frozenset(),
        rejected=tuple(sorted(rejected - details.keys())),
        disputed=tuple(sorted(disputed)),
    )
    state: State = "partial" if not coverages else "disputed" if disputed or contested else "done"
    return FinalLabels(state, known, details, tuple(sorted(contested)))


def denies(review: Review, span: Span) -> bool:
    return span.label in (review.covered or ()) or span in review.rejected
