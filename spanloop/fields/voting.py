"""The vote: span probabilities summed for each normalised value."""

from collections.abc import Iterable
from dataclasses import dataclass

from spanloop.fields.answers import Answer, Candidate
from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, Mention
from spanloop.spans import Suggestion

_MOST_CANDIDATES = 6
DECIMALS = 4


@dataclass(slots=True)
class Tally:
    """The votes for one value."""

    mention: Mention
    """Its likeliest place."""
    best: float = 0
    total: float = 0


def tally(votes: Iterable[tuple[Mention, float]]) -> dict[str, Tally]:
    """By the value's key, with the most votes first."""
    tallies: dict[str, Tally] = {}
    for mention, vote in votes:
        own = tallies.setdefault(mention.value.key, Tally(mention))
        own.total += vote
        if vote > own.best:
            own.mention, own.best = mention, vote
    return dict(sorted(tallies.items(), key=lambda item: -item[1].total))


def vote(field: Field, finder: Finder, suggestions: Iterable[Suggestion]) -> dict[str, Tally]:
    return tally(
        (mention, 1 if each.confidence is None else each.confidence)
        for each in suggestions
        if each.label == field.name and (mention := finder.value_at(field, each.start, each.end))
    )


def rank(field: Field, text: str, chances: Iterable[tuple[Mention, float]], absent: float) -> Answer:
    """From the chance of each value, and that the field is not present."""
    candidates = [
        Candidate(value.shown, text[start:end], round(chance, DECIMALS), start, end)
        for (start, end, value), chance in sorted(chances, key=lambda pair: -pair[1])
    ]
    not_present = Candidate(None, None, round(absent, DECIMALS))
    if not field.many:
        best = sorted([*candidates, not_present], key=lambda each: -each.confidence)[:_MOST_CANDIDATES]
        return Answer(tuple(best), 1, best[0].confidence)
    likely = sum(each.confidence >= 0.5 for each in candidates)
    candidates = candidates[: likely + _MOST_CANDIDATES]
    whole = 1.0
    for each in candidates:
        whole *= max(each.confidence, 1 - each.confidence)
    ordered = candidates if likely else [not_present, *candidates]
    return Answer(tuple(ordered), likely or 1, round(whole, DECIMALS), many=True)


def unweighed(field: Field, text: str, suggestions: Iterable[Suggestion]) -> Answer:
    """The plain vote. Its confidences are shares of the votes, not calibrated, so it is never sure."""
    tallies = vote(field, Finder(text), suggestions).values()
    everything = max(1, sum(each.total for each in tallies))
    shares = [
        (each.mention, min(each.total, 1) if field.many else each.total / everything) for each in tallies
    ]
    return rank(field, text, shares, max(0, 1 - sum(share for _, share in shares)))
