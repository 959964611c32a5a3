"""Where the reviews of one document differ, and the ruling that a choice at each place makes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from spanloop.attributes import Attributes, values_in
from spanloop.reviews import Detail, Review, denies, final_labels, latest_verdicts, standing_verdicts
from spanloop.spans import Span

Spans = Mapping[Span, Detail]


@dataclass(frozen=True)
class Answer:
    authors: list[int | None]
    """Empty for leaving the place unmarked, if nobody did."""
    spans: Spans


@dataclass(frozen=True)
class Difference:
    """A stretch of text in which contested spans overlap one another."""

    start: int
    end: int
    answers: list[Answer]


@dataclass(frozen=True)
class Dispute:
    agreed: Spans
    differences: list[Difference]
    covered: frozenset[str]
    """The labels that someone finished reading it for. A ruling made from here can vouch for no others."""
    rejected: frozenset[Span]

    def outcome(self, choices: Sequence[int]) -> tuple[Spans, frozenset[Span]]:
        """The accepted and the rejected spans, given the index of an answer for each difference."""
        spans, rejected = dict(self.agreed), set(self.rejected)
        for difference, choice in zip(self.differences, choices, strict=True):
            spans.update(difference.answers[choice].spans)
            rejected.update(span for answer in difference.answers for span in answer.spans)
        return spans, frozenset(rejected - spans.keys())


def dispute_in(reviews: Sequence[Review], attributes: Attributes) -> Dispute:
    finished = standing_verdicts(reviews)
    verdicts = [*finished, *_flags_as_verdicts(reviews)]
    together = final_labels(
        [replace(verdict, author=number, ruling=False) for number, verdict in enumerate(verdicts)], attributes
    )
    contested = {*together.known.disputed, *together.contested}
    return Dispute(
        {span: together.details[span] for span in together.known.spans if span not in contested},
        [_difference(spans, verdicts, attributes) for spans in _clusters(contested)],
        frozenset[str]().union(*(verdict.covered or () for verdict in finished)),
        frozenset(together.known.rejected),
    )


def _flags_as_verdicts(reviews: Sequence[Review]) -> Iterator[Review]:
    """What someone had marked when they flagged it is an answer too, for the labels that they used."""
    ruled = max((at for at, each in enumerate(reviews) if each.ruling and each.status == "done"), default=0)
    for review in latest_verdicts(reviews[ruled:]).values():
        if review.status == "flagged" and review.spans:
            yield replace(review, status="done", covered=frozenset(span.label for span in review.spans))


def _clusters(spans: Iterable[Span]) -> list[list[Span]]:
    clusters: list[list[Span]] = []
    end = 0
    for span in sorted(spans):
        if span.start >= end:
            clusters.append([])
        clusters[-1].append(span)
        end = max(end, span.end)
    return clusters


def _difference(spans: list[Span], verdicts: Sequence[Review], attributes: Attributes) -> Difference:
    answers: dict[tuple[object, ...], Answer] = {}
    for verdict in verdicts:
        own = {span: verdict.spans[span] for span in spans if span in verdict.spans}
        if own or any(denies(verdict, span) for span in spans):
            key = tuple(
                (span, *values_in(detail.attributes, attributes).items()) for span, detail in own.items()
            )
            authors = answers.setdefault(key, Answer([], own)).authors
            authors += [] if verdict.author in authors else [verdict.author]
    answers.setdefault((), Answer([], {}))
    return Difference(spans[0].start, max(span.end for span in spans), list(answers.values()))
