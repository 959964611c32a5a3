"""Spans, what is known about a text's spans, and what a model says about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from spanloop.errors import InputError


class Span(NamedTuple):
    """Offsets count code points and `end` is exclusive, so `text[start:end]` is the phrase."""

    start: int
    end: int
    label: str


class Suggestion(NamedTuple):
    """A span that no person has confirmed. Word lists and imports may have no confidence."""

    start: int
    end: int
    label: str
    confidence: float | None
    source: str = "model"
    by: str | None = None
    """The name of the teacher, rule or import that made it."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.label)


@dataclass(frozen=True, slots=True)
class Known:
    """What is known about one text. Whatever this leaves open is unknown, not "no entity"."""

    spans: tuple[Span, ...] = ()
    """Right. They may nest or overlap."""
    covered: frozenset[str] = frozenset()
    """Labels for which the whole text was read: they occur only in `spans` and `disputed`."""
    rejected: tuple[Span, ...] = ()
    """Wrong as they stand, though a span with another edge or label may be right."""
    disputed: tuple[Span, ...] = ()
    """Marked by some people and not by others."""


@dataclass(frozen=True, slots=True)
class Example:
    """A text to train or measure on."""

    text: str
    known: Known
    weight: float = 1.0
    """Below 1 for weak evidence, such as a rule's or a teacher's."""
    attributes: Mapping[Span, Mapping[str, str]] = field(default_factory=dict)
    """The known values of its spans' attributes, by name."""


class Choice(NamedTuple):
    """The likeliest value of one attribute of one span."""

    value: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Prediction:
    """What a model makes of one text."""

    suggestions: tuple[Suggestion, ...]
    """The likeliest labelling, in text order."""
    alternatives: tuple[Suggestion, ...]
    """Runners-up, likeliest first."""
    entropy: float
    """Of the distribution over whole labellings, in nats."""
    words: int
    attributes: Mapping[Span, Mapping[str, Choice]] = field(default_factory=dict)
    """For each suggestion and alternative, if the model has attributes."""


def overlap(first: Span | Suggestion, second: Span | Suggestion) -> bool:
    return first.start < second.end and second.start < first.end


def fit_to_text(span: Span, text: str) -> Span:
    """Check that a span lies in its text, and return it without whitespace at its edges."""
    start, end, label = span
    if start < 0:
        raise InputError(f"span {start}–{end} starts before the text. Offsets count from 0.")
    if start >= end:
        raise InputError(f"span {start}–{end} is empty. `end` is exclusive, so it must be above `start`.")
    if end > len(text):
        raise InputError(
            f"span {start}–{end} ends past the text ({len(text):,} characters). "
            "Were the offsets counted in bytes or UTF-16 units? Count Unicode characters."
        )
    if not (text[start].isspace() or text[end - 1].isspace()):
        return span
    phrase = text[start:end]
    if phrase.isspace():
        raise InputError(f"span {start}–{end} holds only whitespace. Remove it or correct its offsets.")
    return Span(end - len(phrase.lstrip()), start + len(phrase.rstrip()), label)
