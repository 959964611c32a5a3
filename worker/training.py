"""The training job: train, measure on held-out documents, and publish."""

import time
from collections import Counter
from collections.abc import Iterator

from spanloop import assessing, promotion, schedule, trained
from spanloop.assessing import Assessment, Basis
from spanloop.attributes import learnable
from spanloop.errors import ModelError, ShortOfMemoryError
from spanloop.fields import measuring
from spanloop.model.boundary import BoundaryModel
from spanloop.model.encoders import larger_encoder
from spanloop.model.hardware import limit_threads
from spanloop.model.inference import attributes_of, predict
from spanloop.model.rounds import Terms, train_anew, train_further
from spanloop.sources import unlearning, weak
from spanloop.spans import Prediction
from spanloop.store import jobs, models, projects
from spanloop.store.models import Model
from spanloop.wording import counted

from . import model_folders
from .field_training import read_fields
from .run import Run
from .training_data import Snapshot, take_snapshot, usual_encoder

# Someone who has made their first few reviews is waiting for suggestions.
_FEW_CHARACTERS, _FIRST_SECONDS = 8_000, 12


def perform(run: Run) -> None:
    started = time.monotonic()
    limit_threads(spare_cores=0 if run.job.attended else 1)
    thorough = bool(run.job.parameters.get("thorough"))
    if run.job.parameters == schedule.MENDING and not trained.damage(run.site, run.job.project_id):
        with run.site.database.write() as connection:
            run.finish(connection, "The live model is whole, so no other is needed.")
        return
    model_folders.remove_unused(run)
    run.report(None, "reading the reviews")
    unlearning.reconsider(run.site.database, run.job.project_id)
    _note_start(run)
    with run.site.database.read() as connection:
        schedule.check_trainable(connection, run.job.project_id)
        snapshot = take_snapshot(connection, run.job.project_id, thorough=thorough)
        fields = read_fields(run, connection, snapshot)
    if fields:
        snapshot = fields.with_values(snapshot)
    encoder = _encoder(run, snapshot, thorough)
    run.report(None, f"loading {encoder}, which is downloaded the first time")
    try:
        model, damaged = _live_model(run, snapshot), None
    except ShortOfMemoryError:
        raise
    except ModelError:  # mended by training from the encoder again
        model, damaged = None, snapshot.live
    rival = _measure(run, model, snapshot) if model else None
    rival_answers = fields.rival_outcomes(model) if fields and model else []
    parent = snapshot.live if model and model.encoder_name == encoder and not thorough else None
    if not (model and parent):
        model = BoundaryModel.from_encoder(encoder, list(snapshot.label_set.ids))
    seconds = run.site.settings.train_seconds
    if thorough:
        seconds = run.site.settings.thorough_seconds * (fields.share_of_time if fields else 1)
    taught_by = _teach(run, model, snapshot, parent, seconds, thorough)
    measured = _measure(run, model, snapshot)
    answerer, field_notes = (
        fields.calibrate(model, snapshot, parent, seconds=seconds, thorough=thorough)
        if fields
        else (None, {})
    )
    answers = fields.measure(model, answerer) if fields else []
    seen = Counter(span.label for example in snapshot.training.values() for span in example.known.spans)
    notes = {
        **snapshot.notes,
        **field_notes,
        "training_spans": [seen[name] for name in model.labels],
        "thorough": thorough,
    }

    new = [*measured.outcomes, *measuring.as_outcomes(answers)]

    def verdict_against(live: Model | None) -> promotion.Verdict:
        is_same = live and snapshot.live and live.number == snapshot.live.number
        if damaged and is_same:
            return promotion.Verdict(True, f"Went live, as model {damaged.number} is damaged.")
        old = [*rival.outcomes, *rival_answers] if rival and is_same else None
        return promotion.decide(new, live, old, thorough=thorough)

    # Whatever takes time is done before the project is locked.
    verdict = verdict_against(snapshot.live)
    with run.site.database.read() as connection:
        basis = Basis(snapshot.documents, encoder, snapshot.project.data_epoch)
        gain = None if thorough else assessing.gain(connection, basis, measured)
    run.report(None, "saving the model")
    folder = model_folders.save(run, model, answerer)
    with run.site.database.write() as connection:
        project = projects.lock(connection, snapshot.project.id)
        if (live := models.live(connection, project)) != snapshot.live:  # an admin has rolled back
            verdict = verdict_against(live)
        stored = models.add(
            connection,
            project,
            encoder=encoder,
            label_ids=[snapshot.label_set.ids[name] for name in model.labels],
            folder=folder,
            data_version=snapshot.project.data_version,
            data_epoch=snapshot.project.data_epoch,
            documents=snapshot.documents,
            seconds=time.monotonic() - started,
            device=model.device_name,
            scores=measured.figures | notes,
            verdict=verdict.reason,
        )
        if verdict.goes_live and thorough:
            models.choose(connection, project.id, stored.number)
        elif verdict.goes_live:
            models.unchoose(connection, project.id)
            models.go_live(connection, project, stored)
        models.prune(connection, project.id)
        assessing.record(connection, project.id, stored, measured, gain)
        measuring.record(connection, snapshot.label_set, stored.number, answers)
        run.finish(connection, _summary(stored, taught_by), {"model": stored.number})
    model_folders.remove_unused(run)


