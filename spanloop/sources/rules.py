"""Word lists, regular expressions and cue rules: from a text to the places that they mark."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import regex

from spanloop.fields.values import Field, FieldType, mentions
from spanloop.phrase_index import PhraseIndex
from spanloop.sources import expressions
from spanloop.sources.definitions import LONGEST_ENTRY, Cue, Expression, Rule, WordList
from spanloop.text import word_offsets

Place = tuple[int, int]
Matcher = Callable[[str], list[Place]]

_LINE = rf"[^\s:][^\r\n]{{0,{LONGEST_ENTRY}}}+(?![^\r\n])"
_LINE_AFTER = regex.compile(rf"[\s:]{{0,1000}}+({_LINE})")
_LINE_BEFORE = regex.compile(rf"(?r)(?<![^\r\n])([^\r\n]{{0,{LONGEST_ENTRY}}}\S)\s{{0,1000}}+")


def matcher(rule: Rule, field: Field | None = None) -> Matcher:
    """`field` says how the project writes numbers."""
    match rule:
        case WordList():
            return _phrases(rule.entries, rule.match_case)
        case Expression():
            return _expression(rule.expression, rule.match_case)
        case Cue():
            return _cue(rule, field)


def _phrases(entries: Iterable[str], match_case: bool) -> Matcher:
    def spelt(text: str, offsets: list[Place]) -> list[str]:
        words = [text[start:end] for start, end in offsets]
        if not text.isascii():
            words = [unicodedata.normalize("NFKC", word).replace("’", "'") for word in words]
        return words if match_case else [word.casefold() for word in words]

    index = PhraseIndex({" ".join(spelt(entry, word_offsets(entry))): None for entry in entries})

    def find(text: str) -> list[Place]:
        offsets = word_offsets(text)
        return [(start, end) for start, end, _ in index.find(text, offsets, spelt(text, offsets))]

    return find


def _expression(expression: str, match_case: bool) -> Matcher:
    pattern = expressions.compiled(expression, match_case=match_case)
    group = pattern.groupindex.get("span", 0)

    def find(text: str) -> list[Place]:
        with expressions.overrun_reported(text):
            found = pattern.finditer(text, timeout=expressions.time_limit(text))
            return _trimmed(text, (match.span(group) for match in found))

    return find


def _cue(rule: Cue, field: Field | None) -> Matcher:
    cues = _phrases(rule.cues, rule.match_case)
    values: list[Matcher] = [partial(_typed, each, field) for each in rule.types if each != "line"]
    if rule.entries:
        values.append(_phrases(rule.entries, rule.match_case))
    if rule.expression:
        values.append(_expression(rule.expression, match_case=True))

    def facing(place: Place) -> Place:
        """Mirrored for a value before its cue, so that one search serves both sides."""
        return place if rule.side == "after" else (-place[1], -place[0])

    def nearness(place: Place) -> Place:
        return place[0], -place[1]

    def find(text: str) -> list[Place]:
        if not (anchors := cues(text)):
            return []
        candidates = sorted((facing(place) for value in values for place in value(text)), key=nearness)
        found = set()
        for anchor in anchors:
            edge = facing(anchor)[1]
            first = bisect_left(candidates, (edge,))
            near = candidates[first : first + 1]
            if "line" in rule.types:
                near += map(facing, _line_beside(text, anchor, rule.side))
            if near and (nearest := min(near, key=nearness))[0] - edge <= rule.within:
                found.add(facing(nearest))
        return _apart(found)

    return find


def _typed(kind: FieldType, field: Field | None, text: str) -> list[Place]:
    """Only the place matters here, so a date may have its day or its month first."""
    orders = (True, False) if kind == "date" else (True,)
    readings = (replace(field or Field(""), type=kind, day_first=order) for order in orders)
    return [(start, end) for reading in readings for start, end, _ in mentions(reading, text)]


def _line_beside(text: str, cue: Place, side: str) -> list[Place]:
    """The rest of the cue's line or, if that is empty, the neighbouring line."""
    line = _LINE_AFTER.match(text, cue[1]) if side == "after" else _LINE_BEFORE.match(text, 0, cue[0])
    return _trimmed(text, [line.span(1)]) if line else []


def _trimmed(text: str, places: Iterable[Place]) -> list[Place]:
    phrases = ((start, end, text[start:end]) for start, end in places)
    return [
        (end - len(phrase.lstrip()), start + len(phrase.rstrip()))
        for start, end, phrase in phrases
        if phrase.strip()
    ]


def _apart(places: Iterable[Place]) -> list[Place]:
    """In text order. Of those that overlap, the first and longest stays."""
    kept: list[Place] = []
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept
