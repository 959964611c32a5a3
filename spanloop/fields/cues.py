"""A small model of the words around a field's value.

It chooses among every date, number or duration in a text or, for a text field, among the values known from
other documents and the lines of a letterhead. It tells training which mentions of a value are the telling
ones, and gives a second opinion.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import regex

from spanloop.fields.choosing import Features, Question, Weights, chances, fit
from spanloop.fields.finding import Finder
from spanloop.fields.lines import LineRuns, usual_runs
from spanloop.fields.values import Field, Mention, Value, normalise
from spanloop.text import word_offsets

_LISTED_VALUES = 500
# What is learnt from is bounded, and so is one document's share of it, however long the documents are.
_MOST_DOCUMENTS, _MOST_CHARACTERS, _MOST_MENTIONS = 1_000, 5_000_000, 30_000
_MENTIONS_AT_EITHER_END = 500
_STIFFNESS = 1.0
_NEAR_WORDS, _FAR_WORDS, _REACH = 3, 16, 160


class Sighting(NamedTuple):
    """A text, and the field's values in it. None are given if the field is absent."""

    finder: Finder
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Cues:
    listed: list[Value]
    """The commonest known values of a text field."""
    weights: Weights
    lines: LineRuns | None = None

    def weigh(self, field: Field, finder: Finder, also: Iterable[Value] = ()) -> dict[Mention, float]:
        """The chance that each candidate is the place of the answer. `also` adds candidates."""
        candidates = _candidates(field, finder, [*self.listed, *also], self.lines)
        options = dict(zip(candidates, _describe(field, finder.text, candidates), strict=True))
        return {
            mention: chance
            for group in _groups(field, candidates)
            for mention, chance in zip(
                group, chances(self.weights, [options[each] for each in group]), strict=True
            )
        }


def learn(field: Field, sightings: Sequence[Sighting]) -> Cues:
    """From documents given newest last. Those with a value that can't be found say nothing of its cues."""
    listed = commonest(sightings, _LISTED_VALUES) if field.type == "text" else []
    recent = _recent(field, sightings)
    lines = usual_runs(field, recent) if field.type == "text" and not field.many else None
    questions: list[Question] = []
    room = _MOST_MENTIONS
    for finder, values in recent:
        candidates = _candidates(field, finder, [*listed, *values], lines)
        options = dict(zip(candidates, _describe(field, finder.text, candidates), strict=True))
        keys = {value.key for value in values}
        questions += [
            Question(
                [options[mention] for mention in group], [mention.value.key in keys for mention in group]
            )
            for group in _groups(field, candidates)
        ]
        if (room := room - len(candidates)) <= 0:
            break
    return Cues(listed, fit(questions, {}, _STIFFNESS), lines)


def _recent(field: Field, sightings: Sequence[Sighting]) -> list[Sighting]:
    """Newest first."""
    recent, room = [], _MOST_CHARACTERS
    for each in reversed(sightings[-_MOST_DOCUMENTS:]):
        if each.finder.finds_all(field, each.values):
            recent.append(each)
        if (room := room - len(each.finder.text)) <= 0:
            break
    return recent


def commonest(sightings: Sequence[Sighting], count: int) -> list[Value]:
    spelling = {value.key: value for sighting in sightings for value in sighting.values}
    counts = Counter(value.key for sighting in sightings for value in sighting.values)
    return [spelling[key] for key, _ in counts.most_common(count)]


def _candidates(
    field: Field, finder: Finder, values: Sequence[Value], lines: LineRuns | None
) -> list[Mention]:
    distinct = {value.key: value for value in values}.values()
    found = [*finder.of_type(field), *(each for value in distinct for each in finder.find(field, value))]
    if lines:
        keys = {mention.value.key for mention in found}
        found += [run for run in lines.within(finder.text) if run.value.key not in keys]
    ordered = sorted(set(found))
    del ordered[_MENTIONS_AT_EITHER_END:-_MENTIONS_AT_EITHER_END]
    return ordered


def _groups(field: Field, candidates: list[Mention]) -> Iterable[list[Mention]]:
    """Those that compete. Many values don't compete with each other."""
    groups = defaultdict(list)
    for mention in candidates:
        groups[mention.value.key if field.many else ""].append(mention)
    return groups.values()


def _describe(field: Field, text: str, candidates: list[Mention]) -> list[Features]:
    repeats = Counter(mention.value.key for mention in candidates)
    order = {key: place for place, key in enumerate(repeats)}
    relations = _relations(field, candidates)
    described: list[Features] = []
    for start, end, value in candidates:
        before = _words(text[max(0, start - _REACH) : start])[::-1]
        after = _words(text[end : end + _REACH])
        names = [
            "any",
            f"repeats {min(repeats[value.key], 5)}",
            f"order {min(order[value.key], 5)}",
            f"tenth {10 * start // len(text)}",
            f"offset {int(math.log2(start + 1))}",
        ]
        if field.type != "text":
            names += [f"form {regex.sub('[0-9]', '0', text[start:end].casefold())}", *relations[value.key]]
        features = dict.fromkeys(names, 1.0)
        if field.type == "text" and (inside := _words(text[start:end])):
            features |= {f"holds {word}": 0.4 for word in inside}
            features |= {
                f"opens with {inside[0]}": 1,
                f"ends with {inside[-1]}": 1,
                f"lines {len(text[start:end].splitlines())}": 1,
            }
        for side, words in (("before", before), ("after", after)):
            features |= {f"far {side} {word}": 0.4 for word in words[:_FAR_WORDS]}
            features |= {f"near {side} {word}": 0.7 for word in words[: 2 * _NEAR_WORDS]}
            features |= {f"{side} {' '.join(words[:count])}": 0.7 for count in range(1, _NEAR_WORDS + 1)}
        described.append(features)
    return described


def _relations(field: Field, candidates: list[Mention]) -> dict[str, set[str]]:
    """How each value stands to the others: the latest date, the largest amount, a sum of its neighbours."""
    relations: dict[str, set[str]] = defaultdict(set)
    values = [each.value for each in candidates if normalise(field, each.value.shown)]
    if field.type == "date":
        ordered = sorted({value.key for value in values}, reverse=True)
    elif field.type == "number":
        # Codes and counts stand among the amounts, and have no decimals.
        values = [value for value in values if "." in value.shown] or values
        amounts = [(value.key, abs(Decimal(value.key))) for value in values if value.key != "0"]
        ordered = sorted({key for key, _ in amounts}, key=Decimal, reverse=True)
        for (first, a), (second, b), (third, c) in zip(amounts, amounts[1:], amounts[2:], strict=False):
            for relation, holds in (("a+b=c", a + b == c), ("a-b=c", a - b == c), ("b-a=c", b - a == c)):
                for role, key in zip("abc", (first, second, third), strict=True) if holds else ():
                    relations[key].add(f"{role} in {relation}")
    else:
        ordered = []
    for place, key in enumerate(ordered):
        relations[key].add(f"size {min(place, 5)}")
    return relations


def _words(stretch: str) -> list[str]:
    """Without punctuation, and with all numbers alike."""
    plain = regex.sub(r"\d[\d.,:/-]*", "0", stretch.casefold())
    return [plain[start:end] for start, end in word_offsets(plain) if plain[start].isalnum()]
