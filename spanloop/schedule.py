"""When work starts by itself. The schedule lives in SQL, and any worker advances it."""

import time

from sqlalchemy import Connection

from spanloop.errors import ConflictError
from spanloop.settings import Settings
from spanloop.sources import managing, weak
from spanloop.store import documents, fields, imports, jobs, models, projects, rescoring
from spanloop.store.database import Database
from spanloop.store.projects import Project

FEWEST_TRAINING_DOCUMENTS = 5
# A round is due once the reviews have grown by this share, since early on a few teach a great deal.
_GROWTH_WORTH_TRAINING = 0.2
_MOST_REVIEWS_BETWEEN_ROUNDS = 30
NEAR_SECONDS = 1800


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


def advance(database: Database, settings: Settings) -> None:
    with database.read() as connection:
        silent = jobs.silent(connection)
        due = [
            project.id for project in projects.listing(connection) if _is_due(connection, project, settings)
        ]
    if silent:
        take_back_silent_jobs(database)
    for project_id in due:
        with database.write() as connection:
            # Several workers may have seen it due. The first to get the lock restarts count and timer.
            project = projects.lock(connection, project_id)
            if _is_due(connection, project, settings):
                _start_work(connection, project)


def take_back_silent_jobs(database: Database) -> None:
    abandoned = []
    with database.write() as connection:
        for job in jobs.silent(connection):
            jobs.give_back(connection, job)
            if job.kind == "import":
                abandoned += imports.unfinished(connection, job.project_id)
    for import_id in abandoned:
        imports.discard(database, import_id)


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


def _start_work(connection: Connection, project: Project) -> None:
    trained = max((model.data_version for model in models.newest(connection, project.id, 1)), default=0)
    if project.data_version > trained and not why_not_trainable(connection, project.id):
        jobs.enqueue(connection, project.id, "train", {})
    if project.live_model and rescoring.any_stale(connection, project):
        jobs.enqueue_once(connection, project.id, "score")
    managing.resume(connection, project.id)
    note_attempt(connection, project)
    jobs.forget_old(connection)
