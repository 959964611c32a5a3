"""Jobs. Their rows are the only record of work to do; Redis merely carries their ids."""

import time
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, delete, exists, insert, or_, select, update

from spanloop import limits
from spanloop.errors import NotFoundError
from spanloop.store import projects
from spanloop.store.tables import jobs

Kind = Literal[
    "import",
    "train",
    "score",
    "export",
    "teach",
    "mistakes",
    "curate",
    "predict",
    "preview",
    "match",
    "answer",
]
State = Literal["queued", "running", "done", "failed", "cancelled"]

LANE_OF: dict[Kind, str] = {
    "import": "batch",
    "train": "batch",
    "score": "batch",
    "export": "batch",
    "teach": "batch",
    "mistakes": "batch",
    "curate": "batch",
    "match": "interactive",
    "answer": "interactive",
    "predict": "interactive",
    "preview": "interactive",
}
LANES = ("interactive", "batch")

SILENT_SECONDS = 20
"""A running job whose heartbeat is older than this has lost its process."""
KEEP_FILES_SECONDS = 86_400
_MOST_ATTEMPTS = 3
_KEEP_SECONDS: dict[Kind, float] = {
    "predict": 3600,
    "match": 3600,
    "answer": 3600,
    "preview": KEEP_FILES_SECONDS,
    "export": KEEP_FILES_SECONDS,
    "score": 86_400,
}


class Job(NamedTuple):
    id: int
    project_id: int
    kind: Kind
    lane: str
    state: State
    parameters: dict[str, Any]
    attended: bool
    attempt: int
    cancelling: bool
    progress: float | None
    message: str
    error: str | None
    result: Any
    created_at: float
    finished_at: float | None


_SELECT = select(*(jobs.c[name] for name in Job._fields))
_other = jobs.alias("other")
_BLOCKED = exists().where(
    _other.c.state == "running",
    _other.c.lane == "batch",
    _other.c.project_id == jobs.c.project_id,
    _other.c.kind == jobs.c.kind,
)


