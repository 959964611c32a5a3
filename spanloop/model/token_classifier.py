"""Somebody else's Hugging Face token classifier, as a teacher."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForTokenClassification, PretrainedConfig, PreTrainedModel

from spanloop.formats.tagging import OUTSIDE, marks_of, split_tag
from spanloop.model import pretrained
from spanloop.model.batching import batches_by_length
from spanloop.model.boundary import special_tokens
from spanloop.model.hardware import best_device, has_bfloat16
from spanloop.model.subwords import Tokenized, tokenize
from spanloop.model.windows import cut_windows
from spanloop.model.words import Indices
from spanloop.phrase_index import inside_word
from spanloop.spans import Span

_WINDOW = 256
_BATCH_SUBWORDS = 1024
_GROUP_SUBWORDS = 2048
_WAY_ON = (
    "Choose a token-classification model with safetensors weights and no code of its own, "
    "such as dslim/bert-base-NER."
)


class TokenClassifier:
    def __init__(self, name_or_folder: str) -> None:
        # The configuration comes first, to refuse an unsuitable model before its weights are fetched.
        config = pretrained.load(name_or_folder, [], _read_config, _WAY_ON)
        self._tokenizer = pretrained.load_tokenizer(name_or_folder, _WAY_ON)
        self._tokenizer.encode_special_tokens = True
        self._opening, self._closing = special_tokens(self._tokenizer)
        read = partial(_read_model, config)
        self._model = pretrained.load(name_or_folder, pretrained.WEIGHT_FILES, read, _WAY_ON)
        self._tags = [tag for _, tag in sorted((config.id2label or {}).items())]
        room = getattr(config, "max_position_embeddings", 0) - len(self._opening) - len(self._closing) - 2
        self._window = min(_WINDOW, room) if room > 0 else _WINDOW
        self.labels = sorted({split_tag(tag)[1] for tag in self._tags if tag != OUTSIDE})

    def find(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        """A few texts at a time, so that the caller can stop at any of them."""
        group: list[tuple[str, Tokenized]] = []
        for number, text in enumerate(texts, 1):
            group.append((text, tokenize(self._tokenizer, text)))
            if number == len(texts) or sum(len(words.subwords) for _, words in group) >= _GROUP_SUBWORDS:
                for (each, words), tags in zip(group, self._tag([words for _, words in group]), strict=True):
                    yield self._spans(each, words, tags)
                group = []

    @torch.inference_mode()
    def _tag(self, texts: Sequence[Tokenized]) -> list[Indices]:
        """For each text, its subwords' likeliest tags."""
        tags = [np.zeros_like(text.subwords) for text in texts]
        windows = [
            (index, window)
            for index, text in enumerate(texts)
            for window in cut_windows(0, len(text.subwords), self._window)
        ]
        inputs = [
            torch.from_numpy(np.concatenate([self._opening, texts[index].subwords[start:end], self._closing]))
            for index, (start, end, _, _) in windows
        ]
        padded = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
        for batch in batches_by_length([len(each) for each in inputs], _BATCH_SUBWORDS):
            ids = padded([inputs[at] for at in batch]).to(self._model.device)
            mask = padded([torch.ones_like(inputs[at]) for at in batch]).to(self._model.device)
            best = self._model(input_ids=ids, attention_mask=mask).logits.argmax(-1).cpu().numpy()
            for at, row in zip(batch, best, strict=True):
                index, (start, _, keep_start, keep_end) = windows[at]
                shift = len(self._opening) - start
                tags[index][keep_start:keep_end] = row[keep_start + shift : keep_end + shift]
        return tags

    def _spans(self, text: str, words: Tokenized, tags: Indices) -> list[Span]:
        """Such models are trained on each word's first subword alone, and `B52` is one word to them."""
        tokens: list[tuple[int, int]] = []
        firsts: list[int] = []
        for (start, end), first in zip(words.offsets.tolist(), words.edges[:, 0].tolist(), strict=True):
            if firsts and (first == firsts[-1] or inside_word(text, start)):
                tokens[-1] = (tokens[-1][0], end)
            else:
                tokens.append((start, end))
                firsts.append(first)
        marks = marks_of(tokens, [self._tags[tags[first]] for first in firsts])
        return [Span(mark.start, mark.end, mark.label) for mark in marks]


def _read_config(folder: Path) -> PretrainedConfig:
    config: PretrainedConfig = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if not any(name.endswith("ForTokenClassification") for name in config.architectures or ()):
        raise ValueError("it is not a token classifier")
    if OUTSIDE not in (config.id2label or {}).values():
        raise ValueError(f"none of its tags is {OUTSIDE}, so its labels can't be read as spans")
    return config


def _read_model(config: PretrainedConfig, folder: Path) -> PreTrainedModel:
    model, report = AutoModelForTokenClassification.from_pretrained(
        folder, config=config, use_safetensors=True, output_loading_info=True, **pretrained.model_options()
    )
    if report["missing_keys"]:
        raise ValueError(f"its weights lack {min(report['missing_keys'])}")
    device = best_device()
    placed: PreTrainedModel = model.to(
        device, torch.bfloat16 if has_bfloat16(device) else torch.float32
    ).eval()
    return placed
