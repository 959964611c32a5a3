"""From texts to suggestions, alternatives and entropy."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

import torch
from tokenizers import Tokenizer

from spanloop.errors import ModelError
from spanloop.model.attributes import choose_values
from spanloop.model.batching import batches_by_length
from spanloop.model.boundary import BoundaryModel, WordScores
from spanloop.model.decoding import decode, least_shown_probability
from spanloop.model.lattice import Lattice
from spanloop.model.subwords import Tokenized, tokenize
from spanloop.model.words import Indices
from spanloop.spans import Choice, Example, Prediction, Span

Result = TypeVar("Result")
Choices = dict[Span, dict[str, Choice]]

# Texts are sorted by length within chunks of this size, so that results stream and memory stays flat.
CHUNK_TEXTS = {"cpu": 2_048, "cuda": 32_768}
CHUNK_CHARACTERS = {"cpu": 400_000, "cuda": 6_000_000}
# The lattice takes a step a word whatever the number of texts, so it gets larger batches than the encoder:
# this many characters times tags for each subword of those. A GPU idles until the first one is tokenised.
LATTICE_CELLS_PER_TOKEN = {"cpu": 1_024, "cuda": 256}

_NO_WORDS = Prediction((), (), 0.0, 0)


def predict(
    model: BoundaryModel, texts: Iterable[str], *, every_above: float | None = None
) -> Iterator[Prediction]:
    """One prediction for each text, in the same order. Reads only a bounded chunk ahead.

    With `every_above`, the alternatives are all other spans above that probability, and no confidence
    is calibrated.
    """

    def read(scores: WordScores, offsets: Sequence[Indices], _: Sequence[int]) -> list[Prediction]:
        above = every_above or least_shown_probability(model.calibration)
        shown_with = None if every_above else model.calibration
        predictions = decode(Lattice(scores.tags, scores.lengths), offsets, model.labels, above, shown_with)
        return _with_attributes(model, scores, offsets, predictions) if model.attributes else predictions

    return _read_scores(model, texts, read, _NO_WORDS)


def _with_attributes(
    model: BoundaryModel, scores: WordScores, offsets: Sequence[Indices], predictions: Sequence[Prediction]
) -> list[Prediction]:
    spans = [[found.span for found in each.suggestions + each.alternatives] for each in predictions]
    return [
        replace(
            each,
            attributes=choices,
            entropy=each.entropy + sum(doubt[span.span] for span in each.suggestions),
        )
        for each, choices, doubt in zip(
            predictions, *choose_values(model.attributes, scores.values, offsets, spans), strict=True
        )
    ]


def attributes_of(model: BoundaryModel, examples: Sequence[Example]) -> Iterator[Choices]:
    """The model's choices for each example's known spans, whether or not it would find them."""

    def read(scores: WordScores, offsets: Sequence[Indices], positions: Sequence[int]) -> list[Choices]:
        spans = [examples[position].known.spans for position in positions]
        return choose_values(model.attributes, scores.values, offsets, spans)[0]

    return _read_scores(model, (example.text for example in examples), read, {})


def _read_scores(
    model: BoundaryModel,
    texts: Iterable[str],
    read: Callable[[WordScores, Sequence[Indices], Sequence[int]], list[Result]],
    of_no_words: Result,
) -> Iterator[Result]:
    """`read` gets a batch's scores, its texts' words, and their positions among all the texts."""

    @torch.inference_mode()
    def read_chunk(chunk: Sequence[str], start: int) -> list[Result]:
        results = [of_no_words] * len(chunk)
        worded = [position for position, text in enumerate(chunk) if text and not text.isspace()]
        characters = model.budget.tokens * LATTICE_CELLS_PER_TOKEN[model.device.type] / len(model.head)
        batches = [
            [worded[index] for index in batch]
            for batch in batches_by_length([len(chunk[position]) for position in worded], characters)
        ]
        groups = _tokenize_ahead(model.tokenizer, [[chunk[at] for at in batch] for batch in batches])
        for batch, group in zip(batches, groups, strict=True):
            scores = model([group], predicting=True)
            if not scores.tags.isfinite().all():
                raise ModelError(
                    "The model gives scores that are not numbers, so its weights are damaged. Train again."
                )
            found = read(scores, group.offsets_by_text(), [start + position for position in batch])
            for position, result in zip(batch, found, strict=True):
                results[position] = result
        return results

    done = 0
    for chunk in _chunks(texts, model.device.type):
        yield from model.budget.run(partial(read_chunk, chunk, done))
        done += len(chunk)


def _tokenize_ahead(tokenizer: Tokenizer, batches: Sequence[Sequence[str]]) -> Iterator[Tokenized]:
    """While the caller works on one batch, a thread prepares the next ones, mostly without Python's lock."""
    # An executor refuses work once the main thread has returned, though a program may go on in others.
    is_worth_it = len(batches) > 1 and threading.main_thread().is_alive()
    with ThreadPoolExecutor(1) as thread:
        yield from (thread.map if is_worth_it else map)(lambda texts: tokenize(tokenizer, *texts), batches)


def _chunks(texts: Iterable[str], device: str) -> Iterator[list[str]]:
    chunk, characters = [], 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if len(chunk) >= CHUNK_TEXTS[device] or characters >= CHUNK_CHARACTERS[device]:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
