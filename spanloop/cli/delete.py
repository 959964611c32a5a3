import sys

import click

from spanloop.cli.terminal import progress
from spanloop.curating.deletion import DeleteDocuments, DeleteProject, Deletion, UndoImport, chosen_ids
from spanloop.errors import InputError
from spanloop.site import open_site
from spanloop.store import import_log, projects
from spanloop.store.filters import Filter


@click.command("delete")
@click.argument("project_name", metavar="PROJECT")
@click.option("--id", "keys", multiple=True, metavar="ID", help="The document with this id. Repeatable.")
@click.option("--search", default="", metavar="WORDS", help="The documents that hold these words.")
@click.option("--meta", multiple=True, metavar="KEY=VALUE", help="The documents with this in their meta.")
@click.option("--import", "file", metavar="FILE", help="Undo the latest import of the file with this name.")
@click.option("--everything", is_flag=True, help="The whole project.")
@click.option("--keep-models", is_flag=True, help="Keep the models that learnt from the documents.")
@click.option("--yes", is_flag=True, help="Go ahead without asking.")
def command(
    project_name: str,
    keys: tuple[str, ...],
    search: str,
    meta: tuple[str, ...],
    file: str | None,
    everything: bool,
    keep_models: bool,
    yes: bool,
) -> None:
    """Delete documents of PROJECT, or all of it, for good. It first says what will go, and asks."""
    if sum(map(bool, [keys, search.strip() or meta, file, everything])) != 1:
        raise InputError(
            "Say what to delete, in one way: --id, --search or --meta, --import, or --everything."
        )
    if everything and keep_models:
        raise InputError("A project's models go with it. Save one first with `spanloop export-model`.")
    site = open_site()
    with site.database.read() as connection:
        project = projects.by_name(connection, project_name)
        deletion: Deletion
        if everything:
            deletion = DeleteProject()
        elif file:
            import_id = import_log.latest_of(connection, project.id, file)
            deletion = UndoImport(import_id=import_id, keep_models=keep_models)
        else:
            wanted = Filter("all", search=search.strip(), meta=meta)
            deletion = DeleteDocuments.of(chosen_ids(connection, project.id, 0, wanted, keys), keep_models)
        click.echo(deletion.loss(connection, project.id).describe(keep_models), err=True)
    if not yes:
        if not sys.stdin.isatty():
            raise InputError("Nothing was deleted. To go ahead, run it again with --yes.")
        click.confirm("Delete them?", abort=True, err=True)
    with progress("Deleting") as show:
        outcome = deletion.perform(site, project.id, show)
    click.echo(outcome.message)
