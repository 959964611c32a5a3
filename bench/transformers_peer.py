"""Two usual ways to fine-tune an encoder for spans, to hold our model against."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import torch
from transformers import (
    AutoModel,
    AutoModelForTokenClassification,
    AutoTokenizer,
    BatchEncoding,
    get_linear_schedule_with_warmup,
    set_seed,
)

from spanloop.model.hardware import best_device, has_bfloat16
from spanloop.spans import Example, Span

BATCH, PASSES, FEWEST_STEPS = 16, 20, 200


class FineTuned:
    """Every weight is trained, with dropout, AdamW, and a rate that rises and falls."""

    most_steps = 600

    def __init__(self, encoder: str, labels: Sequence[str], seed: int) -> None:
        set_seed(seed)
        self.labels, self.device, self._chance = labels, best_device(), random.Random(seed)
        self.tokenizer = AutoTokenizer.from_pretrained(encoder)

    def encode(self, examples: Sequence[Example]) -> tuple[BatchEncoding, list[list[list[int]]]]:
        texts = [example.text for example in examples]
        encoded = self.tokenizer(
            texts, padding=True, truncation=True, return_offsets_mapping=True, return_tensors="pt"
        )
        offsets = encoded.pop("offset_mapping").tolist()
        return encoded.to(self.device), offsets

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device))

    def fit(
        self,
        network: torch.nn.Module,
        rate: float,
        examples: Sequence[Example],
        loss: Callable[..., torch.Tensor],
    ) -> None:
        steps = min(max(FEWEST_STEPS, PASSES * len(examples) // BATCH), self.most_steps)
        optimizer = torch.optim.AdamW(network.to(self.device).train().parameters(), rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
        for batch in islice(self._batches(examples), steps):
            with self.autocast():
                loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        network.eval()

    @torch.no_grad()
    def predict(self, examples: Sequence[Example]) -> Iterator[list[Span]]:
        for start in range(0, len(examples), BATCH):
            with self.autocast():
                yield from self.find(examples[start : start + BATCH])

    def find(self, batch: Sequence[Example]) -> list[list[Span]]:
        raise NotImplementedError

    def _batches(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        while True:
            shuffled = self._chance.sample(examples, len(examples))
            yield from (shuffled[start : start + BATCH] for start in range(0, len(shuffled), BATCH))


class TokenClassifier(FineTuned):
    """transformers' own head: one of O, B-label and I-label for the first subword of each word."""

    def train(self, encoder: str, rate: float, examples: Sequence[Example]) -> None:
        self.network = AutoModelForTokenClassification.from_pretrained(
            encoder, num_labels=1 + 2 * len(self.labels), dtype=torch.float32
        )
        self.fit(self.network, rate, examples, self._loss)

    def _loss(self, batch: Sequence[Example]) -> torch.Tensor:
        encoded, offsets = self.encode(batch)
        tags = torch.full(encoded.input_ids.shape, -100)
        for row, example in enumerate(batch):
            for position, start, _ in self._words(encoded, offsets, row):
                span = next((span for span in example.known.spans if span.start <= start < span.end), None)
                tags[row, position] = (
                    1 + 2 * self.labels.index(span.label) + (start > span.start) if span else 0
                )
        return self.network(**encoded, labels=tags.to(self.device)).loss

    def find(self, batch: Sequence[Example]) -> list[list[Span]]:
        encoded, offsets = self.encode(batch)
        found = []
        for row, tags in enumerate(self.network(**encoded).logits.argmax(-1).tolist()):
            spans, open_label = [], None
            for position, start, end in self._words(encoded, offsets, row):
                index, inside = divmod(tags[position] - 1, 2)
                label = self.labels[index] if tags[position] else None
                if label:
                    spans.append(
                        Span(spans.pop().start if inside and label == open_label else start, end, label)
                    )
                open_label = label
            found.append(spans)
        return found

    @staticmethod
    def _words(
        encoded: BatchEncoding, offsets: list[list[list[int]]], row: int
    ) -> list[tuple[int, int, int]]:
        """Each word's first subword, start and end."""
        words: dict[int, tuple[int, int, int]] = {}
        for position, (word, (start, end)) in enumerate(
            zip(encoded.word_ids(row), offsets[row], strict=True)
        ):
            if word is not None:
                words[word] = (*words.get(word, (position, start))[:2], end)
        return list(words.values())


class StartAndEndFlags(FineTuned):
    """The plain recipe: a whole encoder-decoder, and for each label two independent flags on each subword."""

    most_steps = 400

    def train(self, encoder: str, rate: float, examples: Sequence[Example]) -> None:
        self.body = AutoModel.from_pretrained(encoder, dtype=torch.float32)
        self.head = torch.nn.Linear(self.body.config.hidden_size, 2 * len(self.labels))
        torch.nn.init.constant_(self.head.bias, -4)  # flags are rare
        self.fit(torch.nn.ModuleList([self.body, self.head]), rate, examples, self._loss)

    def _scores(self, encoded: BatchEncoding) -> torch.Tensor:
        hidden = self.body(**encoded, decoder_input_ids=encoded.input_ids, use_cache=False).last_hidden_state
        return self.head(hidden).unflatten(-1, (-1, 2)).float()  # (texts, subwords, labels, 2)

    def _loss(self, batch: Sequence[Example]) -> torch.Tensor:
        encoded, _ = self.encode(batch)
        scores = self._scores(encoded)
        flags = torch.zeros_like(scores)
        for row, example in enumerate(batch):
            for start, end, label in example.known.spans:
                for side, character in enumerate((start, end - 1)):
                    flags[row, encoded.char_to_token(row, character), self.labels.index(label), side] = 1
        real = encoded.attention_mask.bool()
        return torch.nn.functional.binary_cross_entropy_with_logits(scores[real], flags[real])

    def find(self, batch: Sequence[Example]) -> list[list[Span]]:
        """Each end flag closes the nearest start flag of its label."""
        encoded, offsets = self.encode(batch)
        found: list[list[Span]] = [[] for _ in batch]
        opened: dict[tuple[int, int], int] = {}
        raised = (self._scores(encoded) > 0) & encoded.attention_mask.bool()[..., None, None]
        for row, position, label, side in raised.nonzero().tolist():
            if side == 0:
                opened[row, label] = offsets[row][position][0]
            elif (row, label) in opened:
                found[row].append(
                    Span(opened.pop((row, label)), offsets[row][position][1], self.labels[label])
                )
        return found
