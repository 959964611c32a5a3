"""The network: a pretrained encoder and a linear head that scores every tag of every word.

Shapes: B texts or windows, T words, S subwords, H hidden size, K tags, V values of all attributes.
"""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedModel

from spanloop.errors import ModelError, ShortOfMemoryError
from spanloop.model import folder as saved
from spanloop.model.batching import TokenBudget, batches_by_length
from spanloop.model.calibration import Calibration
from spanloop.model.hardware import (
    best_device,
    describe,
    has_bfloat16,
    has_int8,
    keep_freed_memory,
    limit_threads,
)
from spanloop.model.int8 import int8_twin
from spanloop.model.lattice import OUTSIDE, ROLES, tag, tag_count
from spanloop.model.pretrained import empty_encoder, fuse_attention, load_encoder
from spanloop.model.subwords import Tokenized, tokenize
from spanloop.model.windows import cut_texts
from spanloop.model.words import Indices, Shape

WINDOW = 128
# On a CPU, the tensors of a larger batch overflow the cache.
BATCH_TOKENS = {"cpu": 768, "cuda": 49_152}
# How far a new label's scores start below those of "outside", since most words are outside.
NEW_LABEL_HANDICAP = 4.0
# Any ordinary text shows which of an encoder's features are large.
TRIAL_TEXT = (
    "On 3 May 2019, Dr. Ada Okafor of the University of Lagos paid $1,250.00 (about half) "
    "for a quiet room near the old station; nobody knows why it was so cheap."
)


class WordScores(NamedTuple):
    tags: Tensor  # (B, T, K)
    lengths: Tensor  # (B,)
    values: Tensor  # (B, T, V)


