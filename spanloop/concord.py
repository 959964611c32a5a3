"""How far two readings of the same texts agree: F1 on whole spans, and Cohen's kappa on words."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from operator import itemgetter

from spanloop.evaluation import Outcomes, judge
from spanloop.spans import Known, Prediction, Span, Suggestion

Labels = frozenset[str]
Words = Sequence[tuple[int, int]]


def matches(reference: Iterable[Span], other: Iterable[Span], covered: Labels) -> Outcomes:
    found = tuple(Suggestion(*span, None) for span in other)
    return judge(Known(tuple(reference), covered), Prediction(found, (), 0, 0))


class Concord:
    """Adds up one pair's documents. Each counts only for the labels that both read it for."""

    def __init__(self) -> None:
        self.outcomes = Outcomes()
        self.documents = 0
        self._words: Counter[tuple[Labels, Labels, Labels]] = Counter()  # read for, first's, second's

    def add(self, words: Words, first: Iterable[Span], second: Iterable[Span], covered: Labels) -> None:
        first, second = ([span for span in spans if span.label in covered] for spans in (first, second))
        self.documents += 1
        self.outcomes.update(matches(first, second, covered))
        ours, theirs = _labels_by_word(words, first), _labels_by_word(words, second)
        marked = ours.keys() | theirs.keys()
        self._words.update((covered, ours[word], theirs[word]) for word in marked)
        self._words[covered, Labels(), Labels()] += len(words) - len(marked)

    def kappa(self, label: str | None = None) -> float | None:
        """A word's category is its labels or, for one label, whether it has that one."""
        table: Counter[tuple[Hashable, Hashable]] = Counter()
        for (covered, first, second), words in self._words.items():
            if label is None:
                table[first, second] += words
            elif label in covered:
                table[label in first, label in second] += words
        return _kappa(+table)


def _labels_by_word(words: Words, spans: Iterable[Span]) -> dict[int, Labels]:
    """A span marks every word that it touches."""
    found: dict[int, Labels] = defaultdict(Labels)
    for start, end, label in spans:
        for word in range(
            bisect_right(words, start, key=itemgetter(1)), bisect_left(words, end, key=itemgetter(0))
        ):
            found[word] |= {label}
    return found


def _kappa(table: Counter[tuple[Hashable, Hashable]]) -> float | None:
    """None if only one category was used, since chance then explains everything."""
    first: Counter[Hashable] = Counter()
    second: Counter[Hashable] = Counter()
    for (ours, theirs), words in table.items():
        first[ours] += words
        second[theirs] += words
    total = table.total()
    observed = total * sum(table[category, category] for category in first)
    by_chance = sum(first[category] * second[category] for category in first)
    return (observed - by_chance) / (total**2 - by_chance) if total**2 > by_chance else None
