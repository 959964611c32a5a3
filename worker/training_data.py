"""What one training learns from and is measured on, read at one moment."""

import heapq
import itertools
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from sqlalchemy import Connection

from spanloop.model.encoders import choose_encoder
from spanloop.settings import Settings
from spanloop.spans import Example
from spanloop.store import documents, labels, models, projects, recency
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project
from spanloop.store.recency import NewestValues

MEASURED_DOCUMENTS = 1000
"""Each round measures two models, so it takes only this many held-out documents. `evaluate` takes all."""
# More than a round could read in its time. It gets the newest, and a sample of the others.
_MOST_DOCUMENTS = {False: 10_000, True: 200_000}
_NEWEST_DOCUMENTS = 2_000
_MOST_CHARACTERS = {False: 20_000_000, True: 200_000_000}
_MEASURED_CHARACTERS = {False: 300_000, True: 3_000_000}
_READ_TOGETHER = 100
_SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS = 300, 1000


@dataclass(frozen=True)
class Snapshot:
    project: Project
    label_set: LabelSet
    live: Model | None
    seed: int
    documents: int
    """How many training documents the project has. `training` may be only a sample."""
    training: dict[int, Example]
    held_out: dict[int, Example]
    unseen: frozenset[int]
    """The documents that were reviewed, or given known values, after the live model's training began."""
    notes: dict[str, Any]
    """For the new model's record, so that the next snapshot can tell the same."""

    def unseen_and_seen(self) -> tuple[list[Example], list[Example]]:
        unseen: list[Example] = []
        seen: list[Example] = []
        for document_id, example in self.training.items():
            (unseen if document_id in self.unseen else seen).append(example)
        return unseen, seen


def take_snapshot(connection: Connection, project_id: int, *, thorough: bool) -> Snapshot:
    project = projects.by_id(connection, project_id)
    label_set, live = labels.load(connection, project.id), models.live(connection, project)
    newest_values = recency.newest_values(connection, project.id)
    noted = live.scores if live else {}  # release 0.1 noted neither of the two
    valued = recency.valued_since(
        connection, project.id, NewestValues(*noted.get("newest_values", newest_values))
    )
    # Training again on the same reviews draws another sample.
    seed = project.data_version + sum(model.number for model in models.newest(connection, project.id, 1))
    count, last_reviews = _newest_and_sample(
        recency.last_reviews(connection, project.id), _MOST_DOCUMENTS[thorough], random.Random(seed)
    )
    newest_review = max(last_reviews.values(), default=0)
    notes = {"newest_review": newest_review, "newest_values": newest_values}
    seen_through = noted.get("newest_review", newest_review)
    unseen = frozenset([*valued, *(key for key, last in last_reviews.items() if last > seen_through)])
    ids = list(dict.fromkeys([*valued[:_NEWEST_DOCUMENTS], *last_reviews]))[: _MOST_DOCUMENTS[thorough]]
    # A few at a time, since each read comes back in the order of its ids, and the newest must not be cut off.
    parts = (ids[start : start + _READ_TOGETHER] for start in range(0, len(ids), _READ_TOGETHER))
    found = chain.from_iterable(documents.by_ids(connection, label_set, part) for part in parts)
    training = _examples(found, _MOST_CHARACTERS[thorough])
    some_held_out = islice(documents.labelled(connection, label_set, held_out=True), MEASURED_DOCUMENTS)
    held_out = _examples(some_held_out, _MEASURED_CHARACTERS[thorough])
    return Snapshot(project, label_set, live, seed, count, training, held_out, unseen, notes)


def _newest_and_sample(
    newest_first: Iterator[tuple[int, int]], most: int, chance: random.Random
) -> tuple[int, dict[int, int]]:
    """How many there are, and those to train on. No more than those are ever in memory."""
    newest = list(islice(newest_first, _NEWEST_DOCUMENTS))
    counter = itertools.count()
    others = (each for each, _ in zip(newest_first, counter, strict=False))
    sample = heapq.nsmallest(most - _NEWEST_DOCUMENTS, others, key=lambda _: chance.random())
    return len(newest) + next(counter), dict(newest + sample)


def _examples(found: Iterable[Document], characters: int) -> dict[int, Example]:
    examples = {}
    for document in found:
        examples[document.id] = document.example
        if (characters := characters - len(document.text)) <= 0:
            break
    return examples


def usual_encoder(connection: Connection, project: Project, settings: Settings) -> str:
    return (
        project.encoder
        or settings.encoder
        or choose_encoder(
            documents.sample_texts(connection, project.id, _SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS)
        )
    )
