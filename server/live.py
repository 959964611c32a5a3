"""The notices that a project's pages share, and that tell an open page when to fetch itself again."""

from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from spanloop import activity
from spanloop.store import jobs, projects

from .access import allow
from .context import current_project, current_site, reading

blueprint = Blueprint("live", __name__, url_prefix="/projects/<project>")


@blueprint.get("/activity")
@allow("annotator")
def notices() -> ResponseReturnValue:
    with reading() as connection:
        return render_template("activity.html", **live_status(connection))


def live_status(connection: Connection, watching: jobs.Kind | None = None) -> dict[str, Any]:
    """What `activity.html` shows. `?job=` names a job whose result the page waits for."""
    project, settings = projects.by_id(connection, current_project().id), current_site().settings
    watched = jobs.find(connection, project.id, request.args.get("job", 0, type=int))
    latest = jobs.lately(connection, project.id)
    found = activity.notices(connection, project, settings)
    if (
        watched
        and (watched.state, watched.lane) == ("queued", "interactive")  # the notices cover the other lane
        and (problem := activity.worker_problem(connection, settings, watched.lane))
    ):
        found.append(activity.Notice("warning", problem))
    # An import's message grows just after it is done.
    states = [
        f"{job.id}{job.state}{len(job.message) if job.finished_at else ''}"
        for job in [*latest, watched]
        if job
    ]
    return {
        "notices": found,
        "version": "-".join(map(str, [project.generation, project.data_version, *states])),
        "watched": watched if watched and watched.kind == watching else None,
    }
