"""What speaks for each candidate, as features for the calibration to weigh."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from spanloop.fields.answers import Answer
from spanloop.fields.choosing import Features, Question, Weights, chances
from spanloop.fields.finding import Finder
from spanloop.fields.opinion import Opinion
from spanloop.fields.values import Field, Mention, Value, normalise
from spanloop.fields.voting import DECIMALS, Tally, rank

LEAST_PROBABILITY = 0.001
"""Spans above this take part in the vote: pass it to `predict` as `every_above`."""

_MOST_VOTED = {False: 10, True: 1_000}
_MOST_SECONDED = {False: 3, True: 1_000}
_WORTH_SECONDING = 0.02
_MOST_RIVALS, _MOST_PLACES = 30, 5


@dataclass(frozen=True)
class Evidence:
    field: Field
    text: str
    candidates: Mapping[Mention, Features]
    absent: Features

    def weigh(self, weights: Weights) -> Answer:
        if not self.field.many:
            *each, absent = chances(weights, [*self.candidates.values(), self.absent])
            return rank(self.field, self.text, zip(self.candidates, each, strict=True), absent)
        answer = self.weigh_each(weights)
        confidence = round(chances(weights, [as_a_list(answer)])[0], DECIMALS)
        candidates = (
            each if each.value else each._replace(confidence=confidence) for each in answer.candidates
        )
        return replace(answer, candidates=tuple(candidates), confidence=confidence)

    def weigh_each(self, weights: Weights) -> Answer:
        """Many values, as if each were right or wrong by itself and no other could be missing."""
        each = {mention: chances(weights, [option])[0] for mention, option in self.candidates.items()}
        return rank(self.field, self.text, each.items(), math.prod(1 - chance for chance in each.values()))

    def questions(self, truth: tuple[Value, ...]) -> list[Question]:
        keys = {value.key for value in truth}
        right = [mention.value.key in keys for mention in self.candidates]
        options = list(self.candidates.values())
        if self.field.many:
            return [Question([option], [is_right]) for option, is_right in zip(options, right, strict=True)]
        return [Question([*options, self.absent], [*right, not truth])]


def as_a_list(answer: Answer) -> Features:
    """What speaks for a list of many values being right and whole."""
    if answer.first[0].value is None:
        return {"empty list": 1, "list odds": _log(answer.confidence)}
    return {"list": 1, "list odds": _log(answer.confidence) - _log(1 - answer.confidence)}


def prior_weights(field: Field, truths: Sequence[tuple[Value, ...]]) -> Weights:
    """The plain vote. Where a field is hardly ever absent, finding nothing more likely means a miss."""
    absent = sum(not truth for truth in truths)
    odds = min(0, math.log((absent + 0.5) / (len(truths) - absent + 0.5)))
    if field.many:
        return {"votes": 0.2, "best vote": 0.6, "empty list": 2 + odds, "list odds": 0.6}
    return {"value": 2, "votes": 1, "absent": 2 + odds, "no votes": 1}


def gather_evidence(
    field: Field, finder: Finder, votes: dict[str, Tally], opinion: Opinion | None
) -> Evidence:
    voted = dict(islice(votes.items(), _MOST_VOTED[field.many]))
    candidates = {own.mention: _describe(field, finder, own, voted) for own in voted.values()}
    absent = {"absent": 1, "no votes": _log(1 - max((own.total for own in voted.values()), default=0))}
    if opinion is None:
        return Evidence(field, finder.text, candidates, absent)

    cued, ruled = opinion.cued(finder), opinion.ruled(finder)
    keys = set(voted)
    for tallies in (cued, ruled):
        for key, own in islice(tallies.items(), _MOST_SECONDED[field.many]):
            if own.total >= _WORTH_SECONDING and key not in keys:
                keys.add(key)
                candidates[own.mention] = _describe(field, finder, votes.get(key, Tally(own.mention)), voted)
    for mention, features in candidates.items():
        key = mention.value.key
        features["cues"] = _log(cued[key].total if key in cued else 0) - _log(0)
        features |= {"known": key in opinion.known, "rules": key in ruled}
    for own in voted.values():
        known = opinion.respelt(own.mention.value) if own.total >= _WORTH_SECONDING else None
        if known and known.key not in keys and not finder.find(field, known):
            keys.add(known.key)
            candidates[own.mention._replace(value=known)] = candidates[own.mention] | {"respelt": 1}
            candidates[own.mention]["nearly known"] = 1
    absent["no cues"] = _log(1 - sum(own.total for own in cued.values()))
    return Evidence(field, finder.text, candidates, absent)


def _describe(field: Field, finder: Finder, own: Tally, voted: dict[str, Tally]) -> dict[str, float]:
    features = {"value": 1, "votes": _log(own.total), "best vote": _log(own.best) - _log(1 - own.best)}
    if field.type != "text":
        return features | {"other type": not normalise(field, own.mention.value.shown)}
    key = own.mention.value.key
    rivals = {other: tally.total for other, tally in islice(voted.items(), _MOST_RIVALS) if other != key}
    places = finder.find(field, own.mention.value) or [own.mention]
    features |= {
        "within another": min(1, sum(total for other, total in rivals.items() if key in other)),
        "holds another": min(1, sum(total for other, total in rivals.items() if other in key)),
        "behind others": math.log1p(sum(min(1, total) for total in rivals.values() if total > own.total)),
        "mentions": math.log(len(places)),
        f"first at {int(math.log(places[0].start + 1, 3))}": 1,
    }
    return features | _edges(finder.text, own.mention, places[:_MOST_PLACES])


def _edges(text: str, best: Mention, places: list[Mention]) -> dict[str, float]:
    """Most wrong answers to a text field are the right one with a word too many or too few."""
    words = [word.casefold() for word in best.value.shown.split()]
    features = {
        f"opens with {words[0]}": 1.0,
        f"ends with {words[-1]}": 1.0,
        f"words {min(len(words), 7)}": 1.0,
    }
    for start, end, _ in places:
        before, after = text[max(0, start - 30) : start], text[end : end + 30]
        features |= {f"follows {word}": 1.0 for word in before.casefold().split()[-1:]}
        features |= {f"precedes {word}": 1.0 for word in after.casefold().split()[:2]}
    before, after = text[max(0, best.start - 3) : best.start], text[best.end : best.end + 3]
    return features | {
        "starts a line": best.start == 0 or "\n" in before[len(before.rstrip()) :],
        "ends a line": best.end == len(text) or "\n" in after,
        "cuts a word": bool(before[-1:].strip()) or after[:1].isalnum() or after[:1] in ("-", "'", "’"),
    }


def _log(chance: float) -> float:
    """Nothing is known of chances below the least that is counted."""
    return math.log(max(chance, 0) + LEAST_PROBABILITY)
