"""Choosing a project's encoder from its texts."""

from collections.abc import Sequence

import regex
from tokenizers import Tokenizer

from spanloop.errors import ModelError
from spanloop.model.hardware import best_device
from spanloop.model.pretrained import load_tokenizer

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH = {"cpu": "distilbert/distilroberta-base", "cuda": "FacebookAI/roberta-base"}
MULTILINGUAL = {"cpu": "distilbert/distilbert-base-multilingual-cased", "cuda": "FacebookAI/xlm-roberta-base"}
LARGER_ENGLISH = {"cpu": ENGLISH["cuda"], "cuda": "FacebookAI/roberta-large"}
# What a base-size encoder reads a few times over in half an hour on a CPU.
MOST_CHARACTERS_FOR_LARGER = 2_000_000

SAMPLE_TEXTS = 500
SAMPLE_CHARACTERS = 1_000
OTHER_SCRIPT_SHARE = 0.1

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
# Addresses and handles belong to no language.
_ADDRESS = regex.compile(r"https?://\S+|www\.\S+|[@#]\w+")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")


def choose_encoder(texts: Sequence[str]) -> str:
    """The name of the default encoder for such texts on this machine."""
    device, prose = best_device().type, _prose(texts)
    if not _reads_as_english(" ".join(_LETTERS.findall(prose)).lower()):
        return MULTILINGUAL[device]
    # With long documents a CPU runs out of time before it runs out of labels.
    are_long = 2 * sum(len(text) >= SAMPLE_CHARACTERS for text in texts) > len(texts)
    return SMALL if device == "cpu" and (are_long or _is_in_capitals(prose)) else ENGLISH[device]


def larger_encoder(name: str, texts: Sequence[str]) -> str:
    """For a thorough training on these texts. One that is no default was someone's choice, and stays."""
    device = best_device().type
    if device == "cpu" and sum(map(len, texts)) > MOST_CHARACTERS_FOR_LARGER:
        return name
    if name in MULTILINGUAL.values():
        return MULTILINGUAL["cuda"]
    if name in (SMALL, *ENGLISH.values()) and not (name == SMALL and _is_in_capitals(_prose(texts))):
        return LARGER_ENGLISH[device]
    return name


def _prose(texts: Sequence[str]) -> str:
    sample = texts[:: max(1, len(texts) // SAMPLE_TEXTS)]
    return _ADDRESS.sub(" ", "\n".join(text[:SAMPLE_CHARACTERS] for text in sample))


def _is_in_capitals(prose: str) -> bool:
    """A cased vocabulary breaks such words into many pieces, and the small encoder's is uncased."""
    return sum(map(str.isupper, prose)) > sum(map(str.islower, prose))


def _reads_as_english(words: str) -> bool:
    """Whether an English vocabulary spells these words as briefly as a multilingual one.

    Jargon, names and typing errors are long in both, so they don't tip the balance; another language does.
    """
    if len(_OTHER_SCRIPT.findall(words)) > OTHER_SCRIPT_SHARE * len(words):
        return False
    try:
        english, multilingual = load_tokenizer(SMALL), load_tokenizer(MULTILINGUAL["cpu"])
    except ModelError:
        # Offline, the cache most likely holds an English encoder.
        return True
    return _subword_count(english, words) <= _subword_count(multilingual, words)


def _subword_count(tokenizer: Tokenizer, words: str) -> int:
    return len(tokenizer.encode(words, add_special_tokens=False))
