"""Choosing a project's encoder from its texts."""

from collections.abc import Sequence

import regex
from tokenizers import Tokenizer

from spanloop.errors import ModelError
from spanloop.model.hardware import best_device
from spanloop.model.pretrained import load_tokenizer

ENGLISH = {"cpu": "sentence-transformers/all-MiniLM-L6-v2", "cuda": "FacebookAI/roberta-base"}
MULTILINGUAL = {"cpu": "distilbert/distilbert-base-multilingual-cased", "cuda": "FacebookAI/xlm-roberta-base"}

_LARGER = {
    "cpu": {ENGLISH["cpu"]: "FacebookAI/roberta-base", MULTILINGUAL["cpu"]: "FacebookAI/xlm-roberta-base"},
    "cuda": {ENGLISH["cuda"]: "FacebookAI/roberta-large"},
}

SAMPLE_TEXTS = 500
SAMPLE_CHARACTERS = 1_000
OTHER_SCRIPT_SHARE = 0.1

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
# Addresses and handles belong to no language.
_ADDRESS = regex.compile(r"https?://\S+|www\.\S+|[@#]\w+")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]")


def choose_encoder(texts: Sequence[str]) -> str:
    """The name of the default encoder for such texts on this machine."""
    sample = texts[:: max(1, len(texts) // SAMPLE_TEXTS)]
    prose = _ADDRESS.sub(" ", "\n".join(text[:SAMPLE_CHARACTERS] for text in sample))
    words = " ".join(_LETTERS.findall(prose)).lower()
    return (ENGLISH if _reads_as_english(words) else MULTILINGUAL)[best_device().type]


def larger_encoder(name: str) -> str:
    """The encoder for a thorough training. One that is not a default was someone's choice, and stays."""
    return _LARGER[best_device().type].get(name, name)


def _reads_as_english(words: str) -> bool:
    """Whether an English vocabulary spells these words as briefly as a multilingual one.

    Jargon, names and typing errors are long in both, so they don't tip the balance; another language does.
    """
    if len(_OTHER_SCRIPT.findall(words)) > OTHER_SCRIPT_SHARE * len(words):
        return False
    english = load_tokenizer(ENGLISH["cpu"])
    try:
        multilingual = load_tokenizer(MULTILINGUAL["cpu"])
    except ModelError:
        # Offline with only the English encoder in the cache, it is the only one that can train.
        return True
    return _subword_count(english, words) <= _subword_count(multilingual, words)


def _subword_count(tokenizer: Tokenizer, words: str) -> int:
    return len(tokenizer.encode(words, add_special_tokens=False))
