"""Cutting examples into short passages and dealing them out in batches, without reading them all."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanloop.model.batching import batches_by_length
from spanloop.model.boundary import BoundaryModel
from spanloop.model.constraints import Constraints, constrain
from spanloop.model.subwords import Tokenized, tokenize
from spanloop.spans import Example, Span

# Cuts move to a sentence's end, so a passage is given less than the window that it should fit.
WINDOW_SHARE = 0.86
SORTED_TOGETHER = 128
# In one pass, a long document gives only about so many passages with no span, and so many more for each
# passage with one. Each pass draws others.
FEWEST_EMPTY, EMPTY_PER_MARKED = 3, 1.5
# Rehearsing what was learnt before gets this many subwords for each new one, and no fewer than these.
REHEARSAL, FEWEST_REHEARSED = 1.0, 180

_CUTS = [re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"), re.compile(r"\W")]


class Passage(NamedTuple):
    text: Tokenized
    constraints: Constraints
    attributes: Mapping[Span, Mapping[str, str]]


class Passages:
    """Each passage has a chance of being in a pass, and is tokenised only when it is dealt.

    Weak evidence, rehearsal and the empty stretches of long documents all come to a lower chance.
    """

    def __init__(
        self,
        model: BoundaryModel,
        examples: Sequence[Example],
        learnt: Sequence[Example],
        random: np.random.Generator,
    ) -> None:
        self._model, self._examples, self._random = model, [*examples, *learnt], random
        tokens_per_character = self._measure_tokens_per_character()
        lengths = np.array([len(example.text) for example in self._examples], np.int64)
        self._parts = np.ceil(lengths * tokens_per_character / (WINDOW_SHARE * model.window)).astype(np.int64)
        # Passages are numbered through all the examples; example i has those from firsts[i] on.
        self._firsts = np.concatenate([[0], self._parts.cumsum()])
        self._tokens = (lengths * tokens_per_character / np.maximum(self._parts, 1)).repeat(self._parts)
        self._chances = np.concatenate([[], *map(self._chances_in, self._examples, self._parts)])

        new, old = np.split(self._chances * self._tokens, [self._firsts[len(examples)]])
        if new.any() and old.any():
            self._chances[len(new) :] *= min(1, max(REHEARSAL * new.sum(), FEWEST_REHEARSED) / old.sum())
        self._chances /= self._chances.max(initial=1e-9)
        self.tokens = round(self._chances @ self._tokens)
        """An estimate of the subwords in one pass."""

    def batches(self, tokens: int) -> Iterator[list[Passage]]:
        """Batches of about so many subwords, pass after pass. One is empty if it held only whitespace."""
        while self._chances.any():
            drawn = np.flatnonzero(self._random.random(len(self._chances)) < self._chances)
            for pool in np.array_split(self._random.permutation(drawn), -(-len(drawn) // SORTED_TOGETHER)):
                owners = self._firsts.searchsorted(pool, "right") - 1
                batches = list(batches_by_length(np.ceil(self._tokens[pool]).astype(int).tolist(), tokens))
                self._random.shuffle(batches)
                for batch in batches:
                    dealt = (self._prepare(owners[at], pool[at] - self._firsts[owners[at]]) for at in batch)
                    yield [passage for passage in dealt if passage]

    def _measure_tokens_per_character(self) -> float:
        sample = [example.text[:1_000] for example in self._examples[:: 1 + len(self._examples) // 50]]
        tokens = sum(len(tokenize(self._model.tokenizer, text).subwords) for text in sample)
        return max(0.1, tokens / max(1, sum(map(len, sample))))

    def _chances_in(self, example: Example, parts: int) -> NDArray[np.float64]:
        known, labels = example.known, self._model.labels
        marked = np.zeros(parts, bool)
        for start, end, label in known.spans + known.rejected:
            if label in labels:
                first, last = (edge * parts / max(1, len(example.text)) for edge in (start, end))
                # A cut moves forward by up to a third of a passage, so the one before may hold the span.
                marked[max(0, int(first - 1 / 3)) : int(last) + 1] = True
        # Without coverage, only the passages around a span say anything.
        wanted = 0 if known.covered.isdisjoint(labels) else FEWEST_EMPTY + EMPTY_PER_MARKED * marked.sum()
        return example.weight * np.where(marked, 1, min(1, wanted / max(1, parts - marked.sum())))

    def _prepare(self, index: int, part: int) -> Passage | None:
        example = self._examples[index]
        start, end = (start_of_part(example.text, edge, self._parts[index]) for edge in (part, part + 1))
        text = tokenize(self._model.tokenizer, example.text[start:end])
        if not len(text.offsets):
            return None
        text = replace(text, offsets=text.offsets + start)
        constraints = constrain(
            example.known,
            self._model.labels,
            text.offsets,
            cut_before=start > 0,
            cut_after=end < len(example.text),
        )
        attributes = {
            span: values for span, values in example.attributes.items() if start <= span.start < end
        }
        return Passage(text, constraints, attributes)


def start_of_part(text: str, part: int, parts: int) -> int:
    """Where a part starts: at its even share of the text, or soon after at a sentence's or a word's end."""
    even = int(len(text) * part // parts)
    if 0 < part < parts:
        for pattern in _CUTS:
            if found := pattern.search(text, even, even + len(text) // parts // 3):
                return found.end()
    return even
