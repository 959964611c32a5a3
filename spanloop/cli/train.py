from importlib import import_module
from pathlib import Path

import click

from spanloop import process
from spanloop.cli.field_figures import field_table
from spanloop.cli.figures import figures_table
from spanloop.cli.source import finish_reading
from spanloop.cli.terminal import progress, show_log
from spanloop.evaluation import ENOUGH_SPANS
from spanloop.fields.report import recorded_report
from spanloop.schedule import check_trainable, training_parameters
from spanloop.site import open_site
from spanloop.store import labels, models, projects
from spanloop.wording import counted


@click.command("train")
@click.argument("project_name", metavar="PROJECT")
@click.option(
    "--encoder",
    metavar="NAME|FOLDER",
    help="A Hugging Face encoder. The project keeps it if the model goes live.",
)
@click.option(
    "--thorough", is_flag=True, help="Train the best model that it can: afresh, longer, on a larger encoder."
)
def command(project_name: str, encoder: str | None, thorough: bool) -> None:
    """Train a model on the reviews of PROJECT, and wait for it. No server needs to be running."""
    show_log()
    process.step_back()
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
    finish_reading(site, project.id)
    with site.database.read() as connection:
        check_trainable(connection, project.id)
    if encoder and Path(encoder).is_dir():
        encoder = str(Path(encoder).resolve())  # workers run in other folders
    with progress("Training") as show:
        run_attended = import_module("spanloop.worker.jobs").run_attended
        job = run_attended(site, project.id, "train", training_parameters(encoder, thorough), show)
    with site.database.read() as connection:
        model = models.by_number(connection, project.id, job.result["model"])
        scores = model.named_scores(labels.load(connection, project.id))
        answers = recorded_report(site, connection, project, model)
    click.echo(job.message)
    if answers:
        click.echo(field_table(answers, "held-out document"))
        if not scores["spans"]:
            return
    if scores["spans"] < ENOUGH_SPANS:
        click.echo(
            f"Accuracy: too few to tell ({counted(scores['spans'], 'held-out span')} of {ENOUGH_SPANS})."
        )
    else:
        click.echo(figures_table(scores, "held-out document"))
