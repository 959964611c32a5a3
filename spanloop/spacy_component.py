"""`nlp.add_pipe("spanloop", config={"path": folder})`. spaCy finds it through an entry point."""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

import spanloop

if TYPE_CHECKING:
    from spanloop.pipeline import FoundSpan, Model


class SpanloopComponent:
    def __init__(self, path: str, spans_key: str) -> None:
        self._path = Path(path)
        self._spans_key = spans_key

    @cached_property
    def _model(self) -> "Model":
        # Not at once: `spacy.load` makes the component before it says where the saved copy is.
        return spanloop.load(self._path)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """The model makes its own batches."""
        docs, ahead = tee(docs)
        for doc, found in zip(docs, self._model.stream(doc.text for doc in ahead), strict=True):
            self._annotate(doc, found)
            yield doc

    def to_disk(self, path: str | Path, **_: Any) -> None:
        if Path(path).resolve() != self._path.resolve():
            shutil.copytree(self._path, path, dirs_exist_ok=True)

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        self._path = Path(path)
        vars(self).pop("_model", None)
        return self

    def _annotate(self, doc: Doc, found: list["FoundSpan"]) -> None:
        _split_tokens(doc, {edge for span in found for edge in (span["start"], span["end"])})
        spans = [
            cast(Span, doc.char_span(span["start"], span["end"], span["label"], alignment_mode="expand"))
            for span in found
        ]
        values = {name: [span.get(name) for span in found] for name in self._model.attributes}
        doc.spans[self._spans_key] = SpanGroup(
            doc, spans=spans, attrs={"scores": [span["confidence"] for span in found], **values}
        )
        taken = {token.i for span in spans for token in span}
        earlier = [entity for entity in doc.ents if taken.isdisjoint(range(entity.start, entity.end))]
        doc.set_ents(filter_spans([*spans, *earlier]))


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """The model cuts words more finely than spaCy, and a span must keep its exact offsets."""
    with doc.retokenize() as retokenizer:
        for token in doc:
            if inner := [at for at in range(1, len(token)) if token.idx + at in edges]:
                parts = [token.text[start:end] for start, end in pairwise([0, *inner, len(token)])]
                first = (token, 0) if token.head == token else token.head
                retokenizer.split(token, parts, [first, *[(token, 0)] * len(inner)])


@Language.factory(
    "spanloop", default_config={"spans_key": "sc"}, assigns=["doc.ents", "doc.spans"], retokenizes=True
)
def make_component(nlp: Language, name: str, path: str, spans_key: str) -> SpanloopComponent:
    return SpanloopComponent(path, spans_key)
