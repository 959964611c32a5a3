"""What becomes of the models when labels that they learnt from no longer stand."""

from sqlalchemy import Connection

from spanloop import schedule
from spanloop.store import jobs, models


def unlearn(connection: Connection, project_id: int, since_version: int = -1) -> None:
    """Train from the encoder again, unless no model has seen anything after this data version."""
    running = [
        job
        for job in jobs.unfinished(connection, project_id)
        if (job.kind, job.state) == ("train", "running")
    ]
    for job in running:
        jobs.cancel(connection, job.id)
    if running or any(
        model.data_version > since_version for model in models.newest(connection, project_id, 1)
    ):
        models.unchoose(connection, project_id)
        schedule.start_afresh(connection, project_id)
