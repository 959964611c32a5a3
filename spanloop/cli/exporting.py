from pathlib import PurePath
from typing import Any, get_args

import click

from spanloop.cli import options
from spanloop.cli.terminal import progress
from spanloop.errors import InputError
from spanloop.exporting import Export, ExportOptions
from spanloop.formats.writing import WRITERS
from spanloop.holdout import Split
from spanloop.site import open_site
from spanloop.store import projects


@click.command("export")
@click.argument("project_name", metavar="PROJECT")
@click.option(
    "--format", type=click.Choice(list(WRITERS)), help="By default it follows the suffix of -o, or is jsonl."
)
@click.option("--labels", metavar="A,B", multiple=True, help="Only these labels.")
@click.option("--all", "everything", is_flag=True, help="Also unlabelled and partly known documents.")
@click.option("--split", type=click.Choice(get_args(Split)), help="One part of a stable 80/10/10 split.")
@click.option("--join", is_flag=True, help="Put split documents back together.")
@click.option("--per-annotator", is_flag=True, help="A record for each person's own review.")
@click.option("--annotator", metavar="NAME", help="Only this person's own reviews.")
@click.option("--has-label", metavar="NAME", help="Only documents with a span of this label.")
@click.option("--search", metavar="TEXT", help="Only documents that hold this text, in any case.")
@click.option("--meta", metavar="KEY=VALUE", multiple=True, help="Only documents with this in their meta.")
@options.output
def command(project_name: str, format: str | None, output: str, **chosen: Any) -> None:
    """Write the documents of PROJECT whose labels are complete. Suggestions never go out as spans."""
    wanted = ExportOptions(format=format or _format_of(output), **chosen)
    with open_site().database.read() as connection:
        export = Export(connection, projects.by_name(connection, project_name).id, wanted, blind=False)
        with options.writing(output) as file, progress("Exporting") as show:
            file.writelines(export.chunks(show))
    click.echo(export.report(), err=True)


def _format_of(output: str) -> str:
    suffix = PurePath(output).suffix.lower()
    if suffix in (".xlsx", ".xls", ".tsv", ".gz", ".bz2", ".xz", ".zip"):
        raise InputError(f"Spanloop does not write {suffix} files. The formats are: {', '.join(WRITERS)}.")
    own = (name for name, writer in WRITERS.items() if writer.suffix == suffix and "json" not in suffix)
    return next(own, "jsonl")
