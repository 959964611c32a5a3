"""Predicting on a very long text part by part, so that its job can step back or be cancelled halfway."""

from collections.abc import Callable, Iterator, Mapping
from weakref import WeakKeyDictionary

from spanloop.model.boundary import BoundaryModel
from spanloop.model.inference import predict
from spanloop.model.passages import start_of_part
from spanloop.spans import Prediction, Span, Suggestion

LONG_CHARACTERS = 200_000
_PART_CHARACTERS = 50_000

_begun: WeakKeyDictionary[BoundaryModel, dict[tuple[int, float | None], list[Prediction]]] = (
    WeakKeyDictionary()
)
"""The parts that a warm model has read of a document, for the job that takes it up again."""


def predict_by_id(
    model: BoundaryModel,
    texts: Mapping[int, str],
    every_above: float | None,
    between_parts: Callable[[], None],
) -> dict[int, Prediction]:
    short = {key: text for key, text in texts.items() if len(text) <= LONG_CHARACTERS}
    found = dict(zip(short, predict(model, short.values(), every_above=every_above), strict=True))
    return {
        key: found[key] if key in short else _in_parts(model, key, text, every_above, between_parts)
        for key, text in texts.items()
    }


def _in_parts(
    model: BoundaryModel, document_id: int, text: str, every_above: float | None, between: Callable[[], None]
) -> Prediction:
    count = -(-len(text) // _PART_CHARACTERS)
    starts = [start_of_part(text, part, count) for part in range(count + 1)]
    begun = _begun.setdefault(model, {})
    parts = begun.setdefault((document_id, every_above), [])
    for part in range(len(parts), count):
        parts += predict(model, [text[starts[part] : starts[part + 1]]], every_above=every_above)
        if len(parts) < count:
            between()
    del begun[document_id, every_above]
    return _joined(dict(zip(starts, parts, strict=False)))


def _joined(parts: Mapping[int, Prediction]) -> Prediction:
    """By where each part starts."""

    def moved(spans_of: Callable[[Prediction], tuple[Suggestion, ...]]) -> Iterator[Suggestion]:
        for offset, part in parts.items():
            for span in spans_of(part):
                yield span._replace(start=span.start + offset, end=span.end + offset)

    return Prediction(
        tuple(moved(lambda part: part.suggestions)),
        tuple(sorted(moved(lambda part: part.alternatives), key=lambda span: -(span.confidence or 0))),
        sum(part.entropy for part in parts.values()),
        sum(part.words for part in parts.values()),
        {
            Span(start + offset, end + offset, label): choices
            for offset, part in parts.items()
            for (start, end, label), choices in part.attributes.items()
        },
    )
