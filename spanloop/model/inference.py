"""From texts to suggestions, alternatives and entropy."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import torch

from spanloop.errors import ModelError
from spanloop.model.batching import batches_by_length
from spanloop.model.boundary import BoundaryModel
from spanloop.model.lattice import Lattice, WordSpans
from spanloop.model.subwords import Indices, Tokenized, tokenize
from spanloop.spans import Prediction, Suggestion

# Texts are sorted by length within chunks of this size, so that results stream and memory stays flat.
CHUNK_TEXTS = 2_048
CHUNK_CHARACTERS = 400_000
# The lattice takes a step a word whatever the number of texts, so it gets larger batches than the encoder.
LATTICE_CELLS_PER_TOKEN = 256

LEAST_ALTERNATIVE_PROBABILITY = 0.03
FEWEST_ALTERNATIVES = 3
WORDS_PER_FURTHER_ALTERNATIVE = 25
DECIMALS = 4

_NO_WORDS = Prediction((), (), 0.0, 0)


def predict(model: BoundaryModel, texts: Iterable[str]) -> Iterator[Prediction]:
    """One prediction for each text, in the same order. Reads only a bounded chunk ahead."""
    for chunk in _chunks(texts):
        tokenized = [tokenize(model.tokenizer, text) for text in chunk]
        yield from model.budget.run(partial(_predict_chunk, model, tokenized))


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk, characters = [], 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if len(chunk) >= CHUNK_TEXTS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


@torch.inference_mode()
def _predict_chunk(model: BoundaryModel, texts: Sequence[Tokenized]) -> list[Prediction]:
    predictions = [_NO_WORDS] * len(texts)
    worded = [position for position, text in enumerate(texts) if len(text.offsets)]
    lattice_words = model.budget.tokens * LATTICE_CELLS_PER_TOKEN / len(model.head)
    for batch in batches_by_length([len(texts[position].offsets) for position in worded], lattice_words):
        group = [texts[worded[index]] for index in batch]
        scores, lengths = model(group)
        if not scores.isfinite().all():
            raise ModelError(
                "The model gives scores that are not numbers, so its weights are damaged. Train again."
            )
        decoded = decode(Lattice(scores, lengths), [text.offsets for text in group], model.labels)
        for index, prediction in zip(batch, decoded, strict=True):
            predictions[worded[index]] = prediction
    return predictions


def decode(lattice: Lattice, offsets: Sequence[Indices], labels: Sequence[str]) -> list[Prediction]:
    """Read each text's prediction off the lattice. `offsets` holds each text's words, (words, 2)."""

    def by_text(spans: WordSpans) -> list[list[Suggestion]]:
        found: list[list[Suggestion]] = [[] for _ in offsets]
        columns = (column.tolist() for column in (*spans, lattice.probabilities(spans)))
        for row, first, last, label, probability in zip(*columns, strict=True):
            start, end = offsets[row].item(first, 0), offsets[row].item(last, 1)
            found[row].append(Suggestion(start, end, labels[label], round(probability, DECIMALS)))
        return found

    return [
        Prediction(tuple(best), _runners_up(likely, best, len(words)), round(entropy, DECIMALS), len(words))
        for best, likely, entropy, words in zip(
            by_text(lattice.best_spans()),
            by_text(lattice.likely_spans(LEAST_ALTERNATIVE_PROBABILITY)),
            lattice.entropy().tolist(),
            offsets,
            strict=True,
        )
    ]


def _runners_up(likely: list[Suggestion], best: list[Suggestion], words: int) -> tuple[Suggestion, ...]:
    suggested = {suggestion.span for suggestion in best}
    others = [candidate for candidate in likely if candidate.span not in suggested]
    others.sort(key=lambda candidate: (-(candidate.confidence or 0), candidate.span))
    return tuple(others[: FEWEST_ALTERNATIVES + words // WORDS_PER_FURTHER_ALTERNATIVE])
