"""How much people have to correct, and how that changes as the model learns."""

from math import isqrt
from statistics import fmean, median, stdev

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop.evaluation import differences
from spanloop.spans import Span
from spanloop.store import progress
from spanloop.store.progress import Work

LATEST_REVIEWS = 3000
_MOST_STRETCHES, _SHORTEST_STRETCH = 20, 10
_BY_HAND = ("drawn", "edited", "alternative")


class Effort(BaseModel):
    """A stretch of reviews that people made one after another."""

    reviews: int = Field(description=f"How many had been made by its end, among the last {LATEST_REVIEWS:,}.")
    edits: float = Field(description="The mean for a document.")
    low: float
    high: float
    seconds: float | None = Field(description="The median for a document.")


def over_time(connection: Connection, project_id: int) -> list[Effort]:
    work = progress.latest_work(connection, project_id, LATEST_REVIEWS)
    count = min(isqrt(len(work)) // 2, len(work) // _SHORTEST_STRETCH, _MOST_STRETCHES)
    ends = [round(len(work) * (index + 1) / count) for index in range(count)]
    return [_effort(work[start:end], end) for start, end in zip([0, *ends], ends, strict=False)]


def edits(review: Work) -> int:
    """Each span drawn, removed, or changed. A change leaves both a rejected span and one made by hand."""
    by_hand = [Span(*span[:3]) for span in review.spans if span[3] in _BY_HAND]
    return len(differences((Span(*span) for span in review.rejected or ()), by_hand))


def _effort(stretch: list[Work], end: int) -> Effort:
    counts = [edits(review) for review in stretch]
    mean, reach = fmean(counts), 1.96 * stdev(counts) / len(counts) ** 0.5
    seconds = [review.seconds for review in stretch if review.seconds is not None]
    return Effort(
        reviews=end,
        edits=mean,
        low=max(mean - reach, 0),
        high=mean + reach,
        seconds=median(seconds) if seconds else None,
    )
