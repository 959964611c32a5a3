"""The job that looks for mistakes: every review is judged by a model that was not trained on it."""

import heapq
from collections.abc import Sequence

from sqlalchemy import Connection

from spanloop.curating.mistakes import check_enough_reviews
from spanloop.curating.suspicion import LEAST_PROBABILITY, Probabilities, suspects
from spanloop.errors import ConflictError
from spanloop.model.cross_fitting import cross_fit
from spanloop.model.encoders import ENGLISH, SMALL
from spanloop.model.hardware import limit_threads
from spanloop.model.inference import predict
from spanloop.spans import Example
from spanloop.store import documents, findings, labels, projects, recency
from spanloop.store.database import in_chunks
from spanloop.store.labels import LabelSet
from spanloop.text import fingerprint
from spanloop.wording import counted

from .run import Run
from .training_data import usual_encoder

_FOLDS = 5
_PASSES = 5  # a model that is trained for longer is too sure of its own errors
_MOST_KEPT = 5000
_MOST_DOCUMENTS, _MOST_CHARACTERS = 100_000, 50_000_000
_READ_TOGETHER = 100


def perform(run: Run) -> None:
    limit_threads(spare_cores=0 if run.job.attended else 1)
    run.report(None, "reading the reviews")
    with run.site.database.read() as connection:
        check_enough_reviews(connection, run.job.project_id)
        project = projects.by_id(connection, run.job.project_id)
        label_set = labels.load(connection, project.id)
        examples, is_all = _latest_examples(connection, label_set)
        encoder = usual_encoder(connection, project, run.site.settings)
    if encoder == ENGLISH["cpu"] and not run.site.settings.encoder:
        encoder = SMALL  # the default ranks mistakes no better, and takes three times as long
    predicted = _predict_unseen(run, encoder, list(label_set.ids), list(examples.values()))
    found = []
    for document_id, own in zip(examples, suspects(list(examples.values()), predicted), strict=True):
        run.report(1, "comparing phrases")
        found += [(document_id, suspect) for suspect in own]
    with run.site.database.write() as connection:
        projects.lock(connection, project.id)
        # Under the names that the labels had then, since one may have been renamed meanwhile.
        count = findings.replace_open(
            connection, label_set, heapq.nlargest(_MOST_KEPT, found, lambda each: each[1])
        )
        checked = f"{'' if is_all else 'the latest '}{counted(len(examples), 'reviewed document')}"
        message = f"Found {counted(count, 'doubtful place')} in {checked}."
        run.finish(connection, message, {"data_version": project.data_version})


def _latest_examples(connection: Connection, label_set: LabelSet) -> tuple[dict[int, Example], bool]:
    """As many as are held in memory together, in the order of their ids, and whether those are all."""
    ids = [key for key, _ in recency.last_reviews(connection, label_set.project_id)]
    examples, room = {}, _MOST_CHARACTERS
    for part in in_chunks(ids[:_MOST_DOCUMENTS], _READ_TOGETHER):
        for document in documents.by_ids(connection, label_set, part):
            examples[document.id] = document.example
            room -= len(document.text)
        if room <= 0:
            break
    return dict(sorted(examples.items())), len(examples) == len(ids)


def _predict_unseen(
    run: Run, encoder: str, names: list[str], examples: Sequence[Example]
) -> list[Probabilities]:
    if len({fingerprint(example.text) for example in examples}) < 2:
        raise ConflictError("The reviewed documents all have the same text, so none is left to learn from.")
    progress = 0.0

    def report(fraction: float) -> None:
        nonlocal progress
        progress = fraction
        run.report(progress, f"training {_FOLDS} models, each without a part of the reviews")

    run.report(None, f"loading {encoder}, which is downloaded the first time")
    predicted: list[Probabilities] = [{}] * len(examples)
    seconds = run.site.settings.train_seconds
    for model, unseen in cross_fit(
        encoder, names, examples, folds=_FOLDS, seconds=seconds, passes=_PASSES, on_progress=report
    ):
        predictions = predict(
            model, (examples[index].text for index in unseen), every_above=LEAST_PROBABILITY
        )
        for done, (index, prediction) in enumerate(zip(unseen, predictions, strict=True)):
            run.report(
                progress, f"checking {done:,} of {counted(len(unseen), 'document')} with one of the models"
            )
            spans = (*prediction.suggestions, *prediction.alternatives)
            predicted[index] = {span.span: span.confidence or 0 for span in spans}
    return predicted
