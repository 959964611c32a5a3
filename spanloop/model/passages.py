"""Cutting examples into short passages and dealing them out in batches, without reading them all."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from spanloop.model.batching import batches_by_length
from spanloop.model.constraints import Constraints, constrain
from spanloop.model.subwords import Tokenized, tokenize
from spanloop.spans import Example

PASSAGE_TOKENS = 110
# When time allows less than one pass, the newest passages are still seen: they fall among the first few.
NEWEST_PASSAGES = 100
NEWEST_AMONG = 400
SORTED_TOGETHER = 128

_CUTS = [re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"), re.compile(r"\W")]


class Passage(NamedTuple):
    text: Tokenized
    constraints: Constraints


class Passages:
    """The passages of which something is known, oldest first. Each is tokenised only when it is dealt."""

    def __init__(
        self,
        examples: Sequence[Example],
        labels: Sequence[str],
        tokenizer: Tokenizer,
        random: np.random.Generator,
    ) -> None:
        self._examples, self._labels, self._tokenizer, self._random = examples, labels, tokenizer, random
        self._tokens_per_character = self._measure_tokens_per_character()
        lengths = np.array([len(example.text) for example in examples], np.int64)
        self._parts = np.ceil(lengths * self._tokens_per_character / PASSAGE_TOKENS).astype(np.int64)
        self._sizes = lengths / np.maximum(self._parts, 1)
        # Passages are numbered through all the examples; example i has those from firsts[i] on.
        self._firsts = np.concatenate([[0], self._parts.cumsum()])
        self._useful = np.flatnonzero(self._mark_useful())
        characters = self._sizes.repeat(self._parts)[self._useful].sum()
        self.tokens = round(characters * self._tokens_per_character)
        """An estimate of the subwords in one pass."""

    def batches(self, tokens: int) -> Iterator[list[Passage]]:
        """Batches of about so many subwords, pass after pass. One is empty if it held only whitespace."""
        while len(self._useful):
            order = self._shuffled()
            for pool in np.array_split(order, -(-len(order) // SORTED_TOGETHER)):
                owners = self._firsts.searchsorted(pool, "right") - 1
                lengths = np.ceil(self._sizes[owners] * self._tokens_per_character).astype(int).tolist()
                batches = list(batches_by_length(lengths, tokens))
                self._random.shuffle(batches)
                for batch in batches:
                    dealt = (self._prepare(owners[at], pool[at] - self._firsts[owners[at]]) for at in batch)
                    yield [passage for passage in dealt if passage]

    def _measure_tokens_per_character(self) -> float:
        sample = [example.text[:1_000] for example in self._examples[:: 1 + len(self._examples) // 50]]
        tokens = sum(len(tokenize(self._tokenizer, text).subwords) for text in sample)
        return max(0.1, tokens / max(1, sum(map(len, sample))))

    def _mark_useful(self) -> np.ndarray:
        """Without coverage, only the passages around a span say anything."""
        labels = frozenset(self._labels)
        covered = np.array([not labels.isdisjoint(example.known.covered) for example in self._examples], bool)
        useful = covered.repeat(self._parts)
        for index in np.flatnonzero(~covered & (self._parts > 0)).tolist():
            known, size = self._examples[index].known, self._sizes[index]
            own = useful[self._firsts[index] : self._firsts[index + 1]]
            for start, end, label in known.spans + known.rejected:
                if label in labels:
                    # A cut moves forward by up to a third of a passage, so the one before may hold the span.
                    own[max(0, int(start / size - 1 / 3)) : int(end / size) + 1] = True
        return useful

    def _shuffled(self) -> np.ndarray:
        older = self._random.permutation(self._useful[:-NEWEST_PASSAGES])
        order = np.concatenate([self._useful[-NEWEST_PASSAGES:], older])
        self._random.shuffle(order[:NEWEST_AMONG])
        return order

    def _prepare(self, index: int, part: int) -> Passage | None:
        example = self._examples[index]
        start, end = (_cut(example.text, edge, self._parts[index]) for edge in (part, part + 1))
        text = tokenize(self._tokenizer, example.text[start:end])
        if not len(text.offsets):
            return None
        constraints = constrain(
            example.known,
            self._labels,
            text.offsets + start,
            cut_before=start > 0,
            cut_after=end < len(example.text),
        )
        return Passage(text, constraints)


def _cut(text: str, part: int, parts: int) -> int:
    """Where a part starts: at its even share of the text, or soon after at a sentence's or a word's end."""
    even = int(len(text) * part // parts)
    if 0 < part < parts:
        for pattern in _CUTS:
            if found := pattern.search(text, even, even + len(text) // parts // 3):
                return found.end()
    return even
