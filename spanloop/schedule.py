"""When work starts by itself. The schedule lives in SQL, and any worker advances it."""

import time
from collections.abc import Collection

from sqlalchemy import Connection

from spanloop.errors import ConflictError
from spanloop.settings import Settings
from spanloop.sources import managing, weak
from spanloop.store import documents, fields, jobs, models, projects, rescoring
from spanloop.store.database import Database
from spanloop.store.projects import Project

FEWEST_TRAINING_DOCUMENTS = 5
# A round is due once the reviews have grown by this share, since early on a few teach a great deal.
_GROWTH_WORTH_TRAINING = 0.2
_MOST_REVIEWS_BETWEEN_ROUNDS = 30
NEAR_SECONDS = 1800
MENDING = {"mending": True}
"""The parameters of a training that goes ahead only if the live model is damaged."""


def why_not_trainable(connection: Connection, project_id: int) -> str | None:
    if weak.can_teach(connection, project_id):
        return None
    count = documents.count_labelled(connection, project_id, held_out=False, most=FEWEST_TRAINING_DOCUMENTS)
    if fields.load(connection, project_id):
        valued = len(
            fields.valued_ids(connection, project_id, held_out=False, most=FEWEST_TRAINING_DOCUMENTS)
        )
        if valued == FEWEST_TRAINING_DOCUMENTS:
            return None
        if not count:
            return (
                f"Too few documents with known values to train: {valued} of the {FEWEST_TRAINING_DOCUMENTS} "
                "needed, not counting held-out ones."
            )
    if count < FEWEST_TRAINING_DOCUMENTS:
        return (
            f"Too few reviews to train: {count} of the {FEWEST_TRAINING_DOCUMENTS} needed, "
            "not counting held-out documents."
        )
    if not documents.any_training_span(connection, project_id):
        return "Too few reviews to train: no reviewed document has a span yet, apart from held-out ones."
    return None


def check_trainable(connection: Connection, project_id: int) -> None:
    if reason := why_not_trainable(connection, project_id):
        raise ConflictError(reason)


def request_training(
    connection: Connection, project_id: int, encoder: str | None = None, *, thorough: bool = False
) -> int:
    project = projects.lock(connection, project_id)
    check_trainable(connection, project_id)
    note_attempt(connection, project)
    return jobs.enqueue_once(connection, project_id, "train", training_parameters(encoder, thorough))


def training_parameters(encoder: str | None, thorough: bool) -> dict[str, str | bool]:
    """Empty for a training like those that start by themselves."""
    return {name: value for name, value in (("encoder", encoder), ("thorough", thorough)) if value}


def note_attempt(connection: Connection, project: Project) -> None:
    """Restart the count and the timer, so that a failed or cancelled training is not tried again at once."""
    projects.change(connection, project.id, attempted_version=project.data_version, attempted_at=time.time())


def start_afresh(connection: Connection, project_id: int) -> None:
    """Training data was withdrawn, so a training from the bare encoder is due at once."""
    project = projects.lock(connection, project_id)
    versions = {"data_epoch": project.data_epoch + 1, "data_version": project.data_version + 1}
    projects.change(connection, project_id, attempted_at=0, **versions)
    models.unchoose(connection, project_id)  # no newer model could be shown to beat it


def request_mending(database: Database, settings: Settings, project_id: int) -> None:
    """The live model has failed to load or run. It asks seldom, in case the fault is the worker's."""
    with database.read() as connection:
        if why_not_trainable(connection, project_id):
            return
    with database.write() as connection:
        projects.lock(connection, project_id)
        lately = time.time() - settings.retrain_every_seconds
        if not any(
            job.finished_at is None or (job.parameters == MENDING and job.finished_at > lately)
            for job in jobs.newest(connection, project_id, "train", 1)
        ):
            jobs.enqueue(connection, project_id, "train", MENDING)


def advance(database: Database, settings: Settings) -> None:
    # What is needed is found out first, since in a large project that takes too long to keep others waiting.
    with database.read() as connection:
        due = {
            project: _needs(connection, project)
            for project in projects.listing(connection)
            if _is_due(connection, project, settings)
        }
    for project, needs in due.items():
        with database.write() as connection:
            # Several workers may have seen it due. The first to get the lock restarts count and timer.
            if projects.lock(connection, project.id).attempted_at == project.attempted_at:
                note_attempt(connection, project)
                for kind in needs:
                    if kind == "score":
                        jobs.enqueue_rest(connection, project.id)
                    else:
                        jobs.enqueue_once(connection, project.id, kind)


def take_back_silent_jobs(database: Database, among: Collection[int] | None = None) -> None:
    with database.write() as connection:
        for job in jobs.silent(connection):
            if among is None or job.id in among:
                jobs.give_back(connection, job, died=True)


def reviews_until_training(project: Project, settings: Settings) -> int:
    growth = round(_GROWTH_WORTH_TRAINING * project.attempted_version)
    usual = min(max(growth, FEWEST_TRAINING_DOCUMENTS), _MOST_REVIEWS_BETWEEN_ROUNDS)
    return (settings.retrain_after_reviews or usual) - (project.data_version - project.attempted_version)


def round_is_near(project: Project, settings: Settings) -> bool:
    """Whether reviews are coming in, and a training will start soon, be it by their count or by the timer."""
    return (
        project.data_version > project.attempted_version
        and reviews_until_training(project, settings) <= _MOST_REVIEWS_BETWEEN_ROUNDS
        and settings.retrain_every_seconds <= NEAR_SECONDS
    )


def _is_due(connection: Connection, project: Project, settings: Settings) -> bool:
    enough_reviews = reviews_until_training(project, settings) <= 0
    if not enough_reviews and time.time() - project.attempted_at < settings.retrain_every_seconds:
        return False
    return not any(job.kind == "train" for job in jobs.unfinished(connection, project.id))


def _needs(connection: Connection, project: Project) -> list[jobs.Kind]:
    trained = max((model.data_version for model in models.newest(connection, project.id, 1)), default=0)
    needed: dict[jobs.Kind, bool] = {
        "train": project.data_version > trained and not why_not_trainable(connection, project.id),
        "score": bool(project.live_model) and rescoring.any_stale(connection, project),
        "teach": managing.has_work(connection, project.id),
    }
    return [kind for kind in needed if needed[kind]]
