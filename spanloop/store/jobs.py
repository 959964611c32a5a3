"""Jobs. Their rows are the only record of work to do; Redis merely wakes the workers."""

import time
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    union_all,
    update,
)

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
    "predict": "interactive",
    "preview": "interactive",
}
LANES = ("interactive", "batch")

SILENT_SECONDS = 20
"""A running job whose heartbeat is older than this has lost its process."""
KEEP_FILES_SECONDS = 86_400
_MOST_DEATHS = 3
# A job that is put off waits twice as long each time, and is given up after about an hour.
_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS, _MOST_ATTEMPTS = 2, 120, 35
_KEEP_SECONDS: dict[Kind, float] = {
    "predict": 3600,
    "match": 3600,
    "preview": KEEP_FILES_SECONDS,
    "export": KEEP_FILES_SECONDS,
    "score": 86_400,
}
_KEEP_HISTORY_SECONDS = 30 * 86_400
"""For the other kinds. A project's last success of each stays, since pages show it."""
_REST = {"rest": True}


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
    deaths: int

    @property
    def is_head(self) -> bool:
        """A rescoring that gives annotators a new model's first suggestions."""
        return self.kind == "score" and not self.is_rest

    @property
    def is_rest(self) -> bool:
        """A rescoring of what lies behind the head of the queue, which nobody is waiting for."""
        return self.parameters == _REST


_SELECT = select(*(jobs.c[name] for name in Job._fields))
_other = jobs.alias("other")
_IN_SAME_PROJECT = (_other.c.project_id == jobs.c.project_id) & (_other.c.lane == "batch")
_BESIDE = _IN_SAME_PROJECT & (_other.c.state == "running")
_BLOCKED = exists().where(_BESIDE, _other.c.kind == jobs.c.kind, _other.c.kind != "score")
_READY = _SELECT.where(
    jobs.c.state == "queued",
    jobs.c.lane.in_(bindparam("lanes", expanding=True)),
    func.coalesce(jobs.c.not_before, 0) <= bindparam("now"),
    ~_BLOCKED,
).order_by(
    # First the project that has the fewest workers, and among equals the one that has gone longest without.
    *(
        case((jobs.c.lane == "batch", select(measure).where(own).scalar_subquery()), else_=-1)
        for measure, own in (
            (func.count(), _BESIDE),
            (func.coalesce(func.max(_other.c.heartbeat_at), 0), _IN_SAME_PROJECT),
        )
    ),
    jobs.c.id,
)

_OWN = _other.c.project_id == bindparam("project")
# Annotators ask after every save. `+ 0` has the unfinished ones found by their state, not among all the old.
_LATELY = _SELECT.where(
    jobs.c.id.in_(
        union_all(
            select(_other.c.id).where(
                or_(_other.c.state == "queued", _other.c.state == "running"),
                _other.c.lane == "batch",
                _other.c.project_id + 0 == bindparam("project"),
            ),
            *(
                select(func.max(_other.c.id)).where(_OWN, _other.c.kind == kind)
                for kind, lane in LANE_OF.items()
                if lane == "batch"
            ),
        )
    )
).order_by(jobs.c.id)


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


def lately(connection: Connection, project_id: int) -> list[Job]:
    """The unfinished batch jobs, and the newest of each kind. Oldest first."""
    return [Job(*row) for row in connection.execute(_LATELY, {"project": project_id})]


def is_running(connection: Connection, project_id: int, kind: Kind) -> bool:
    return any(job.kind == kind and job.state == "running" for job in unfinished(connection, project_id))


def running(connection: Connection, lane: str) -> list[Job]:
    return _find(connection, jobs.c.state == "running", jobs.c.lane == lane)


def ready(connection: Connection, lanes: Collection[str]) -> list[Job]:
    """Those that could start now, in the order that they should. Projects take turns."""
    found = (Job(*row) for row in connection.execute(_READY, {"lanes": list(lanes), "now": time.time()}))
    return sorted(found, key=lambda job: job.lane == "batch" and not job.is_head)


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
            connection.execute(update(jobs).where(jobs.c.id == job.id).values(not_before=None))
            return job.id
    return enqueue(connection, project_id, kind, parameters)


def enqueue_rest(connection: Connection, project_id: int) -> None:
    """More rescoring, for any worker that is free, behind all that waits now. The project must be locked."""
    waiting = (jobs.c.state == "queued", jobs.c.project_id == project_id, jobs.c.kind == "score")
    connection.execute(delete(jobs).where(*waiting, jobs.c.parameters == _REST))
    enqueue(connection, project_id, "score", _REST)


