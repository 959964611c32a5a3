from importlib import import_module
from typing import Any, get_args

import click

from spanloop import process
from spanloop.cli import options
from spanloop.cli.terminal import progress, show_log
from spanloop.importing.options import ImportFile, ImportOptions, ImportRequest
from spanloop.importing.splitting import Unit
from spanloop.site import open_site
from spanloop.store import projects


@click.command("import")
@click.argument("project_name", metavar="PROJECT")
@click.argument("files", metavar="FILE...", nargs=-1, type=options.INPUT_FILE)
@click.option(
    "--labels", metavar="A,B", callback=options.names, help="Labels to add, besides those in the files."
)
@click.option("--held-out", is_flag=True, help="Only measure on these documents; never train on them.")
@click.option("--skip-bad", is_flag=True, help="Import the good records, and list the bad ones.")
@click.option("--split", type=click.Choice(get_args(Unit)), help="Cut long documents, never through a span.")
@click.option("--annotator", metavar="NAME", help="The person whose reviews these are.")
@click.option(
    "--as",
    "spans_as",
    type=click.Choice(["reviews", "suggestions"]),
    default="reviews",
    show_default=True,
    help="What the spans in the files are.",
)
@click.option(
    "--attribute",
    "attributes",
    metavar="NAME[=A,B]",
    multiple=True,
    help="A key on the spans to learn too, such as sentiment, with the values in the files or those listed.",
)
@options.reading
@options.known_values
def command(project_name: str, files: list[str], sheets: list[str], **chosen: Any) -> None:
    """Add files or folders to PROJECT, which is made if it is new. `-` is standard input.

    If any record is bad, nothing is imported. A PDF that can't be read is named, and the others go in.
    """
    if not (sources := options.sources(files, sheets)):
        raise click.UsageError("Missing argument 'FILE...'.")
    show_log()
    process.step_back()
    request = ImportRequest(
        files=[
            ImportFile(path=str(source.path), name=source.name, holds_values=source.holds_values)
            for source in sources
        ],
        options=ImportOptions(**chosen),
    )
    site = open_site()
    with site.database.write() as connection:
        existing = projects.find(connection, project_name)
        project = existing or projects.create(connection, project_name)
    run_attended = import_module("spanloop.worker.jobs").run_attended
    try:
        with progress("Importing") as show:
            job = run_attended(site, project.id, "import", request.model_dump(), show)
    except BaseException:
        if not existing:
            with site.database.write() as connection:
                projects.delete_if_unused(connection, project.id)
        raise
    click.echo(job.message)
