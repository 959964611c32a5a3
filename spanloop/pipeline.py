"""A trained model in someone else's program. It needs no database."""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import NamedTuple, Self, TypedDict, cast

from spanloop.attributes import choice_keys
from spanloop.fields.answering import LEAST_PROBABILITY, Answerer
from spanloop.fields.answers import Answer, ShownValue, as_json
from spanloop.fields.values import Field
from spanloop.model.boundary import BoundaryModel
from spanloop.model.decoding import as_shown
from spanloop.model.inference import predict
from spanloop.spans import Prediction


class FoundSpan(TypedDict):
    """An attribute adds two keys, such as `sentiment` and `sentiment_confidence`."""

    start: int
    end: int
    label: str
    confidence: float | None


class Extraction(TypedDict):
    spans: list[FoundSpan]
    fields: dict[str, list[ShownValue]]
    unsure: list[str]
    """The fields whose answer should be checked."""


class Findings(NamedTuple):
    spans: list[FoundSpan]
    answers: dict[str, Answer]

    def as_json(self) -> Extraction:
        unsure = [name for name, answer in self.answers.items() if not answer.sure]
        return {"spans": self.spans, "fields": as_json(self.answers), "unsure": unsure}


class Model:
    def __init__(self, model: BoundaryModel, answerer: Answerer | None = None) -> None:
        self._model = model
        self._answerer = answerer

    @classmethod
    def load(cls, folder: Path) -> Self:
        model = BoundaryModel.load(folder)
        return cls(model, Answerer.load(folder, model.labels))

    @property
    def labels(self) -> tuple[str, ...]:
        return self._model.labels

    @property
    def attributes(self) -> dict[str, list[str]]:
        return {name: list(values) for name, values in self._model.attributes.items()}

    @property
    def fields(self) -> dict[str, Field]:
        return dict(self._answerer.fields) if self._answerer else {}

    def predict(self, texts: Iterable[str]) -> list[list[FoundSpan]]:
        """The spans of each text, in order. `text[start:end]` is the phrase."""
        return list(self.stream(texts))

    def stream(self, texts: Iterable[str]) -> Iterator[list[FoundSpan]]:
        """As `predict`, but it reads only a bounded number of texts ahead."""
        return map(_found_spans, predict(self._model, _several(texts)))

    def extract(self, texts: Iterable[str]) -> list[Extraction]:
        """The spans of each text, and its answer for each field."""
        return [findings.as_json() for findings in self.read(texts)]

    def read(self, texts: Iterable[str]) -> Iterator[Findings]:
        """As `extract`, but lazily, and with every candidate and its place."""
        if self._answerer is None:
            yield from (Findings(spans, {}) for spans in self.stream(texts))
            return
        texts, ahead = tee(_several(texts))
        for text, raw in zip(texts, predict(self._model, ahead, every_above=LEAST_PROBABILITY), strict=True):
            spans = _found_spans(as_shown(raw, self._model.calibration))
            yield Findings(spans, self._answerer.answer(text, raw))


def _several(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str):
        raise TypeError("Give a list of texts: predict([text]).")
    return texts


def _found_spans(prediction: Prediction) -> list[FoundSpan]:
    found: list[FoundSpan] = [
        {"start": span.start, "end": span.end, "label": span.label, "confidence": span.confidence}
        for span in prediction.suggestions
    ]
    if not prediction.attributes:
        return found
    return [
        cast(FoundSpan, keys | choice_keys(prediction.attributes.get(span.span, {})))
        for keys, span in zip(found, prediction.suggestions, strict=True)
    ]