class BoundaryModel(nn.Module):
    """Make one with `from_encoder` or `load`; use it through `training.train` and `inference.predict`."""

    def __init__(
        self,
        encoder: PreTrainedModel,
        tokenizer: Tokenizer,
        encoder_name: str,
        labels: Sequence[str],
        window: int,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.tokenizer = tokenizer
        self.encoder_name = encoder_name
        self.window = window
        # A text that holds "[SEP]" or "<s>" means those characters.
        tokenizer.encode_special_tokens = True
        self._opening, self._closing = special_tokens(tokenizer)

        encoder.requires_grad_(False)  # it is trained through `adapters`
        vocabulary = encoder.get_input_embeddings()
        self.shape_embeddings = nn.Parameter(
            torch.zeros(len(Shape), vocabulary.get_parameter("weight").shape[1])
        )
        # One row a tag: weights for a word's first subword, its last subword and its shapes, then a bias.
        self.head = nn.Parameter(torch.zeros(tag_count(0), 2 * encoder.config.hidden_size + len(Shape) + 1))
        self.labels: tuple[str, ...] = ()
        self.set_labels(labels)
        # The same, with one row for each value of each attribute.
        self.attribute_head = nn.Parameter(torch.zeros(0, self.head.shape[1]))
        self.attributes: dict[str, tuple[str, ...]] = {}
        self.calibration = Calibration()

        limit_threads()
        keep_freed_memory()
        self.move_to(best_device())
        # Also while training: dropout is slow on a CPU, and so short a training gains nothing from it.
        self.eval()

    @classmethod
    def from_encoder(cls, name_or_folder: str, labels: Sequence[str]) -> Self:
        """An untrained model on a Hugging Face encoder."""
        encoder, tokenizer = load_encoder(name_or_folder)
        positions = getattr(encoder.config, "max_position_embeddings", 0)
        # Room for the special tokens, and for the two positions that RoBERTa never uses.
        room = positions - sum(map(len, special_tokens(tokenizer))) - 2
        return cls(encoder, tokenizer, name_or_folder, labels, min(WINDOW, room) if room > 0 else WINDOW)

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = saved.read_manifest(folder)
        with saved.reading(folder / saved.ENCODER) as file:
            encoder = empty_encoder(saved.read_json(file))
        with saved.reading(folder / saved.TOKENIZER) as file:
            tokenizer = Tokenizer.from_file(str(file))
        model = cls(encoder, tokenizer, manifest.encoder, manifest.labels, manifest.window)
        model.set_attributes(manifest.attributes)
        model.calibration = Calibration(manifest.calibration)
        saved.read_weights(folder, model, manifest)
        return model

    def save(self, folder: Path) -> None:
        manifest = saved.Manifest(
            encoder=self.encoder_name,
            labels=self.labels,
            window=self.window,
            attributes=self.attributes,
            calibration=self.calibration.evidence,
        )
        saved.write(
            folder, manifest, self.encoder.config.to_json_string(use_diff=False), self.tokenizer, self
        )

    def set_labels(self, labels: Sequence[str]) -> None:
        """Keep the weights of the labels that stay, by name; new labels start as rare."""
        if not labels or len(set(labels)) < len(labels):
            raise ModelError(f"A model needs at least one label, and each only once, but got {list(labels)}.")
        head = self.head.detach()
        fresh = head[OUTSIDE].repeat(len(ROLES), 1)
        fresh[:, -1] -= NEW_LABEL_HANDICAP
        rows = {label: head[tag(index, 0) : tag(index + 1, 0)] for index, label in enumerate(self.labels)}
        self.head = nn.Parameter(torch.cat([head[:1], *(rows.get(label, fresh) for label in labels)]))
        self.labels = tuple(labels)

    def set_attributes(self, attributes: Mapping[str, Sequence[str]]) -> None:
        """Keep the weights of the values that stay, by name."""
        rows = dict(zip(self.attribute_values, self.attribute_head.detach(), strict=True))
        self.attributes = {name: tuple(values) for name, values in attributes.items() if values}
        head = self.head.new_zeros(len(self.attribute_values), self.head.shape[1])
        for position, value in enumerate(self.attribute_values):
            head[position] = rows.get(value, 0)
        self.attribute_head = nn.Parameter(head)

    @property
    def attribute_values(self) -> list[tuple[str, str]]:
        """The attribute and the value that each row of `attribute_head` scores."""
        return [(name, value) for name, values in self.attributes.items() for value in values]

    def move_to(self, device: torch.device) -> None:
        """Run on this device, with the precision and the batch size that suit it."""
        try:
            self.to(device)
        except torch.OutOfMemoryError as error:
            raise ShortOfMemoryError(
                f"The encoder {self.encoder_name} doesn't fit in the GPU's free memory. Free some, choose a "
                'smaller encoder, or set CUDA_VISIBLE_DEVICES="" to use the CPU.'
            ) from error
        self.device = device
        self.in_bfloat16 = has_bfloat16(device)
        self.in_int8 = has_int8(device)
        self.budget = TokenBudget(BATCH_TOKENS[device.type])

    @property
    def device_name(self) -> str:
        return describe(self.device, self.in_bfloat16)

    def forget_twin(self) -> None:
        """Whatever changes the encoder's weights must call this."""
        vars(self).pop("_twin", None)

    @cached_property
    def _twin(self) -> nn.Module | None:
        """Made at the first prediction, in about the time that fifty sentences then take."""
        text = [tokenize(self.tokenizer, TRIAL_TEXT)]
        weights = self.head[:, : -len(Shape) - 1]
        try:
            twin = int8_twin(self.encoder, lambda encoder: self._score_subwords(encoder, text, weights))
            if twin:
                fuse_attention(twin)
        except (AttributeError, RuntimeError, TypeError) as error:  # torch makes no promise for these kernels
            logging.getLogger(__name__).warning("Predicting without int8, which is slower: %s", error)
            return None
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # The twin's packed weights can be neither copied nor pickled.
        return {name: value for name, value in vars(self).items() if name != "_twin"}

    def forward(self, texts: Sequence[Tokenized], *, predicting: bool = False) -> WordScores:
        """For texts of one word or more, and of any length. Below, K counts the values too."""
        twin = self._twin if predicting and self.in_int8 else None
        head = torch.cat([self.head, self.attribute_head])
        by_subword, by_shape, bias = head.tensor_split([-len(Shape) - 1, -1], 1)
        # All the texts' subwords lie end to end, and so do their words.
        starts = np.cumsum([0, *(len(text.subwords) for text in texts)]).tolist()
        subword_scores = self._score_subwords(twin or self.encoder, texts, by_subword)  # (subwords, K, 2)
        edges = [text.edges + start for text, start in zip(texts, starts, strict=False)]
        first, last = self._tensor(np.concatenate(edges)).T
        shapes = self._count_shapes(np.concatenate([text.shapes for text in texts]))
        word_scores = subword_scores[first, :, 0] + subword_scores[last, :, 1] + shapes @ by_shape.T + bias.T

        lengths = np.concatenate([text.word_counts for text in texts])
        scores = word_scores.new_zeros(len(lengths), lengths.max(), len(head))
        scores[self._tensor(np.arange(lengths.max()) < lengths[:, None])] = word_scores
        tags, values = scores.tensor_split([len(self.head)], -1)
        return WordScores(tags, self._tensor(lengths), values)

    def _score_subwords(self, encoder: nn.Module, texts: Sequence[Tokenized], weights: Tensor) -> Tensor:
        """What each subword adds to each tag as a word's first and as its last: (subwords, K, 2).

        Hidden states become scores batch by batch, so they are never held for a whole text.
        """
        subwords = np.concatenate([text.subwords for text in texts])
        shapes = np.concatenate([text.shapes[text.owners] for text in texts])  # (subwords, 4)
        windows = cut_texts(np.concatenate([text.subword_counts for text in texts]), self.window)
        opening, closing = len(self._opening), len(self._closing)
        lengths = windows[:, 1] - windows[:, 0] + opening + closing
        weights = weights.reshape(2 * len(weights), -1)  # (2K, H)
        scores = weights.new_empty(len(subwords), len(weights))
        for batch in batches_by_length(lengths.tolist(), self.budget.tokens):
            start, end, keep_start, keep_end = windows[batch].T[..., None]  # (B, 1) each
            positions = start - opening + np.arange(lengths[batch[0]])  # (B, S)
            ids = subwords.take(positions, mode="clip")
            ids[:, :opening] = self._opening
            np.put_along_axis(ids, opening + end - start + np.arange(closing), self._closing, 1)
            is_text = self._tensor((start <= positions) & (positions < end))
            shape_counts = self._count_shapes(shapes.take(positions, 0, mode="clip")) * is_text[..., None]
            kept = np.flatnonzero((keep_start <= positions) & (positions < keep_end))
            # Copying to a GPU waits for it. With all copies first, it works while the next batch is laid out.
            sources, targets = self._tensor(kept), self._tensor(positions.take(kept))
            hidden = self._encode(
                encoder, self._tensor(ids), shape_counts, self._tensor(positions < end + closing)
            )
            scores[targets] = hidden.flatten(0, 1)[sources].float() @ weights.T
        return scores.view(len(subwords), -1, 2)

    def _encode(self, encoder: nn.Module, ids: Tensor, shape_counts: Tensor, mask: Tensor) -> Tensor:
        """(B, S) subwords to (B, S, H) hidden states. Shapes go in too, so an uncased encoder sees case."""
        embedded = self.encoder.get_input_embeddings()(ids) + shape_counts @ self.shape_embeddings
        in_bfloat16 = self.in_bfloat16 and encoder is self.encoder
        with torch.autocast(self.device.type, torch.bfloat16, enabled=in_bfloat16):
            hidden: Tensor = encoder(inputs_embeds=embedded, attention_mask=mask.long())[0]
        return hidden

    def _count_shapes(self, shapes: Indices) -> Tensor:
        """(..., 4) shapes as (..., len(Shape)) ones and zeros."""
        counts = torch.zeros(*shapes.shape[:-1], len(Shape), device=self.device)
        return counts.scatter_(-1, self._tensor(shapes), 1)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def special_tokens(tokenizer: Tokenizer) -> tuple[Indices, Indices]:
    """The ids that the tokenizer puts before and after a text."""
    encoding = tokenizer.encode("a")
    text = [position for position, sequence in enumerate(encoding.sequence_ids) if sequence is not None]
    ids = np.array(encoding.ids, np.int64)
    return ids[: text[0]], ids[text[-1] + 1 :]
