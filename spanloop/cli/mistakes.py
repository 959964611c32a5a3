from importlib import import_module
from typing import Any

import click
from pydantic_core import to_json

from spanloop import process
from spanloop.cli.terminal import progress, show_log
from spanloop.curating import mistakes
from spanloop.site import open_site
from spanloop.store import labels, projects


@click.command("mistakes")
@click.argument("project_name", metavar="PROJECT")
@click.option(
    "--check/--no-check",
    default=None,
    help="Check again, or print the last check's results. By default it checks if reviews have changed.",
)
def command(project_name: str, check: bool | None) -> None:
    """Print the documents of PROJECT whose labels look wrong as JSON Lines, likeliest first.

    It trains models for this, which takes a few minutes. No server needs to be running.
    """
    show_log()
    process.step_back()
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
        if check := not mistakes.is_up_to_date(connection, project.id) if check is None else check:
            mistakes.check_enough_reviews(connection, project.id)
    if check:
        with progress("Looking for mistakes") as show:
            job = import_module("spanloop.worker.jobs").run_attended(site, project.id, "mistakes", {}, show)
        click.echo(job.message, err=True)
    records: dict[int, dict[str, Any]] = {}
    with site.database.read() as connection:
        for mistake, document in mistakes.open_mistakes(connection, labels.load(connection, project.id)):
            first: dict[str, Any] = {
                "id": document.key,
                "score": mistake.score,
                "text": document.text,
                "mistakes": [],
            }
            records.setdefault(document.id, first)["mistakes"].append(
                mistake.model_dump(exclude={"id", "document"})
            )
    for record in records.values():
        click.echo(to_json(record))
