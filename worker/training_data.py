"""What one training learns from and is measured on, read at one moment."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import Connection

from spanloop.model.encoders import choose_encoder
from spanloop.settings import Settings
from spanloop.spans import Example
from spanloop.store import documents, labels, models, projects, recency
from spanloop.store.documents import Document
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project

MEASURED_DOCUMENTS = 1000
"""Each round measures two models, so it takes only this many held-out documents. `evaluate` takes all."""
# More than a round could read in its time. It gets the newest, and a sample of the others.
_MOST_DOCUMENTS = {False: 10_000, True: 200_000}
_NEWEST_DOCUMENTS = 2_000
_MOST_CHARACTERS = {False: 20_000_000, True: 200_000_000}
_MEASURED_CHARACTERS = {False: 300_000, True: 3_000_000}
_SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS = 300, 1000


@dataclass(frozen=True)
class Snapshot:
    project: Project
    label_set: LabelSet
    live: Model | None
    seed: int
    last_reviews: dict[int, int]
    """For every training document's id, the id of its last review."""
    training: dict[int, Example]
    held_out: dict[int, Example]

    def split_for(self, model: Model) -> tuple[list[Example], list[Example]]:
        """The examples that were reviewed after this model's training began, and the others."""
        newest = model.scores.get("newest_review", float("inf"))
        unseen: list[Example] = []
        seen: list[Example] = []
        for document_id, example in self.training.items():
            (unseen if self.last_reviews.get(document_id, 0) > newest else seen).append(example)
        return unseen, seen


def take_snapshot(connection: Connection, project_id: int, *, thorough: bool) -> Snapshot:
    project = projects.by_id(connection, project_id)
    label_set = labels.load(connection, project.id)
    last_reviews = recency.last_reviews(connection, project.id)
    ids = list(last_reviews)
    # Training again on the same reviews draws another sample.
    seed = project.data_version + sum(model.number for model in models.newest(connection, project.id, 1))
    others = ids[_NEWEST_DOCUMENTS:]
    ids[_NEWEST_DOCUMENTS:] = random.Random(seed).sample(
        others, min(len(others), _MOST_DOCUMENTS[thorough] - _NEWEST_DOCUMENTS)
    )
    training = _examples(documents.by_ids(connection, label_set, ids), _MOST_CHARACTERS[thorough])
    some_held_out = islice(documents.labelled(connection, label_set, held_out=True), MEASURED_DOCUMENTS)
    held_out = _examples(some_held_out, _MEASURED_CHARACTERS[thorough])
    return Snapshot(
        project, label_set, models.live(connection, project), seed, last_reviews, training, held_out
    )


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