def claim(connection: Connection, job_id: int) -> Job | None:
    """Start the job, unless another worker has, or the project is busy with one of its kind."""
    project_id = connection.scalar(select(jobs.c.project_id).where(jobs.c.id == job_id))
    if project_id is None:
        return None
    projects.lock(connection, project_id)
    start = (
        update(jobs)
        .where(jobs.c.id == job_id, jobs.c.state == "queued", ~_BLOCKED)
        .values(state="running", attempt=jobs.c.attempt + 1, heartbeat_at=time.time())
        .values(progress=None, message="", holding=None)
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


def held_by_others(connection: Connection, job: Job) -> set[int]:
    """The documents that the project's other jobs are busy with. A hold ends when its job stops."""
    query = select(jobs.c.holding).where(
        jobs.c.state == "running", jobs.c.project_id == job.project_id, jobs.c.id != job.id
    )
    return {document_id for held in connection.scalars(query) for document_id in held or ()}


def hold(connection: Connection, job: Job, document_ids: Sequence[int]) -> list[int] | None:
    """Take those that no other job holds, in place of this one's last. None if the job should not go on."""
    projects.lock(connection, job.project_id)
    taken = held_by_others(connection, job)
    free = [document_id for document_id in document_ids if document_id not in taken]
    statement = update(jobs).where(_still_ours(job), ~jobs.c.cancelling).values(holding=free)
    return free if connection.execute(statement).rowcount else None


def finish(connection: Connection, job: Job, state: State, **values: Any) -> bool:
    """Return whether the job was still this attempt's to finish. A cancelled job can't end as done."""
    statement = update(jobs).where(_still_ours(job))
    statement = statement.values(state=state, finished_at=time.time(), holding=None, **values)
    if state == "done":
        statement = statement.where(~jobs.c.cancelling)
    return bool(connection.execute(statement).rowcount)


def give_back(connection: Connection, job: Job, *, died: bool = False) -> None:
    """Queue the job again, because its process is stopping or has died."""
    deaths = job.deaths + died
    if job.cancelling:
        finish(connection, job, "cancelled")
    elif job.attended:
        finish(connection, job, "failed", error="The command that ran it was stopped. Run it again.")
    elif deaths >= _MOST_DEATHS:
        error = f"Its worker stopped {deaths} times while running it. Did the machine run out of memory?"
        finish(connection, job, "failed", error=error)
    else:
        reason = "Its worker stopped without warning." if died else "Its worker was stopped."
        _queue_again(connection, job, reason, deaths=deaths)


def put_off(connection: Connection, job: Job, reason: str) -> None:
    """After a failure that may pass. Whoever is waiting for the job is told at once instead."""
    if job.attended or job.lane == "interactive" or job.attempt >= _MOST_ATTEMPTS:
        finish(connection, job, "failed", error=reason)
    else:
        delay = min(_FIRST_DELAY_SECONDS * 2 ** (job.attempt - 1), _LONGEST_DELAY_SECONDS)
        _queue_again(connection, job, reason, not_before=time.time() + delay)


def _queue_again(connection: Connection, job: Job, reason: str, **values: Any) -> None:
    statement = update(jobs).where(_still_ours(job))
    connection.execute(statement.values(state="queued", progress=None, message=reason, **values))


def silent(connection: Connection) -> list[Job]:
    return _find(connection, jobs.c.state == "running", jobs.c.heartbeat_at < time.time() - SILENT_SECONDS)


def cancel(connection: Connection, job_id: int) -> None:
    """A waiting job ends at once; a running one at its next step. A rescoring's jobs end together."""
    for job in _find(connection, jobs.c.id == job_id, jobs.c.finished_at.is_(None)):
        projects.lock(connection, job.project_id)
        these = update(jobs).where(
            jobs.c.project_id == job.project_id,
            jobs.c.kind == "score" if job.kind == "score" else jobs.c.id == job.id,
        )
        connection.execute(
            these.where(jobs.c.state == "queued").values(state="cancelled", finished_at=time.time())
        )
        connection.execute(these.where(jobs.c.state == "running").values(cancelling=True))


def has_ended(connection: Connection, job_id: int) -> bool:
    return connection.scalar(select(jobs.c.finished_at).where(jobs.c.id == job_id)) is not None


def forget(connection: Connection, *job_ids: int) -> None:
    connection.execute(delete(jobs).where(jobs.c.id.in_(job_ids)))


def outdated(connection: Connection, most: int) -> Sequence[int]:
    """The ids of jobs that ended so long ago that nobody will ask for them."""
    now = time.time()
    old = [and_(jobs.c.kind == kind, jobs.c.finished_at < now - age) for kind, age in _KEEP_SECONDS.items()]
    followed = exists().where(
        _other.c.project_id == jobs.c.project_id,
        _other.c.kind == jobs.c.kind,
        _other.c.id > jobs.c.id,
        _other.c.state == "done",
    )
    history = and_(jobs.c.finished_at < now - _KEEP_HISTORY_SECONDS, followed)
    return connection.scalars(select(jobs.c.id).where(or_(*old, history)).limit(most)).all()


def active_since(connection: Connection, kind: Kind, moment: float) -> list[Job]:
    return _find(
        connection, jobs.c.kind == kind, or_(jobs.c.finished_at.is_(None), jobs.c.finished_at > moment)
    )


def amend(connection: Connection, job_id: int, message: str) -> None:
    """For what a job can only tell once its work is published."""
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(message=message))
