"""Reviews, and the one function that turns a document's reviews into its final labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from spanloop.spans import Known, Span

Status = Literal["done", "skipped", "flagged"]
Origin = Literal["drawn", "model", "memory", "import", "alternative", "edited"]
State = Literal["unlabelled", "partial", "done", "disputed", "flagged"]

OPEN_STATES: tuple[State, ...] = ("unlabelled", "partial")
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

    def complete_for(self, labels: frozenset[str]) -> bool:
        """Whether `known.spans` holds every span that has one of these labels."""
        return (
            self.state in ("done", "disputed")
            and labels <= self.known.covered
            and not any(span.label in labels for span in self.known.disputed)
        )


def latest_verdicts(reviews: Sequence[Review]) -> dict[int | None, Review]:
    """Each author's last word, from reviews given oldest first. A skip is no verdict."""
    return {review.author: review for review in reviews if review.status != "skipped"}


def final_labels(reviews: Sequence[Review]) -> FinalLabels:
    """A reviewer's ruling if there is one, else what everyone agrees on, with the rest unknown."""
    rulings = [index for index, review in enumerate(reviews) if review.ruling and review.status == "done"]
    # A ruling answers the flags that came before it, but not a later one.
    latest = latest_verdicts(reviews[rulings[-1] :] if rulings else reviews)
    if not latest:
        return FinalLabels("unlabelled")
    if any(review.status == "flagged" for review in latest.values()):
        return FinalLabels("flagged")
    return _agreement([latest[reviews[rulings[-1]].author]] if rulings else list(latest.values()))


def _agreement(verdicts: Sequence[Review]) -> FinalLabels:
    details: dict[Span, Detail] = {}
    rejected: set[Span] = set()
    for review in verdicts:
        details.update(review.spans)
        rejected.update(review.rejected)
    disputed = {
        span for review in verdicts for span in details.keys() - review.spans if _denies(review, span)
    }
    coverages = [review.covered for review in verdicts if review.covered is not None]
    known = Known(
        spans=tuple(sorted(details.keys() - disputed)),
        covered=coverages[0].union(*coverages[1:]) if coverages else frozenset(),
        rejected=tuple(sorted(rejected - details.keys())),
        disputed=tuple(sorted(disputed)),
    )
    return FinalLabels("partial" if not coverages else "disputed" if disputed else "done", known, details)


def _denies(review: Review, span: Span) -> bool:
    return span.label in (review.covered or ()) or span in review.rejected
