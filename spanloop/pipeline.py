"""A trained model in someone else's program. It needs no database."""

from collections.abc import Iterable, Iterator
from typing import TypedDict

from spanloop.model.boundary import BoundaryModel
from spanloop.model.inference import predict


class FoundSpan(TypedDict):
    start: int
    end: int
    label: str
    confidence: float | None


class Model:
    def __init__(self, model: BoundaryModel) -> None:
        self._model = model

    @property
    def labels(self) -> tuple[str, ...]:
        return self._model.labels

    def predict(self, texts: Iterable[str]) -> list[list[FoundSpan]]:
        """The spans of each text, in order. `text[start:end]` is the phrase."""
        return list(self.stream(texts))

    def stream(self, texts: Iterable[str]) -> Iterator[list[FoundSpan]]:
        """As `predict`, but it reads only a bounded number of texts ahead."""
        if isinstance(texts, str):
            raise TypeError("Give a list of texts: predict([text]).")
        for prediction in predict(self._model, texts):
            yield [
                {"start": span.start, "end": span.end, "label": span.label, "confidence": span.confidence}
                for span in prediction.suggestions
            ]
