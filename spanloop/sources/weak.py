"""What sources teach a model: weak examples, from documents that nobody has reviewed."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from sqlalchemy import Connection

from spanloop.sources.voting import consensus
from spanloop.spans import Example, Known
from spanloop.store import labels, rescoring, source_spans, sources
from spanloop.store.database import Database
from spanloop.store.labels import LabelSet
from spanloop.store.sources import Source

MOST_DOCUMENTS = 4000
_MOST_CHARACTERS = 600_000
_FEWEST_DOCUMENTS = 5
_PROBED_DOCUMENTS = 100

FIRST_WEIGHT = 0.5
"""Of a weak example against a review, before it fades."""
HALVING_REVIEWS = 50
"""So many reviews of a label halve what sources weigh for it."""
_LEAST_WEIGHT = 0.005
_REHEARSED_DOCUMENTS = 200


class Lessons(NamedTuple):
    examples: list[Example]
    are_new: bool = False
    """The weights have not learnt from these sources yet, so the training needs its full time."""

    @property
    def note(self) -> str:
        return f"and {len(self.examples):,} that sources marked" if self.examples else ""

    def learnable(self, names: Iterable[str], reviewed: Sequence[Example]) -> list[str]:
        """A model that is given a label about which nothing is said would use it for whatever is left."""
        if not self.examples:
            return list(names)
        known = [example.known for example in (*self.examples, *reviewed)]
        told = {span.label for each in known for span in each.spans}.union(*{each.covered for each in known})
        return [name for name in names if name in told]


def can_teach(connection: Connection, project_id: int) -> bool:
    label_set = labels.load(connection, project_id)
    teachers = _teachers(connection, label_set)
    ids = _drawn(connection, teachers, _PROBED_DOCUMENTS, random.Random(0))
    taught = _taught(connection, label_set, teachers, ids, label_set.all)
    return len(taught) >= _FEWEST_DOCUMENTS and any(known.spans for known in taught.values())


def lessons(
    database: Database, project_id: int, reviewed: Sequence[Example], since: int, seed: int
) -> Lessons:
    """`since` is the data version that the weights to be trained have seen, or -1."""
    with database.read() as connection:
        label_set = labels.load(connection, project_id)
        teachers = _teachers(connection, label_set)
        weights = label_weights({label for source in teachers for label in source.trust}, reviewed)
        if not weights:
            return Lessons([])
        weight = max(weights.values())
        # An example has one weight, which must not revive a label that reviews have long since taken over.
        fresh = frozenset(label for label, own in weights.items() if own >= weight / 4)
        teachers = [source for source in teachers if not fresh.isdisjoint(source.trust)]
        are_new = any((source.data_version or 0) > since for source in teachers)
        ids = _drawn(
            connection, teachers, MOST_DOCUMENTS if are_new else _REHEARSED_DOCUMENTS, random.Random(seed)
        )
        texts = rescoring.texts(connection, ids, _MOST_CHARACTERS)
        taught = _taught(connection, label_set, teachers, [each for each in ids if each in texts], fresh)
    if not any(known.spans for known in taught.values()):
        return Lessons([])
    return Lessons([Example(texts[each], known, weight) for each, known in taught.items()], are_new)


def label_weights(names: Iterable[str], reviewed: Sequence[Example]) -> dict[str, float]:
    """For those that have not faded. In long documents, each span counts as a review."""
    read = Counter(example.known.covered for example in reviewed)
    marked = Counter(span.label for example in reviewed for span in example.known.spans)
    weights = {}
    for name in names:
        reviews = max(marked[name], sum(count for covered, count in read.items() if name in covered))
        if (weight := FIRST_WEIGHT * 0.5 ** (reviews / HALVING_REVIEWS)) >= _LEAST_WEIGHT:
            weights[name] = weight
    return weights


def _teachers(connection: Connection, label_set: LabelSet) -> list[Source]:
    present = sources.listing(connection, label_set)
    return [source for source in present if source.teaches and source.data_version is not None]


def _drawn(
    connection: Connection, teachers: Sequence[Source], count: int, chance: random.Random
) -> list[int]:
    """Half are drawn from the documents that a source marked, since a rule may mark few."""
    draws = [
        source_spans.sample(connection, source, count, chance, marked=marked)
        for source in teachers
        for marked in (True, False)
    ]
    for draw in draws:
        chance.shuffle(draw)
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*draws)))))[:count]


def _taught(
    connection: Connection,
    label_set: LabelSet,
    teachers: Sequence[Source],
    ids: Sequence[int],
    names: frozenset[str],
) -> Mapping[int, Known]:
    taught = {}
    for document_id, opinions in source_spans.opinions(connection, label_set, teachers, ids).items():
        known = consensus(
            [
                opinion._replace(trust={name: opinion.trust[name] for name in names & opinion.trust.keys()})
                for opinion in opinions
            ]
        )
        if known.spans or known.covered:
            taught[document_id] = known
    return taught