def _note_start(run: Run) -> None:
    with run.site.database.write() as connection:
        project = projects.lock(connection, run.job.project_id)
        schedule.note_attempt(connection, project)
        for job in jobs.unfinished(connection, project.id):
            if job.kind == "train" and job.state == "queued" and not job.parameters:
                jobs.cancel(connection, job.id)  # it would only repeat this one


def _encoder(run: Run, snapshot: Snapshot, thorough: bool) -> str:
    if asked := run.job.parameters.get("encoder"):
        return str(asked)
    with run.site.database.read() as connection:
        encoder = usual_encoder(connection, snapshot.project, run.site.settings)
    if thorough and encoder != run.site.settings.encoder:
        return larger_encoder(encoder, [example.text for example in snapshot.training.values()])
    return encoder


def _live_model(run: Run, snapshot: Snapshot) -> BoundaryModel | None:
    """None if it knows data that has since been withdrawn, and so can be neither measured nor built on."""
    if snapshot.live and snapshot.live.data_epoch == snapshot.project.data_epoch:
        return trained.load_checked(run.site, snapshot.live, snapshot.label_set)
    return None


def _teach(
    run: Run, model: BoundaryModel, snapshot: Snapshot, parent: Model | None, seconds: float, thorough: bool
) -> str:
    """Return what it learnt from. `parent` is the stored model whose weights these are, if any."""
    version = snapshot.project.data_version
    examples = list(snapshot.training.values())
    attributes_before = model.attributes
    model.set_attributes(learnable(snapshot.label_set.attributes, examples))
    since = parent.data_version if parent else -1
    lessons = weak.lessons(run.site.database, snapshot.project.id, examples, since, seed=snapshot.seed)
    model.set_labels(lessons.learnable(snapshot.label_set.ids, examples))
    taught_by = f"{counted(snapshot.documents, 'document')} {lessons.note}".rstrip()
    terms = Terms(
        seconds=seconds,
        on_progress=lambda fraction: run.report(fraction, f"learning from {taught_by}"),
        seed=snapshot.seed,
    )
    if not parent:
        if not thorough and sum(len(each.text) for each in examples + lessons.examples) < _FEW_CHARACTERS:
            terms["seconds"] = min(terms["seconds"], _FIRST_SECONDS)
        train_anew(model, examples, weak=lessons.examples, thorough=thorough, **terms)
        return taught_by
    unseen, seen = snapshot.unseen_and_seen()
    # The data version also counts what changes old reviews' meaning, such as a label declared absent.
    only_reviews = 0 < version - parent.data_version <= 2 * len(unseen)
    earlier = [*lessons.examples, *seen]
    if only_reviews and attributes_before == model.attributes and not lessons.are_new:
        train_further(model, unseen, learnt=earlier, **terms)
    else:
        train_further(model, unseen, changed=earlier, **terms)
    return taught_by


def _measure(run: Run, model: BoundaryModel, snapshot: Snapshot) -> Assessment:
    examples = list(snapshot.held_out.values())

    def predictions() -> Iterator[Prediction]:
        for prediction in predict(model, (example.text for example in examples)):
            run.report(None, f"measuring on {counted(len(examples), 'held-out document')}")
            yield prediction

    choices = attributes_of(model, examples) if model.attributes else ()
    return assessing.assess(snapshot.held_out, predictions(), choices, snapshot.label_set)


def _summary(model: Model, taught_by: str) -> str:
    return (
        f"Trained model {model.number} on {taught_by} in {model.seconds:.0f} s "
        f"({model.encoder}; {model.device}). {model.verdict}"
    )
