"""The training job: train, measure on held-out documents, and publish."""

import os
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import Any

from spanloop import promotion, schedule, trained
from spanloop.errors import ModelError
from spanloop.evaluation import Outcomes, judge, scores
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import choose_encoder
from spanloop.model.hardware import limit_threads
from spanloop.model.inference import predict
from spanloop.model.training import train
from spanloop.spans import Example
from spanloop.store import documents, jobs, labels, models, projects
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project
from spanloop.wording import counted

from .run import Run

MEASURED_DOCUMENTS = 1000
"""Each round measures two models, so it takes only this many held-out documents. `evaluate` takes all."""
_SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS = 300, 1000


@dataclass(frozen=True)
class Snapshot:
    project: Project
    label_set: LabelSet
    live: Model | None
    encoder: str
    training: list[Example]
    held_out: list[Example]


def perform(run: Run) -> None:
    started = time.monotonic()
    limit_threads(spare_cores=0 if run.job.attended else 1)
    run.report(None, "reading the reviews")
    snapshot = _take_snapshot(run)
    run.report(None, f"loading {snapshot.encoder}, which is downloaded the first time")
    model, live_results = _starting_point(run, snapshot)
    model.set_labels(list(snapshot.label_set.ids))
    message = f"learning from {counted(len(snapshot.training), 'document')}"
    train(
        model,
        snapshot.training,
        seconds=run.site.settings.train_seconds,
        on_progress=lambda fraction: run.report(fraction, message),
        seed=snapshot.project.data_version,
    )
    results = _measure(run, model, snapshot.held_out)
    seen = Counter(span.label for example in snapshot.training for span in example.known.spans)
    folder = f"{snapshot.project.id}/{token_hex(8)}"
    _save(model, run.site.models_folder / folder)

    # The folder is whole and on disk before any row names it, so a half-written model can't go live.
    with run.site.database.write() as connection:
        project = projects.lock(connection, snapshot.project.id)
        live = models.live(connection, project)
        # An admin may have rolled back meanwhile.
        same_rival = project.live_model == snapshot.project.live_model
        verdict = promotion.decide(results, live, live_results if same_rival else None)
        stored = models.add(
            connection,
            project,
            encoder=snapshot.encoder,
            label_ids=[snapshot.label_set.ids[name] for name in model.labels],
            folder=folder,
            data_version=snapshot.project.data_version,
            data_epoch=snapshot.project.data_epoch,
            documents=len(snapshot.training),
            seconds=time.monotonic() - started,
            device=model.device_name,
            scores=_by_label_id(scores(results), snapshot.label_set)
            | {"training_spans": [seen[name] for name in model.labels]},
            verdict=verdict.reason,
        )
        if verdict.goes_live:
            models.unchoose(connection, project.id)
            models.go_live(connection, project, stored)
        kept = models.prune(connection, project.id)
        # Listed while this job still bars other trainings, so none of these is a newer one's folder.
        unused = [
            path
            for path in (run.site.models_folder / folder).parent.iterdir()
            if f"{project.id}/{path.name}" not in kept
        ]
        run.finish(connection, _summary(stored), {"model": stored.number})
    for path in unused:
        shutil.rmtree(path, ignore_errors=True)


def _take_snapshot(run: Run) -> Snapshot:
    with run.site.database.write() as connection:
        project = projects.lock(connection, run.job.project_id)
        schedule.note_attempt(connection, project)
        for job in jobs.unfinished(connection, project.id):
            if job.kind == "train" and job.state == "queued" and not job.parameters:
                jobs.cancel(connection, job.id)  # it would only repeat this one
    with run.site.database.read() as connection:
        schedule.check_trainable(connection, project.id)
        project = projects.by_id(connection, project.id)
        label_set = labels.load(connection, project.id)
        training = documents.labelled(connection, label_set, held_out=False)
        held_out = islice(documents.labelled(connection, label_set, held_out=True), MEASURED_DOCUMENTS)
        encoder = run.job.parameters.get("encoder") or project.encoder or run.site.settings.encoder
        sample = (
            []
            if encoder
            else documents.sample_texts(connection, project.id, _SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS)
        )
        live = models.live(connection, project)
        examples = [[document.example for document in part] for part in (training, held_out)]
    return Snapshot(project, label_set, live, encoder or choose_encoder(sample), *examples)


def _starting_point(run: Run, snapshot: Snapshot) -> tuple[BoundaryModel, list[Outcomes] | None]:
    """The weights to go on from, and the live model's held-out results if it can be measured fairly."""
    live, results = snapshot.live, None
    if live and live.data_epoch == snapshot.project.data_epoch:
        with suppress(ModelError):  # a damaged folder is mended by training from the encoder again
            model = trained.load(run.site, live, snapshot.label_set)
            results = _measure(run, model, snapshot.held_out)
            if live.encoder == snapshot.encoder:
                return model, results
    return BoundaryModel.from_encoder(snapshot.encoder, list(snapshot.label_set.ids)), results


def _measure(run: Run, model: BoundaryModel, examples: Sequence[Example]) -> list[Outcomes]:
    results = []
    for example, prediction in zip(
        examples, predict(model, (example.text for example in examples)), strict=True
    ):
        run.report(None, f"measuring on {counted(len(examples), 'held-out document')}")
        results.append(judge(example.known, prediction))
    return results


def _summary(model: Model) -> str:
    return (
        f"Trained model {model.number} on {counted(model.documents, 'document')} in {model.seconds:.0f} s "
        f"({model.encoder}; {model.device}). {model.verdict}"
    )


def _by_label_id(figures: dict[str, Any], label_set: LabelSet) -> dict[str, Any]:
    """Labels can be renamed, so stored figures go by id."""
    return figures | {
        "labels": [{"label_id": label_set.ids[name], **row} for name, row in figures["labels"].items()]
    }


def _save(model: BoundaryModel, folder: Path) -> None:
    folder.mkdir(parents=True)
    model.save(folder)
    for path in [*folder.rglob("*"), folder, folder.parent]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
