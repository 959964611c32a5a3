"""Training and models."""

from typing import Annotated, Any

from flask import Response
from pydantic import BaseModel, Field

from spanloop import schedule
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.store import labels, models

from ..context import current_project, reading, writing
from ..downloads import zipped_model
from .jobs import Job, described_job
from .routing import Page, Paging, endpoint, page_of


class TrainRequest(BaseModel, strict=True, extra="forbid"):
    encoder: Annotated[str, Field(max_length=500)] | None = None
    thorough: bool = Field(False, description="Train the best model that it can, however long that takes.")


@endpoint("POST", "/projects/<project>/train", "admin", Job, status=202)
def train(body: TrainRequest) -> Job:
    """Queue a training."""
    with writing() as connection:
        job_id = schedule.request_training(
            connection, current_project().id, body.encoder, thorough=body.thorough
        )
    return described_job(job_id)


class Figures(BaseModel):
    precision: float
    recall: float
    f1: float
    spans: int


class Scores(Figures):
    documents: int
    labels: dict[str, Figures]


class Model(BaseModel):
    number: int
    live: bool
    encoder: str
    documents: int
    verdict: str
    scores: Scores | None = Field(
        description="On held-out documents, unless they hold too few spans to tell."
    )


@endpoint("GET", "/projects/<project>/models", "reviewer", Page[Model])
def list_models(query: Paging) -> dict[str, Any]:
    """The models, newest first."""
    project = current_project()
    with reading() as connection:
        label_set = labels.load(connection, project.id)
        found = models.newest(connection, project.id, query.limit + 1, query.cursor)
    described = [
        Model.model_validate(
            model._asdict()
            | {"live": model.number == project.live_model}
            | {"scores": model.named_scores(label_set) if model.scores["spans"] >= ENOUGH_SPANS else None}
        )
        for model in found
    ]
    return page_of(described, query.limit, lambda model: model.number)


@endpoint("GET", "/projects/<project>/models/<number:number>/download", "admin", "application/zip")
def download_model(number: int) -> Response:
    """A model's folder with its model card, zipped."""
    return zipped_model(number)
