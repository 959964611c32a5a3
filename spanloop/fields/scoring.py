"""Whether answers are right, and the figures that follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein
from typing_extensions import TypedDict  # the one that pydantic takes before Python 3.12

from spanloop.fields.answers import Answer, Candidate
from spanloop.fields.finding import Finder
from spanloop.fields.values import Field, Value, known_values, read
from spanloop.spans import Known
from spanloop.store.documents import Document

_FLEXIBLE_EDITS = 4


class Outcome(NamedTuple):
    """One answer beside the truth."""

    exact: bool
    flexible: bool | None
    """None unless the field is text."""
    in_two: bool
    found: bool
    """The true values all occur in the text, or there are none."""
    confidence: float
    sure: bool
    right: int
    """This and the next two count the values of the first answer."""
    spurious: int
    missed: int


class Figures(TypedDict):
    """Shares are from 0 to 1, and None where there is nothing to take a share of."""

    answers: int
    exact: float | None
    flexible: float | None
    in_two: float | None
    in_shown: float | None
    alone: float | None
    alone_exact: float | None
    precision: float | None
    recall: float | None
    f1: float | None


def truth_of(field: Field, document: Document) -> tuple[Value, ...] | None:
    return truth_from(field, document.text, document.fields, reviews_know([field], document))


def reviews_know(fields: Iterable[Field], document: Document) -> Known:
    """Its final labels, less a file's claim to have looked for the fields that it gave by value."""
    known = document.final.known
    if any(review.author is not None for review in document.reviews):
        return known
    unread = {field.name for field in fields if field.by_value} - {span.label for span in known.spans}
    return replace(known, covered=known.covered - unread)


def truth_from(
    field: Field, text: str, given: Mapping[str, Any] | None, known: Known
) -> tuple[Value, ...] | None:
    """The known values, or else those of the spans that people marked. None if that is unknown."""
    if given and field.name in given:
        return known_values(field, given[field.name])
    if field.name not in known.covered or any(span.label == field.name for span in known.disputed):
        return None
    marked = [span for span in known.spans if span.label == field.name]
    if not marked:
        return ()
    finder = Finder(text)
    places = (finder.value_at(field, start, end) for start, end, _ in marked)
    return tuple({place.value.key: place.value for place in places if place}.values()) or None


def judge(field: Field, answer: Answer, truth: tuple[Value, ...], text: str | Finder) -> Outcome:
    true, first = {value.key for value in truth}, _keys(field, answer.first)

    def is_right(given: set[str]) -> bool:
        # Where a field of one value has several true ones, any of them will do.
        return given == true or (not field.many and bool(given & true))

    exact = is_right(first)
    return Outcome(
        exact=exact,
        flexible=(exact or _is_near(field, first, true)) if field.type == "text" else None,
        in_two=exact or (answer.second is not None and is_right(_keys(field, answer.second))),
        found=(Finder(text) if isinstance(text, str) else text).finds_all(field, truth),
        confidence=answer.confidence,
        sure=answer.sure,
        right=len(first & true),
        spurious=len(first - true),
        missed=len(true - first) if field.many else int(bool(true) and not exact),
    )


def figures(outcomes: Sequence[Outcome]) -> Figures:
    right = sum(each.right for each in outcomes)
    given, true = (
        right + sum(each.spurious for each in outcomes),
        right + sum(each.missed for each in outcomes),
    )
    return {
        "answers": len(outcomes),
        "exact": _mean([each.exact for each in outcomes]),
        "flexible": _mean([each.flexible for each in outcomes if each.flexible is not None]),
        "in_two": _mean([each.in_two for each in outcomes]),
        "in_shown": _mean([each.exact if each.sure else each.in_two for each in outcomes]),
        "alone": _mean([each.sure for each in outcomes]),
        "alone_exact": _mean([each.exact for each in outcomes if each.sure]),
        "precision": right / given if given else None,
        "recall": right / true if true else None,
        "f1": 2 * right / (given + true) if given + true else None,
    }


def _keys(field: Field, candidates: Sequence[Candidate]) -> set[str]:
    return {value.key for each in candidates if each.value is not None and (value := read(field, each.value))}


def _is_near(field: Field, given: set[str], true: set[str]) -> bool:
    pairs = [
        (one, other)
        for one in given
        for other in true
        if (one in other or other in one) and Levenshtein.distance(one, other) <= _FLEXIBLE_EDITS
    ]
    if not field.many or not pairs:
        return bool(pairs)
    return len(given) == len(true) == len({one for one, _ in pairs}) == len({other for _, other in pairs})


def _mean(facts: Sequence[bool]) -> float | None:
    return sum(facts) / len(facts) if facts else None
