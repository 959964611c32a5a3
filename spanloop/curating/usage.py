"""How a project's reviews label each phrase, and on which words their spans begin and end."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spanloop.memory import phrase_key
from spanloop.overlaps import ByPlace
from spanloop.spans import Example, Span
from spanloop.text import word_offsets

_LONGEST_PHRASE = 8  # words


class Usage:
    def __init__(self, examples: Sequence[Example], also: Iterable[str]) -> None:
        """It counts the phrases that are labelled somewhere, and those in `also`."""
        self.labelled: dict[str, Counter[str]] = defaultdict(Counter)
        self._plain: dict[str, Counter[frozenset[str]]] = defaultdict(Counter)
        self._words: Counter[str] = Counter()
        self._edges: Counter[tuple[str, int]] = Counter()
        for example in examples:
            for start, end, label in example.known.spans:
                phrase = phrase_key(example.text[start:end])
                self.labelled[phrase][label] += 1
                self._edges.update((phrase.lower().split(" ")[edge], edge) for edge in (0, -1))
        self._phrases = {*self.labelled, *also}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for words in (phrase.split(" ") for phrase in self._phrases):
            if len(words) <= _LONGEST_PHRASE:
                self._lengths[words[0]].add(len(words))
        for example in examples:
            self._words.update(phrase_key(example.text).lower().split(" "))
            taken = ByPlace([*example.known.spans, *example.known.disputed])
            for place, phrase in self.occurrences(example.text):
                if not taken.overlapping(place):
                    self._plain[phrase][example.known.covered] += 1

    def occurrences(self, text: str) -> Iterator[tuple[Span, str]]:
        offsets = word_offsets(text)
        words = [text[start:end] for start, end in offsets]
        for first, word in enumerate(words):
            for length in self._lengths.get(word, ()):
                phrase = " ".join(words[first : first + length])
                if first + length <= len(words) and phrase in self._phrases:
                    yield Span(offsets[first][0], offsets[first + length - 1][1], ""), phrase

    def count(self, phrase: str, label: str) -> int:
        return self.labelled[phrase][label] if phrase in self.labelled else 0

    def count_plain(self, phrase: str, label: str) -> int:
        """The places where it has no label, in texts that were read for this one."""
        return sum(count for covered, count in self._plain.get(phrase, {}).items() if label in covered)

    def edge_rate(self, phrase: str, edge: int, *, is_marked: bool) -> float:
        """How often, elsewhere, its first (0) or last (-1) word is that edge of a span."""
        word = phrase.lower().split(" ")[edge]
        return (max(self._edges[word, edge] - is_marked, 0) + 0.3) / (self._words[word] + 0.5)
