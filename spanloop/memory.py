"""Phrase memory: what people decided about a phrase is suggested at once, before any training."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from spanloop.phrase_index import PhraseIndex
from spanloop.spans import Known, Span
from spanloop.text import each_word_offsets, word_offsets

_LONGEST_PHRASE = 100  # characters; a longer span will hardly come again word for word
_STRETCH_WORDS = 50_000  # are matched at a time, since each takes hundreds of bytes


class Vote(NamedTuple):
    phrase: str
    label: str
    accepted: bool


class Decision(NamedTuple):
    """How often a phrase was accepted and rejected with one label."""

    phrase: str
    label: str
    accepted: int
    rejected: int
    data_version: int
    """The project's, when the counts last changed."""


LookUp = Callable[[list[str]], Iterable[Decision]]
"""Gives at least the decisions on the phrases that have one of these leads."""


def phrase_key(phrase: str) -> str:
    """Its words, joined by spaces. Case is kept, since `US` says nothing about `us`."""
    return " ".join([phrase[start:end] for start, end in word_offsets(phrase)])


def lead(key: str) -> str:
    """The first two words. A text is matched by looking up its words and word pairs."""
    return " ".join(key.split(" ", 2)[:2])


def votes(text: str, known: Known) -> Iterator[Vote]:
    for accepted, spans in ((True, known.spans), (False, known.rejected)):
        for start, end, label in spans:
            if end - start <= _LONGEST_PHRASE:
                yield Vote(phrase_key(text[start:end]), label, accepted)


def recall(text: str, look_up: LookUp) -> list[tuple[Span, Decision]]:
    """Remembered phrases in the text, longest first from the left, each with its commonest label."""
    recalled: list[tuple[Span, Decision]] = []
    ahead, carried = each_word_offsets(text), list[tuple[int, int]]()
    while len(offsets := [*carried, *islice(ahead, _STRETCH_WORDS)]) >= _STRETCH_WORDS:
        # A phrase that begins in the last words may go on past them, so those are read again.
        last = offsets[-_LONGEST_PHRASE:]
        recalled += (each for each in _recall_among(text, offsets, look_up) if each[0].start < last[0][0])
        carried = [word for word in last if not recalled or word[0] >= recalled[-1][0].end]
    return recalled + _recall_among(text, offsets, look_up)


def _recall_among(text: str, offsets: list[tuple[int, int]], look_up: LookUp) -> list[tuple[Span, Decision]]:
    words = [text[start:end] for start, end in offsets]
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    index = PhraseIndex(_favoured(look_up(list({*words, *pairs}))))
    return [(Span(start, end, each.label), each) for start, end, each in index.find(text, offsets, words)]


def _favoured(decisions: Iterable[Decision]) -> dict[str, Decision]:
    kept = [decision for decision in decisions if decision.accepted >= max(decision.rejected, 1)]
    kept.sort(key=lambda decision: (decision.accepted - decision.rejected, decision.data_version))
    return {decision.phrase: decision for decision in kept}


Tally = Counter[Vote]
