import click

from spanloop.cli import options
from spanloop.cli.terminal import progress
from spanloop.exporting import Export
from spanloop.site import open_site
from spanloop.store import documents, projects
from spanloop.wording import counted


@click.command("export")
@click.argument("project_name", metavar="PROJECT")
@click.option(
    "--format", type=click.Choice(["jsonl"]), default="jsonl", show_default=True, expose_value=False
)
@click.option("--labels", metavar="A,B", callback=options.label_names, help="Only these labels.")
@click.option("--all", "everything", is_flag=True, help="Also unlabelled and partly known documents.")
@options.output
def command(project_name: str, labels: list[str], everything: bool, output: str) -> None:
    """Write the documents of PROJECT whose labels are complete. Suggestions are never exported."""
    with open_site().database.read() as connection:
        project = projects.by_name(connection, project_name)
        export = Export(connection, project.id, labels, everything=everything)
        counts = documents.count(connection, project.id)
        expected = counts.documents if everything else counts.done
        with options.writing(output) as file, progress("Exporting") as show:
            for chunk in export.chunks():
                file.write(chunk)
                show(min(export.written / max(expected, 1), 1), counted(export.written, "document"))
    left = counts.documents - export.written
    others = (
        f" Left out {left:,} that are unlabelled, flagged or disputed; --all includes them." if left else ""
    )
    click.echo(f"Exported {counted(export.written, 'document')}.{others}", err=True)