def _find(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    return [Job(*row) for row in connection.execute(_SELECT.where(*conditions).order_by(jobs.c.id))]


def by_id(connection: Connection, job_id: int, project_id: int | None = None) -> Job:
    for job in _find(connection, jobs.c.id == job_id):
        if project_id in (None, job.project_id):
            return job
    raise NotFoundError(f"There is no job {job_id}.")


def find(connection: Connection, project_id: int, job_id: int) -> Job | None:
    if not 0 < job_id <= limits.ROW_ID:
        return None
    return next(iter(_find(connection, jobs.c.id == job_id, jobs.c.project_id == project_id)), None)


def unfinished(connection: Connection, project_id: int) -> list[Job]:
    return _find(connection, jobs.c.state.in_(["queued", "running"]), jobs.c.project_id == project_id)


def is_running(connection: Connection, project_id: int, kind: Kind) -> bool:
    return any(job.kind == kind and job.state == "running" for job in unfinished(connection, project_id))


def ready(connection: Connection, lanes: Collection[str]) -> list[Job]:
    """Those that could start now, oldest first."""
    return _find(connection, jobs.c.state == "queued", jobs.c.lane.in_(lanes), ~_BLOCKED)


def newest(connection: Connection, project_id: int, kind: Kind, count: int) -> list[Job]:
    query = _SELECT.where(jobs.c.project_id == project_id, jobs.c.kind == kind)
    return [Job(*row) for row in connection.execute(query.order_by(jobs.c.id.desc()).limit(count))]


def page(connection: Connection, project_id: int, before: int | None, count: int) -> list[Job]:
    """Batch jobs, newest first."""
    query = _SELECT.where(jobs.c.project_id == project_id, jobs.c.lane == "batch")
    if before:
        query = query.where(jobs.c.id < before)
    return [Job(*row) for row in connection.execute(query.order_by(jobs.c.id.desc()).limit(count))]


def enqueue(
    connection: Connection, project_id: int, kind: Kind, parameters: dict[str, Any], *, attended: bool = False
) -> int:
    values = {"project_id": project_id, "kind": kind, "lane": LANE_OF[kind], "parameters": parameters}
    statement = insert(jobs).values(state="queued", attended=attended, created_at=time.time(), **values)
    job_id: int = connection.execute(statement.returning(jobs.c.id)).scalar_one()
    return job_id


def enqueue_once(
    connection: Connection, project_id: int, kind: Kind, parameters: dict[str, Any] | None = None
) -> int:
    """Queue the job unless the same one is waiting already. The project must be locked."""
    parameters = parameters or {}
    for job in _find(
        connection, jobs.c.state == "queued", jobs.c.project_id == project_id, jobs.c.kind == kind
    ):
        if job.parameters == parameters:
            return job.id
    return enqueue(connection, project_id, kind, parameters)


def claim(connection: Connection, job_id: int) -> Job | None:
    """Start the job, unless another worker has, or the project is busy with one of its kind."""
    project_id = connection.scalar(select(jobs.c.project_id).where(jobs.c.id == job_id))
    if project_id is None:
        return None
    projects.lock(connection, project_id)
    start = (
        update(jobs)
        .where(jobs.c.id == job_id, jobs.c.state == "queued", ~_BLOCKED)
        .values(
            state="running", attempt=jobs.c.attempt + 1, heartbeat_at=time.time(), progress=None, message=""
        )
    )
    return by_id(connection, job_id) if connection.execute(start).rowcount else None


def start_attended(
    connection: Connection, project_id: int, kind: Kind, parameters: dict[str, Any]
) -> Job | None:
    """Make and start a job in one step, so that no worker sees it waiting. None while the project is busy."""
    projects.lock(connection, project_id)
    if is_running(connection, project_id, kind):
        return None
    return claim(connection, enqueue(connection, project_id, kind, parameters, attended=True))


def _still_ours(job: Job) -> ColumnElement[bool]:
    # A process that stalled may wake after its job was given to another. The attempt tells them apart.
    return and_(jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.state == "running")


def beat(connection: Connection, job: Job, progress: float | None, message: str) -> bool:
    """Record progress, and return whether the job should go on."""
    statement = (
        update(jobs)
        .where(_still_ours(job))
        .values(heartbeat_at=time.time(), progress=progress, message=message)
    )
    return connection.scalar(statement.returning(jobs.c.cancelling)) is False


def finish(connection: Connection, job: Job, state: State, **values: Any) -> bool:
    """Return whether the job was still this attempt's to finish. A cancelled job can't end as done."""
    statement = update(jobs).where(_still_ours(job)).values(state=state, finished_at=time.time(), **values)
    if state == "done":
        statement = statement.where(~jobs.c.cancelling)
    return bool(connection.execute(statement).rowcount)


def give_back(connection: Connection, job: Job) -> None:
    """Queue the job again, because its process is stopping or gone."""
    if job.cancelling:
        finish(connection, job, "cancelled")
    elif job.attended:
        finish(connection, job, "failed", error="The command that ran it was stopped. Run it again.")
    elif job.attempt >= _MOST_ATTEMPTS:
        error = f"Its worker stopped {job.attempt} times while running it. Did the machine run out of memory?"
        finish(connection, job, "failed", error=error)
    else:
        connection.execute(
            update(jobs).where(_still_ours(job)).values(state="queued", progress=None, message="")
        )


def silent(connection: Connection) -> list[Job]:
    return _find(connection, jobs.c.state == "running", jobs.c.heartbeat_at < time.time() - SILENT_SECONDS)


def cancel(connection: Connection, job_id: int) -> None:
    """A waiting job ends at once; a running one at its next step."""
    this = update(jobs).where(jobs.c.id == job_id)
    connection.execute(
        this.where(jobs.c.state == "queued").values(state="cancelled", finished_at=time.time())
    )
    connection.execute(this.where(jobs.c.state == "running").values(cancelling=True))


def has_ended(connection: Connection, job_id: int) -> bool:
    return connection.scalar(select(jobs.c.finished_at).where(jobs.c.id == job_id)) is not None


def forget(connection: Connection, job_id: int) -> None:
    connection.execute(delete(jobs).where(jobs.c.id == job_id))


def forget_old(connection: Connection) -> None:
    now = time.time()
    old = [and_(jobs.c.kind == kind, jobs.c.finished_at < now - age) for kind, age in _KEEP_SECONDS.items()]
    connection.execute(delete(jobs).where(or_(*old)))


def active_since(connection: Connection, kind: Kind, moment: float) -> list[Job]:
    return _find(
        connection, jobs.c.kind == kind, or_(jobs.c.finished_at.is_(None), jobs.c.finished_at > moment)
    )


def amend(connection: Connection, job_id: int, message: str) -> None:
    """For what a job can only tell once its work is published."""
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(message=message))
