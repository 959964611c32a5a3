"""How far a project's model has come. It reads what `assessing` stored, and needs no model."""

from typing import Any, get_args

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from spanloop import effort
from spanloop.effort import Effort
from spanloop.evaluation import ENOUGH_SPANS, Bin, ErrorKind
from spanloop.outlook import Gain, Outlook, Trend, outlook, trend
from spanloop.store import labels, models, progress, totals
from spanloop.store.labels import LabelSet
from spanloop.store.models import Model
from spanloop.store.projects import Project

ENOUGH_SPANS_OF_A_LABEL = 10
_CURVE_POINTS = 24


class Figures(BaseModel):
    precision: float
    recall: float
    f1: float
    spans: int


class Measurement(Figures):
    """One model on the held-out documents that had been reviewed by then."""

    model: int
    reviews: int = Field(description="How many it learnt from.")
    thorough: bool
    low: float | None = Field(None, description="Of F1's 95% interval. Models from version 0.1 have none.")
    high: float | None = None


class Learning(BaseModel):
    live: Measurement | None = Field(description="Null while there are too few held-out spans.")
    curve: list[Measurement]
    gain: Gain | None
    trend: Trend


class Confusion(BaseModel):
    right: str | None = Field(description="Null where there is no span.")
    found: str | None = Field(description="Null where the model found none.")
    spans: int


class Band(BaseModel):
    low: float
    high: float
    size: int
    confidence: float
    accuracy: float


class AttributeFigures(BaseModel):
    accuracy: float = Field(description="On the true spans.")
    spans: int
    baseline: float = Field(description="The accuracy of always giving the commonest value.")
    values: dict[str, Figures]


class Diagnosis(BaseModel):
    """Of the live model, on held-out documents."""

    documents: int
    calibration_error: float | None
    reliability: list[Band]
    errors: dict[ErrorKind, int]
    confusions: list[Confusion]
    attributes: dict[str, AttributeFigures]


class LearningProgress(BaseModel):
    outlook: Outlook
    reviewed: int
    held_out: int = Field(description="Of those reviewed.")
    queued: int
    overall: Learning
    labels: dict[str, Learning]
    effort: list[Effort]
    diagnosis: Diagnosis | None = Field(description="Null with too few held-out spans, or a model from 0.1.")


def learning_progress(connection: Connection, project: Project) -> LearningProgress:
    label_set = labels.load(connection, project.id)
    counts = totals.of_project(connection, project.id)
    live = models.live(connection, project)
    charted = [
        (model, {row["label_id"]: row for row in model.scores["labels"]} | {None: model.scores})
        for model in _spread_out(connection, project)
        if model.scores["spans"] >= ENOUGH_SPANS
    ]
    stored_gain = progress.latest_gain(connection, project.id)
    gains: dict[int | None, Any] = (
        {row["label_id"]: row for row in stored_gain["labels"]} | {None: {}} if stored_gain else {}
    )

    def learning(label_id: int | None) -> Learning:
        curve = [
            _measurement(model, rows[label_id])
            for model, rows in charted
            if label_id in rows and rows[label_id]["spans"] >= ENOUGH_SPANS_OF_A_LABEL
        ]
        gain = (
            Gain.model_validate(stored_gain | gains[label_id]) if stored_gain and label_id in gains else None
        )
        now = next((each for each in curve if each.model == project.live_model), None)
        return Learning(live=now, curve=curve, gain=gain, trend=trend(gain))

    overall = learning(None)
    by_label = {name: learning(label_id) for name, label_id in label_set.ids.items()}
    trends = {name: each.trend for name, each in by_label.items()}
    return LearningProgress(
        outlook=outlook(live, overall.gain, trends, queued=counts.queued),
        reviewed=counts.done,
        held_out=counts.held_out_done,
        queued=counts.queued,
        overall=overall,
        labels=by_label,
        effort=effort.over_time(connection, project.id),
        diagnosis=_diagnosis(live.scores, label_set)
        if live and overall.live and "errors" in live.scores
        else None,
    )


def _spread_out(connection: Connection, project: Project) -> list[Model]:
    """The live model, and the newest other one in each stretch of the axis, in order along it."""
    reviews = progress.reviews_by_model(connection, project.id)
    most = max(reviews.values(), default=0) or 1
    picked: dict[int, int] = {}
    fewest_since = most
    for number, count in reviews.items():
        # A model that had more reviews than a later one learnt from some that have been withdrawn.
        if count <= fewest_since and number != project.live_model:
            picked.setdefault(round(_CURVE_POINTS * (count / most) ** 0.5), number)
        fewest_since = min(fewest_since, count)
    numbers = [*picked.values(), *filter(None, [project.live_model])]
    found = (models.by_number(connection, project.id, number) for number in numbers)
    return sorted(found, key=lambda model: (model.documents, model.number))


def _measurement(model: Model, figures: dict[str, Any]) -> Measurement:
    facts = {
        "model": model.number,
        "reviews": model.documents,
        "thorough": model.scores.get("thorough", False),
    }
    return Measurement.model_validate(figures | facts)


def _diagnosis(scores: dict[str, Any], label_set: LabelSet) -> Diagnosis:
    names = progress.names_in_use(label_set) | {None: None}
    return Diagnosis(
        documents=scores["documents"],
        calibration_error=scores["calibration_error"],
        reliability=[Band(**Bin(*row)._asdict()) for row in scores["reliability"]],
        errors={kind: scores["errors"].get(kind, 0) for kind in get_args(ErrorKind)},
        confusions=[
            Confusion(right=names[right], found=names[found], spans=count)
            for right, found, count in sorted(scores["confusions"], key=lambda row: -row[2])
            if right in names and found in names
        ],
        attributes={
            name: figures
            for name, figures in scores["attributes"].items()
            if name in label_set.attributes and figures["spans"] >= ENOUGH_SPANS
        },
    )
