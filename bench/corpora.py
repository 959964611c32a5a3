"""The public corpora that benchmarks read. CORPORA/NAME holds train.jsonl, test.jsonl and maybe dev.jsonl."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from spanloop.evaluation import judge, scores
from spanloop.formats.native import agreed_spans
from spanloop.formats.reading import Reader
from spanloop.formats.source import Source
from spanloop.importing.splitting import cut, find_cuts
from spanloop.model.boundary import BoundaryModel
from spanloop.model.inference import predict
from spanloop.spans import Example, Known, Prediction, Span, Suggestion

ARGUMENT = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
LOOP_CORPORA = ("mit-restaurant", "wikigold", "wnut17", "crossner-politics", "ncbi-disease")
MOST_POOL = 2_000


def read(corpora: Path, name: str, *splits: str) -> list[Example]:
    """ncbi-disease's abstracts are cut into sentences."""
    sources = [Source(corpora / name / f"{split}.jsonl", split) for split in splits]
    records = list(Reader(sources).strictly())
    if name == "ncbi-disease":
        records = [piece for record in records for piece in cut(record, find_cuts([record], "sentences"))]
    spans = [tuple(sorted(agreed_spans(record.reviews) or ())) for record in records]
    labels = frozenset(span.label for each in spans for span in each)
    return [Example(record.text, Known(each, labels)) for record, each in zip(records, spans, strict=True)]


def pool(corpora: Path, name: str, seed: int) -> list[Example]:
    """In random order. An hour would use up crossner-politics's train file, so its dev file is added."""
    examples = read(corpora, name, "train", *["dev"] * (name == "crossner-politics"))
    return random.Random(seed).sample(examples, min(len(examples), MOST_POOL))


def labels_of(examples: Sequence[Example]) -> list[str]:
    return sorted(examples[0].known.covered)


def f1_of(examples: Sequence[Example], found: Iterable[Iterable[Span]]) -> float:
    predictions = (Prediction(tuple(Suggestion(*span, None) for span in spans), (), 0, 0) for spans in found)
    return scores(judge(each.known, guess) for each, guess in zip(examples, predictions, strict=True))["f1"]


def model_f1(model: BoundaryModel, test: Sequence[Example]) -> float:
    predictions = predict(model, (example.text for example in test))
    return f1_of(test, ([span.span for span in each.suggestions] for each in predictions))
